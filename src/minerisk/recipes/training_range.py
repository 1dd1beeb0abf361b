"""What the training rows spanned, and so which new cells a model has no grounds to judge."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats
from minerisk.tables.cells.no_data import no_data_cells

FAR = 0.25
"""A cell is far out once it passes the range by this share of the range's width."""
COLLAPSE = 0.05
"""The same for a cell that has fallen below half of the least value seen."""


@dataclass(frozen=True)
class TrainingRange:
    """By column. Its methods take cells whose last axis runs over the columns."""

    low: Floats
    typical: Floats
    high: Floats
    """The least, middle and greatest value; for text, the typical code is the commonest."""
    coded: tuple[int, ...] = ()
    """The text columns, whose codes have no range."""
    unbounded: tuple[int, ...] = ()
    """The columns of numbers in which any level is as good as another."""

    @classmethod
    def of(cls, table: Floats, coded: tuple[int, ...]) -> Self:
        ranked, n_known = np.sort(table, axis=0), np.count_nonzero(~np.isnan(table), axis=0)
        # Gaps sort last, so a column with nothing else gives NaN.
        places = np.stack([0 * n_known, (n_known - 1) // 2, n_known // 2, n_known - 1])
        low, lower_middle, upper_middle, high = np.take_along_axis(ranked, places, axis=0)
        typical = (lower_middle + upper_middle) / 2
        for column in coded:
            typical[column] = pd.Series(table[:, column]).mode().get(0, np.nan)
        return cls(low, typical, high, coded)

    def no_data(self, cells: Floats) -> Bools:
        return no_data_cells(cells, *self._ends())

    def outside(self, cells: Floats, margin: float = 0.0) -> Bools:
        """The cells that pass the range by more than `margin` times its width."""
        low, high = self._ends(margin)
        return (cells < low) | (cells > high)

    def far(self, cells: Floats) -> Bools:
        """Also a fall to about zero, or below it, which is how instruments often show a fault."""
        low = self._ends()[0]
        collapsed = (cells < low / 2) & self.outside(cells, COLLAPSE)
        return self.outside(cells, FAR) | ((low >= 0) & (collapsed | (cells < 0)))

    def candidates(self, column: int) -> Floats:
        """What a gap in the column could hide: its ends and its middle, or each of its codes."""
        if column in self.coded and not np.isnan(self.low[column]):
            return np.arange(self.low[column], self.high[column] + 1)
        return np.array([self.low[column], self.typical[column], self.high[column]])

    def clip(self, cells: Floats, margin: float = 0.0) -> Floats:
        return cells.clip(*self._ends(margin))

    def _ends(self, margin: float = 0.0) -> tuple[Floats, Floats]:
        if margin not in self._known_ends:
            self._known_ends[margin] = self._find_ends(margin)
        return self._known_ends[margin]

    @cached_property
    def _known_ends(self) -> dict[float, tuple[Floats, Floats]]:
        return {}

    def _find_ends(self, margin: float) -> tuple[Floats, Floats]:
        unbounded = np.isnan(self.low)
        unbounded[[*self.coded, *self.unbounded]] = True
        # The last term lets off a value that was only rounded another way.
        slack = margin * (self.high - self.low) + (1e-9 * np.abs(self.high) if margin else 0)
        low, high = self.low - slack, self.high + slack
        return np.where(unbounded, -np.inf, low), np.where(unbounded, np.inf, high)
