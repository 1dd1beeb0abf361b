"""Near-copies: one record entered twice, but rounded, with a blank, or in another unit.

This is record linkage (Fellegi and Sunter, 1969). Each cell on which two rows agree is evidence,
the more so the rarer such agreement is in its column. A pair is linked when the table is too
small to hold such a pair by chance.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import ceil

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.tables.checks import describe_twins, find_twins
from minerisk.tables.dataset import Dataset
from minerisk.tables.leaks.column import Column, side_by_side

_FEWEST_ROWS = 20
_FALSE_DISCOVERY_RATE = 0.01
_MOST_COLUMNS = 20
_SEARCHED_COLUMNS = 5
_MOST_COPIES = 10
"""More rows than this that run into each other are a slow series or a crowd, not one record."""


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
    from scipy.special import comb

    columns = sorted(measurements, key=_tie_rate)[:_MOST_COLUMNS]
    if len(columns) < 2:
        return np.empty((0, 2), np.intp)
    pairs = _close_pairs(columns[:_SEARCHED_COLUMNS])
    agree, chance = map(np.array, zip(*(_compare(each, pairs) for each in columns), strict=True))
    compared = np.array([column.filled[pairs].all(axis=1) for column in columns])
    n_compared, n_different = compared.sum(axis=0), (compared & ~agree).sum(axis=0)

    # Cases from one site or one experiment share their commoner values and differ in the rest.
    common = (n_different > 0) & (chance > max(0.03, 2 / rows))
    chance = np.minimum(chance / _own_spread(columns)[:, None], 1)
    p_values = np.where(agree & ~common, chance, 1).prod(axis=0) * comb(n_compared, n_different)
    p_values[n_different > 0.4 * n_compared] = 1

    # Benjamini and Hochberg's procedure, over all the pairs that the table has.
    ascending = np.argsort(p_values, kind="stable")
    expected_by_chance = p_values[ascending] * rows * (rows - 1) / 2
    passing = np.flatnonzero(
        expected_by_chance <= _FALSE_DISCOVERY_RATE * np.arange(1, len(pairs) + 1)
    )
    pairs = pairs[ascending[: passing.max(initial=-1) + 1]]
    records = _linked(pairs, rows)
    return pairs[np.bincount(records)[records[pairs[:, 0]]] <= _MOST_COPIES]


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
        nearest = KDTree(points, balanced_tree=False).query(points, k=3)[1]
        found.append(np.minimum(nearest.T, rows) * len(rows) + np.maximum(nearest.T, rows))
    pairs = np.column_stack(np.divmod(np.unique(found), len(rows)))
    return pairs[pairs[:, 0] != pairs[:, 1]]


def _compare(column: Column, pairs: Ints) -> tuple[Bools, Floats]:
    """Whether each pair's cells are equal up to rounding, and the chance that any two would be."""
    values, ranked = column.values, np.sort(column.values[column.filled])
    spread = np.ptp(np.quantile(ranked, [0.1, 0.9])) or np.ptp(ranked)
    margin = np.maximum(_last_digit(values, spread) / 2, spread / 400) * 1.001
    # Each cell's own chance: the share of the other rows that lie within its margin.
    close = np.searchsorted(ranked, values + margin, "right") - np.searchsorted(
        ranked, values - margin
    )
    chance = np.maximum((close - 2) / len(ranked), 1.6 * margin / spread)
    first, second = pairs.T
    coarser = np.where(margin[first] >= margin[second], first, second)
    return np.abs(values[first] - values[second]) <= margin[coarser], chance[coarser]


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
