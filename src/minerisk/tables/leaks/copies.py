"""Near-copies: one record entered twice, but rounded, with a blank, or in another unit.

This is record linkage (Fellegi and Sunter, 1969). Each cell on which two rows agree is evidence,
the more so the rarer such agreement is in its column. A pair is linked when the table is too
small to hold such a pair by chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import ceil
from typing import Self

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.tables.checks import describe_twins, find_twins
from minerisk.tables.dataset import Dataset
from minerisk.tables.leaks.column import Column, side_by_side

_FEWEST_ROWS = 20
_MOST_COLUMNS = 20
_SEARCHED_COLUMNS = 5
_MOST_DIFFERENT = 0.4
"""The share of a copy's cells that may be in another unit, or mistyped."""
_MOST_COPIES = 10
"""More rows than this that run into each other are a slow series or a crowd, unless they are
all close to each other."""


def with_twins(data: Dataset, indicators: Sequence[Column], row_numbers: Ints) -> Dataset:
    """`data`, with a code that the copies of each row share.

    Parameters
    ----------
    data : Dataset
        In file order.
    indicators : columns
        All that the table has, whichever of them the model uses.
    row_numbers : array
        What messages call the rows of `data`.
    """
    rows = np.arange(len(data.y))
    every = np.column_stack([column.values for column in indicators]) if indicators else data.X
    equal = find_twins(every)
    pairs = [np.empty((0, 2), np.intp)]
    if equal is not None:
        pairs.append(np.column_stack([rows, np.unique(equal, return_index=True)[1][equal]]))
    twins = exact = _linked(np.concatenate(pairs), len(rows))
    if len(rows) >= _FEWEST_ROWS:
        measured = [column for column in indicators if not column.labels]
        pairs.append(near_copies(measured, len(rows)))
        # A column that the user ignores may be all that tells two copies apart.
        used = [column for column in measured if column.name in data.schema.columns]
        if len(used) < len(measured):
            pairs.append(near_copies(used, len(rows)))
        twins = _linked(np.concatenate(pairs), len(rows))
    distinct_rows = np.unique(twins, return_index=True)[1]
    if (
        data.schema.levels
        and np.bincount(data.y[distinct_rows], minlength=len(data.schema.levels)).min() < 2
    ):
        # A class would have nothing to be tested on, and a resemblance is no ground to refuse it.
        twins = exact
    if twins.max() == rows[-1]:
        return data
    kind = "twins" if twins.max() == exact.max() else "near_twins"
    return replace(data, twins=twins).noting(describe_twins(twins, row_numbers, kind))


def near_copies(measurements: Sequence[Column], rows: int) -> Ints:
    """Pairs × 2: the rows that are one record."""
    columns = sorted(measurements, key=_tie_rate)[:_MOST_COLUMNS]
    if len(columns) < 2:
        return np.empty((0, 2), np.intp)
    margins = [_Margins.of(column) for column in columns]
    pairs = _close_pairs(columns[:_SEARCHED_COLUMNS])
    different = sum(each.differ(pairs).astype(np.int8) for each in margins)
    pairs = pairs[different <= _MOST_DIFFERENT * len(columns)]
    p_values = _p_values(columns, margins, pairs)

    # Benjamini and Hochberg's control of the false discovery rate, over all pairs of rows.
    ascending = np.argsort(p_values, kind="stable")
    expected_by_chance = p_values[ascending] * rows * (rows - 1) / 2
    found = np.arange(1, len(pairs) + 1)
    # Once much of a table is shown to be copied, a pair wrongly kept together costs nothing.
    tolerated = found * np.where(found >= max(8, rows / 3), 0.1, 0.01)
    last = np.flatnonzero(expected_by_chance <= tolerated).max(initial=-1)
    pairs = pairs[ascending[: last + 1]]
    records = _linked(pairs, rows)
    if not (crowded := np.bincount(records) > _MOST_COPIES).any():
        return pairs
    cells = pd.DataFrame(np.column_stack([each.values / each.spread for each in margins]))
    by_record = cells.groupby(records)
    is_tight = ((by_record.max() - by_record.min()).median(axis=1) < 0.05).to_numpy()
    is_small = np.bincount(records) <= rows / 8
    return pairs[(~crowded | (is_tight & is_small))[records[pairs[:, 0]]]]


