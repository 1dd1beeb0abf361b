"""Noticing rows that resemble their neighbours, whose scores a shuffled split would flatter."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from minerisk.arrays import Floats, Ints
from minerisk.tables.leaks.column import Column, side_by_side, within_groups, without_trend
from minerisk.tables.leaks.sorting import is_sorted, one_way_steps

_STRETCHES = 10
_SURE = 0.002
"""The p-value at which the target settles the matter alone."""
_LIKELY = 0.2
"""The p-value that is enough when the measurements surely resemble their neighbours too."""
_SHUFFLES = 1000


def resemble_neighbours(
    target: Column, indicators: Sequence[Column], order: Ints, groups: Ints
) -> bool:
    """Whether rows that are close in `order` have similar targets.

    Differences between `groups` do not count. Nor does a file's being sorted by its target, or
    by an indicator: that says nothing of when or where the rows were measured.
    """
    signal = within_groups(target.signal, groups)[order]
    if np.abs(signal).max() < 1e-9:
        return False
    measurements = [column for column in indicators if not column.labels]
    keys = [column for column in indicators if _is_sort_key(column, target, order, groups)]
    others = [column for column in measurements if not any(column is key for key in keys)]
    ranks = side_by_side(others) if others else np.zeros((len(order), 1))
    by_target = is_sorted(target, order, groups)
    for key in [target] if by_target and not keys else keys[:2]:
        ranks = _apart_from(ranks, key)
    alike = float(np.median(_autocorrelations(within_groups(ranks, groups)[order])))
    if by_target:
        # A log that passes once from safe to hazardous looks sorted too.
        return alike > 0.6
    surely_alike = alike > max(0.25, 2.5 / np.sqrt(len(order) * min(ranks.shape[1], 2)))
    if keys and not surely_alike:
        return False
    return _depends_on_position(signal, groups[order], _LIKELY if surely_alike else _SURE)


def _is_sort_key(column: Column, target: Column, order: Ints, groups: Ints) -> bool:
    """Whether the rows are sorted by the column: all of them, or those of each class or group."""
    codes = column.codes[order]
    if np.count_nonzero(np.diff(codes[codes >= 0])) < len(column.counts) <= len(order) / 2:
        # Every value fills one stretch. A rare flag does that by chance.
        return bool(column.counts.max() < 0.9 * len(order))
    if column.labels:
        return False
    places = np.argsort(order)
    parts = [groups, target.codes] if target.labels else [groups]
    return any(one_way_steps(column, places, part) is not None for part in parts)


def _apart_from(ranks: Floats, key: Column) -> Floats:
    """What is left of the columns once the `key` has explained what it can."""
    if key.labels or len(key.counts) <= _STRETCHES:
        return within_groups(ranks, key.codes + 1)
    return without_trend(ranks, key.ranks, degree=3)


def _autocorrelations(matrix: Floats) -> Floats:
    """At lag one, of columns whose means are zero."""
    return (matrix[1:] * matrix[:-1]).sum(axis=0) / ((matrix**2).sum(axis=0) + 1e-9)


def _depends_on_position(signal: Floats, groups: Ints, alpha: float) -> bool:
    from scipy.special import chdtrc, ndtr

    rows, free = len(signal), max(signal.shape[1] - 1, 1)
    signal = signal / np.linalg.norm(signal)
    autocorrelation, drift = observed = _statistics(signal)
    p_values = np.array(
        [
            ndtr(-(autocorrelation + 1 / rows) * np.sqrt(rows * free)),
            chdtrc((_STRETCHES - 1) * free, drift * rows * free),
        ]
    )
    # Each must be both sure and large enough to move a score.
    suspect = (p_values < alpha) & (observed > [0.05, 0.005])
    # With a rare class the approximations cry wolf, and a permutation test does not.
    unusual_rows = rows - pd.Series(signal[:, 0]).value_counts().iloc[0]
    if (
        not suspect.any()
        or signal.shape[1] == 1
        or (free == 1 and unusual_rows > 100)
        or rows > 5000
    ):
        return bool(suspect.any())
    random, reached = np.random.default_rng(0), np.zeros(2)
    places = np.argsort(groups, kind="stable")
    shuffled = np.empty_like(signal)
    for _ in range(_SHUFFLES):
        shuffled[places] = signal[np.argsort(groups + random.random(rows))]
        reached += _statistics(shuffled) >= observed - 1e-12
    return bool((suspect & (reached <= alpha * _SHUFFLES)).any())


def _statistics(signal: Floats) -> Floats:
    """The lag-one autocorrelation, and the share of variance between stretches of the file."""
    edges = np.arange(_STRETCHES + 1) * len(signal) // _STRETCHES
    sums = np.add.reduceat(signal, edges[:-1])
    return np.array([np.vdot(signal[1:], signal[:-1]), (sums**2 / np.diff(edges)[:, None]).sum()])
