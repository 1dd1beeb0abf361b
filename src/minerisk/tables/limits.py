"""A mine's critical values, and the rows that reach them."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np

from minerisk.arrays import Bools, Ints
from minerisk.notices import Notice
from minerisk.tables.cells.no_data import no_data_cells
from minerisk.tables.cells.readings import Readings
from minerisk.tables.flags import flagged_names
from minerisk.tables.result_table import TextColumn


@dataclass(frozen=True)
class Limit:
    indicator: str
    at_or_above: float = inf
    at_or_below: float = -inf
    unit: str = ""


@dataclass(frozen=True)
class LimitCheck:
    """Each array is rows × limits."""

    limits: tuple[Limit, ...]
    above: Bools
    below: Bools
    unmeasured: Bools
    negative: Bools
    """Below zero, under limits that are all above it: a fault code, unless the column is signed."""

    @classmethod
    def of(cls, limits: Sequence[Limit], columns: Mapping[str, Readings], n_rows: int) -> Self:
        """A range, or a bound such as `>10`, reaches a limit if any value that it allows does."""
        above, below, unmeasured, negative = np.zeros((4, n_rows, len(limits)), bool)
        for index, limit in enumerate(limits):
            cells = columns[limit.indicator]
            ends = [end for end in (limit.at_or_above, limit.at_or_below) if np.isfinite(end)]
            coded = no_data_cells(cells.values, min(ends), max(ends))
            # 9999 may be a sensor at the top of its scale, so it still reaches an upper limit.
            above[:, index] = (cells.highest >= limit.at_or_above) & (limit.at_or_above < inf)
            below[:, index] = (cells.lowest <= limit.at_or_below) & (limit.at_or_below > -inf)
            below[coded, index] = False
            unmeasured[:, index] = np.isnan(cells.values) | coded
            negative[:, index] = (cells.values < 0) & ~coded & (min(ends) > 0)
        return cls(tuple(limits), above, below, unmeasured, negative)

    @property
    def reached(self) -> Bools:
        return self.above | self.below

    def names_reached(self) -> TextColumn:
        """The result column `over_limit`."""
        return flagged_names(self.reached, [limit.indicator for limit in self.limits])

    def take(self, rows: Ints) -> Self:
        cells = (self.above, self.below, self.unmeasured, self.negative)
        return type(self)(self.limits, *(each[rows] for each in cells))

    def beside(self, other: Self) -> Self:
        """The same rows against both sets of limits."""
        names = ("above", "below", "unmeasured", "negative")
        cells = (np.hstack([getattr(self, name), getattr(other, name)]) for name in names)
        return type(self)(self.limits + other.limits, *cells)

    def alarms(self, orders: Mapping[str, Sequence[str]] | None = None) -> dict[str, Bools]:
        reasons: dict[str, Bools] = {}
        for side, reached in (("at_or_above", self.above), ("at_or_below", self.below)):
            for limit, rows in zip(self.limits, reached.T, strict=True):
                value = written(getattr(limit, side), (orders or {}).get(limit.indicator))
                reasons[Notice(f"verdict.{side}", column=limit.indicator, limit=value)] = rows
        return reasons

    def doubts(self, signed: Container[str] = ()) -> dict[str, Bools]:
        """`signed` are the columns that are known to go below zero."""
        reasons: dict[str, Bools] = {}
        for index, limit in enumerate(self.limits):
            name = limit.indicator
            reasons[Notice("verdict.unmeasured_limit", column=name)] = self.unmeasured[:, index]
            if name not in signed:
                reasons[Notice("verdict.negative", column=name)] = self.negative[:, index]
        return reasons


def written(value: float, order: Sequence[str] | None = None) -> str:
    """A limit as the user wrote it. A side with none is empty."""
    if not np.isfinite(value):
        return ""
    return order[int(value) - 1] if order else f"{value:.12g}"


def strictest(limits: Iterable[Limit]) -> tuple[Limit, ...]:
    """One limit for each indicator. Of several, the tighter holds on each side."""
    merged: dict[str, Limit] = {}
    for limit in limits:
        earlier = merged.get(limit.indicator, limit)
        merged[limit.indicator] = Limit(
            limit.indicator,
            min(limit.at_or_above, earlier.at_or_above),
            max(limit.at_or_below, earlier.at_or_below),
            limit.unit or earlier.unit,
        )
    return tuple(merged.values())