@dataclass(frozen=True)
class _Margins:
    """How far each cell of a column may lie from its copy."""

    values: Floats
    spread: float
    rounding: Floats
    drift: Floats
    """A value that went to another unit and back is off by more than its last digit."""

    @classmethod
    def of(cls, column: Column) -> Self:
        known = column.values[column.filled]
        spread = float(np.ptp(np.quantile(known, [0.1, 0.9])) or np.ptp(known))
        rounding = np.maximum(_last_digit(column.values, spread) / 2, spread / 400) * 1.001
        return cls(column.values, spread, rounding, np.maximum(rounding, spread / 80))

    def differ(self, pairs: Ints) -> Bools:
        """A gap differs from nothing."""
        first, second = pairs.T
        distance = np.abs(self.values[first] - self.values[second])
        return distance > np.maximum(self.drift[first], self.drift[second])

    def chance(self, pairs: Ints) -> Floats:
        """That two cells agree as well as these do: the share of other rows within the margin."""
        first, second = pairs.T
        coarser = np.where(self.rounding[first] >= self.rounding[second], first, second)
        rounded = np.abs(self.values[first] - self.values[second]) <= self.rounding[coarser]
        margin = np.where(rounded, self.rounding[coarser], self.drift[coarser])
        ranked, centre = np.sort(self.values[~np.isnan(self.values)]), self.values[coarser]
        below, up_to = np.searchsorted(ranked, [centre - margin, centre + margin])
        share = np.maximum((up_to - below - 2) / len(ranked), 1.6 * margin / self.spread)
        # The wider margin is a second try.
        return np.where(rounded, share, 1.5 * share)


def _p_values(columns: Sequence[Column], margins: Sequence[_Margins], pairs: Ints) -> Floats:
    from scipy.special import comb

    compared = np.array([column.filled[pairs].all(axis=1) for column in columns])
    differ = np.array([each.differ(pairs) for each in margins])
    chance = np.array([each.chance(pairs) for each in margins])
    n_compared, n_different = compared.sum(axis=0), differ.sum(axis=0)
    # Cases from one site or one experiment share their commoner values and differ in the rest.
    common = (n_different > 0) & (chance > max(0.03, 3 / len(columns[0].values)))
    chance = np.minimum(chance / _own_spread(columns)[:, None], 1)
    together = np.where(compared & ~differ & ~common, chance, 1).prod(axis=0)
    allowed = n_different <= _MOST_DIFFERENT * n_compared
    return np.where(allowed, together * comb(n_compared, n_different), 1)


def _linked(pairs: Ints, rows: int) -> Ints:
    """A code for each row, which rows share if a chain of `pairs` joins them."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(rows, rows))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _tie_rate(column: Column) -> float:
    """The chance that the column cannot tell two rows apart."""
    shares = column.counts / len(column.values)
    return float((shares**2).sum() + 1 - shares.sum() ** 2)


def _close_pairs(columns: Sequence[Column]) -> Ints:
    """Each row with its nearest rows, in each subset of columns that a copy may have left whole."""
    from scipy.spatial import KDTree

    ranks = side_by_side(columns)
    rows = np.arange(len(ranks))
    found = []
    for subset in combinations(range(len(columns)), ceil(0.6 * len(columns))):
        # A tree is slow on piles of equal points, which a little noise spreads out.
        points = ranks[:, subset] + np.random.default_rng(0).random((len(rows), 1)) * 1e-6
        tree = KDTree(points, balanced_tree=False)
        # Asking in the tree's own order keeps its nodes in the processor's cache.
        asked = tree.indices
        nearest = tree.query(points[asked], k=3)[1].T
        found.append(np.minimum(nearest, asked) * len(rows) + np.maximum(nearest, asked))
    pairs = np.column_stack(np.divmod(pd.unique(np.ravel(found)), len(rows)))
    return pairs[pairs[:, 0] != pairs[:, 1]]


def _last_digit(values: Floats, spread: float) -> Floats:
    """The power of ten to which each value may have been rounded: 0.1 for 8.6, and 10 for 350."""
    digit = np.zeros(len(values))
    for unit in 10.0 ** (np.floor(np.log10(spread / 2)) - np.arange(3, -1, -1)):
        digit[np.abs(values / unit - np.rint(values / unit)) < 1e-6] = unit
    return digit


def _own_spread(columns: Sequence[Column]) -> Floats:
    """The share of each column's spread that those before it leave: a derived one adds nothing."""
    correlations = np.corrcoef(side_by_side(columns), rowvar=False)
    return np.diag(np.linalg.cholesky(correlations + 1e-6 * np.eye(len(columns))))
