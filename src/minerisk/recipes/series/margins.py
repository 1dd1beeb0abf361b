"""How far a forecast may be off, given how high and how restless its readings have been."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from minerisk.arrays import Floats
from minerisk.recipes.conformal import MOST_ERRORS_KEPT
from minerisk.tables.limits import Limit


@dataclass(frozen=True)
class Margins:
    """Errors are measured in a unit of each row's own: the size that is expected of its error."""

    weights: Floats
    """Of the `signs_of_error`, in that unit."""
    typical: float
    """The mean unit."""
    dips: Floats
    peaks: Floats
    """Out of fold and ascending: the extremes within the horizon less the forecast, in units."""
    resolution: float
    """The step between the values that a reading can take."""
    floor: float = 0.5
    """The least unit, as a share of the typical one. A stuck sensor looks calm."""

    @classmethod
    def of(cls, readings: Floats, forecast: Floats, actual: Floats, extremes: Floats) -> Self:
        """From out-of-fold forecasts of the change, and the actual and extreme changes."""
        from scipy.optimize import nnls

        sizes, signs = np.abs(actual - forecast), signs_of_error(readings, forecast)
        scales = signs.mean(axis=0) + 1e-300
        weights = nnls(signs / scales, sizes)[0] / scales
        margins = cls(weights, float(sizes.mean()) + 1e-300, np.empty(0), np.empty(0), 0.0)
        errors = (extremes - forecast[:, None]) / margins.units(readings, forecast)[:, None]
        kept = np.linspace(0, len(errors) - 1, min(len(errors), MOST_ERRORS_KEPT)).round()
        dips, peaks = np.sort(errors, axis=0)[kept.astype(int)].T
        steps = np.diff(np.unique(readings[:, -1]))
        resolution = float(np.quantile(steps, 0.25)) if len(steps) >= 3 else 0.0
        return replace(margins, dips=dips, peaks=peaks, resolution=resolution)

    def units(self, readings: Floats, change: Floats) -> Floats:
        return np.maximum(
            signs_of_error(readings, change) @ self.weights, self.floor * self.typical
        )

    def chance(self, limit: Limit, forecast: Floats, units: Floats) -> Floats:
        """Of reaching the limit within the horizon. n rows cannot show less than 1/(n + 1)."""
        # A continuity correction: readings come in round numbers, and often meet a limit exactly.
        low, high = limit.at_or_below + self.resolution / 2, limit.at_or_above - self.resolution / 2
        under = np.searchsorted(self.dips, (low - forecast) / units, side="right")
        short = np.searchsorted(self.peaks, (high - forecast) / units)
        return np.minimum((under + len(self.peaks) - short + 1) / (len(self.peaks) + 1), 1)


def signs_of_error(readings: Floats, change: Floats) -> Floats:
    """Rows × 4: one, the level, the mean step within the window, and the forecast change."""
    steps = np.abs(np.diff(readings, axis=1)).sum(axis=1) / max(readings.shape[1] - 1, 1)
    return np.column_stack([np.ones(len(change)), np.abs(readings[:, -1]), steps, np.abs(change)])
