"""How a log behaved in training, and so which windows a model has no grounds to trust."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from minerisk.arrays import Bools, Floats
from minerisk.recipes.series.changes import wander
from minerisk.tables.limits import Limit

_FEWEST_STEPS = 6
_MOST_ROWS = 20_000
_MOST_BANDS = 20
_SLACK = 0.25


@dataclass(frozen=True)
class Habits:
    """Its methods take rows × steps × columns."""

    anchor: int
    typical: Floats
    restless: Bools
    """The columns that hardly ever stood still for a whole window."""
    line: Floats
    """The linear fit of the latest reading on the other columns; zeros if they say little of it."""
    residuals: tuple[float, float]
    """How far below and above that line a reading may lie."""
    reach: Floats
    """Bands × 3: a level, and the fall and the rise from it that one horizon in four brought."""

    @classmethod
    def of(cls, cells: Floats, anchor: int, typical: Floats, extremes: Floats) -> Self:
        """From the training rows whose windows are full, and their extreme changes."""
        cells, extremes = (each[:: 1 + len(cells) // _MOST_ROWS] for each in (cells, extremes))
        restless = (_still(cells).sum(axis=0) < len(cells) / 500) & (
            cells.shape[1] >= _FEWEST_STEPS
        )
        others, latest = _others(cells, anchor, typical), cells[:, -1, anchor]
        line: Floats = np.zeros(others.shape[1])
        ends = (-np.inf, np.inf)
        if len(cells) >= 5 * len(line) and not wander(latest[:, None])[0]:
            fitted = np.linalg.lstsq(others, latest, rcond=None)[0].astype(float)
            residuals = latest - others @ fitted
            if residuals.var() < latest.var() / 2:
                slack = _SLACK * np.ptp(residuals)
                line, ends = (
                    fitted,
                    (float(residuals.min() - slack), float(residuals.max() + slack)),
                )
        bands = np.array_split(np.argsort(latest), np.clip(len(latest) // 20, 1, _MOST_BANDS))
        reach = [
            [latest[rows].mean(), *np.quantile(extremes[rows], [0.25, 0.75], axis=0).diagonal()]
            for rows in bands
            if len(rows)
        ]
        return cls(anchor, typical, restless, line, ends, np.array(reach or [[0.0, 0.0, 0.0]]))

    def near(self, limit: Limit, cells: Floats) -> Bools:
        """The rows whose level alone has often been followed by a move as far as the limit."""
        latest, (levels, *moves) = cells[:, -1, self.anchor], self.reach.T
        lowest, highest = (latest + np.interp(latest, levels, move) for move in moves)
        return (lowest <= limit.at_or_below) | (highest >= limit.at_or_above)

    def stuck(self, cells: Floats) -> Bools:
        """Rows × columns."""
        return _still(cells) & self.restless

    def departure(self, cells: Floats) -> Floats:
        """1 where the latest reading lies further above the line than ever, -1 below, else 0."""
        residuals = (
            cells[:, -1, self.anchor] - _others(cells, self.anchor, self.typical) @ self.line
        )
        return (residuals > self.residuals[1]).astype(float) - (residuals < self.residuals[0])


def _still(cells: Floats) -> Bools:
    return np.ptp(cells, axis=1) == 0


def _others(cells: Floats, anchor: int, typical: Floats) -> Floats:
    centred = np.nan_to_num(np.delete(cells - typical, anchor, axis=2))
    return np.column_stack(
        [np.ones(len(cells)), centred.reshape(len(cells), np.prod(centred.shape[1:]))]
    )
