"""Columns as the leak checks see them, and the statistics that several of the checks use."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Column:
    """The rows that have a target, in file order."""

    name: str
    values: Floats
    """Numbers, the ranks of ordered words, or codes into `labels`. A gap is NaN."""
    labels: Sequence[str] = ()
    """Only of text without an order, and of a target's classes."""

    @classmethod
    def of(cls, name: str, cells: pd.Series) -> Self:
        if pd.api.types.is_numeric_dtype(cells):
            return cls(name, cells.to_numpy(np.float64, na_value=np.nan))
        codes, labels = pd.factorize(cells)
        return cls(name, np.where(codes < 0, np.nan, codes), labels.tolist())

    @cached_property
    def filled(self) -> Bools:
        return ~np.isnan(self.values)

    @cached_property
    def is_whole(self) -> bool:
        """Whether the values could be codes: text, or whole numbers."""
        return not (self.values[self.filled] % 1).any()

    @property
    def is_numbered(self) -> bool:
        """Whether the values are text, or whole numbers with few left out, as in 1, 2, 3, 5."""
        return self.is_whole and bool(np.ptp(self.values[self.filled]) < 1.5 * len(self.counts))

    @cached_property
    def codes(self) -> Ints:
        """For each row, the place of its value among the distinct values, or -1 for a gap."""
        return pd.factorize(self.values, sort=True)[0]

    @cached_property
    def counts(self) -> Ints:
        """The number of rows with each distinct value."""
        return np.bincount(self.codes[self.filled])

    @cached_property
    def ranks(self) -> Floats:
        """From 0 to 1. Equal values share a rank, and a gap takes the middle one."""
        middles = (np.cumsum(self.counts) - self.counts / 2) / max(self.counts.sum(), 1)
        return np.append(middles, 0.5)[self.codes]

    @cached_property
    def signal(self) -> Floats:
        """Rows × 1 of ranks, or rows × labels of one-hot flags: either has a variance to share."""
        if self.labels:
            return (self.codes[:, None] == np.arange(len(self.counts))).astype(float)
        return self.ranks[:, None]


def side_by_side(columns: Sequence[Column]) -> Floats:
    """Rows × columns of ranks."""
    return np.column_stack([column.ranks for column in columns])


def within_groups(matrix: Floats, groups: Ints) -> Floats:
    """Each row less the mean of its group. The groups are coded from 0."""
    sums = np.column_stack([np.bincount(groups, column) for column in matrix.T])
    return matrix - (sums / np.maximum(np.bincount(groups), 1)[:, None])[groups]


def without_trend(matrix: Floats, along: Floats, degree: int) -> Floats:
    """The residuals of each column from a polynomial in `along`."""
    powers = np.vander(along - along.mean(), degree + 1)
    return matrix - powers @ np.linalg.lstsq(powers, matrix, rcond=None)[0]
