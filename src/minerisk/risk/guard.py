"""The cells that a score cannot take at face value: gaps, no-data codes and extreme values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from minerisk.arrays import Bools, Floats
from minerisk.risk.scale import Scale
from minerisk.tables.cells.no_data import no_data_cells
from minerisk.tables.cells.readings import Readings

# How far past its end a value is extreme, in spans of the scale.
_FAR = 1
# A standard's safest value is a threshold, which real readings may well pass.
_FAR_PAST_A_STANDARD = 3
# How often evenly spread values are taken for extreme ones, at each end.
_FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Measurements:
    """Each array is sites × indicators."""

    values: Floats
    """A range or a bound is taken at its dangerous end. A gap or a no-data code is NaN."""
    coded: Bools
    beyond: Bools
    """Worse than the worst end of the scale, so that the score hides the excess."""
    off_scale: Bools
    """Far worse."""
    too_good: Bools
    """More likely a slip or a fault code: far past the safest end, or negative as no end is."""

    @classmethod
    def of(cls, columns: Sequence[Readings], scale: Scale, *, standard: bool) -> Self:
        given = np.array([column.values for column in columns]).T
        values, unbounded = given.copy(order="F"), np.zeros(given.shape, bool, order="F")
        for index, column in enumerate(columns):
            ranges = np.flatnonzero(column.lowest < column.highest)
            lowest, highest = column.lowest[ranges], column.highest[ranges]
            end = nearest_worst = np.clip(scale.worst[index], lowest, highest)
            if not scale.peaks[index]:
                end = lowest if scale.lowers[index] else highest
            unbounded[ranges, index] = np.isinf(end)
            values[ranges, index] = np.where(np.isinf(end), nearest_worst, end)

        coded = no_data_cells(given, scale.low, scale.high)
        past_worst, past_safest = scale.excess(values)
        # 9999 may be a sensor at the top of its scale, so only a negative code is let off.
        off_scale = (past_worst > _FAR) & ~(coded & (given < 0))
        too_good = past_safest > (_FAR_PAST_A_STANDARD if standard else _FAR)
        too_good |= (past_safest > 0) & (values < 0) & (scale.low >= 0)
        # A logger that has died writes zeros.
        too_good |= (
            (past_safest > 0) & (values == 0).all(axis=1, keepdims=True) & (len(columns) > 1)
        )
        too_good &= ~coded
        values[coded] = np.nan
        return cls(values, coded, ((past_worst > 0) | unbounded) & ~coded, off_scale, too_good)

    @property
    def gaps(self) -> Bools:
        return np.isnan(self.values)

    def at_worst(self, scale: Scale) -> Floats:
        """The values, with the worst in place of any that is unknown or not to be believed."""
        return np.where(self.gaps | self.too_good, scale.worst, self.values)


def outliers(column: Floats) -> Bools:
    """The values that are cut off from the rest by more than the rest's own range.

    Among few values the leap must be larger, as in Dixon's Q test. Up to a quarter can be cut off.
    """
    ranked = np.sort(column[~np.isnan(column)])
    if (count := len(ranked)) < 4:
        return np.zeros(len(column), bool)
    spans = max(_FAR, _FALSE_ALARMS ** (-1 / (count - 2)) - 1)
    tail = max(1, min(count // 4, count - 5))
    # An outlier at one end widens the range and could hide one at the other, so each end is
    # judged without the other's; and what seemed cut off only then is judged again.
    first, last = 0, count - 1
    for opposite in (min(tail, (count - 3) // 4), None):
        last = _last_joined(ranked, first if opposite is None else opposite, tail, spans)
        first = count - 1 - _last_joined(-ranked[::-1], count - 1 - last, tail, spans)
    return (column < ranked[first]) | (column > ranked[last])


def _last_joined(ranked: Floats, first: int, tail: int, spans: float) -> int:
    """The place before the first great leap in the upper tail, given where the rest begins."""
    places = np.arange(len(ranked) - 1 - tail, len(ranked) - 1)
    leaps, rest = ranked[places + 1] - ranked[places], ranked[places] - ranked[first]
    # Beside values that are all alike, as with a rare finding, any other would count as extreme.
    cut_off = places[(leaps > spans * rest) & (rest > 0)]
    return int(cut_off[0]) if cut_off.size else len(ranked) - 1
