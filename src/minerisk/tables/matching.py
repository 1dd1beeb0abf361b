"""Finds the rows of one table in another, whatever their order."""

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints

_MOST_GAP_PATTERNS, _ROWS_AT_A_TIME = 100, 50_000


def match_rows(then: Floats, now: Floats) -> Ints:
    """For each row of `now`, the row of `then` that it was, or -1.

    It may differ in one cell, or else have had its gaps filled.

    Examples
    --------
    >>> match_rows(np.array([[0, 1, 2], [0, 3, 4]]), np.array([[0, 3, 9], [1, 5, 6], [0, 1, 2]]))
    array([ 1, -1,  0])
    """
    cells, gaps = [_cell_hashes(rows) for rows in (then, now)], np.isnan(then)
    source, free = np.full(len(now), -1), np.ones(len(then), bool)

    def pair_off(old: Bools, spared: Bools) -> None:
        left = np.flatnonzero(free & old), np.flatnonzero(source < 0)
        if not all(map(len, left)):
            return
        old_keys, new_keys = (
            each[rows][:, ~spared].sum(axis=1) for each, rows in zip(cells, left, strict=True)
        )
        possible = pd.Index(new_keys).isin(old_keys)
        found = _numbered(old_keys).get_indexer(_numbered(new_keys[possible]))
        source[left[1][possible][found >= 0]] = left[0][found[found >= 0]]
        free[left[0][found[found >= 0]]] = False

    columns = np.eye(then.shape[1], dtype=bool)
    pair_off(free, np.zeros(len(columns), bool))
    # With one indicator, all that is left of a row without it is its label, which tells nothing.
    for column in columns if len(columns) > 2 else columns[:1]:
        pair_off(free, column)
    patterns, counts = np.unique(gaps[free], axis=0, return_counts=True)
    for pattern in patterns[np.argsort(-counts)[:_MOST_GAP_PATTERNS]]:
        if pattern.sum() > 1 and (~pattern).sum() > 1:
            pair_off((gaps == pattern).all(axis=1), pattern)
    return source


def equally_rounded(then: Floats, now: Floats) -> tuple[Floats, Floats, Floats]:
    """Both tables to the fewer decimals of each column, and the step of any that was rounded.

    A column is left alone if rounding would blur it, by over a quarter of its spread.
    """
    then, now, steps = then.copy(), now.copy(), np.zeros(then.shape[1])
    for index, pair in enumerate(zip(then.T, now.T, strict=True)):
        old, new = (_decimals(values[~np.isnan(values)]) for values in pair)
        if old != new and (step := 10.0 ** -min(old, new)) <= pd.Series(pair[0]).std() / 4:
            steps[index] = step
            for values in pair:
                values[:] = values.round(min(old, new))
    return then, now, steps


def row_hashes(rows: Floats) -> np.ndarray:
    """Equal for equal rows, gaps included."""
    blocks = np.array_split(rows, 1 + len(rows) // _ROWS_AT_A_TIME)
    return np.concatenate([_cell_hashes(block).sum(axis=1) for block in blocks])


def _cell_hashes(rows: Floats) -> np.ndarray:
    """In single precision, since saving a file again can change a number's last digits."""
    with np.errstate(over="ignore"):
        values = np.nan_to_num(rows.astype(np.float32), nan=np.inf) + np.float32(0)
    columns = np.arange(rows.shape[1], dtype=np.uint64) << np.uint64(32)
    cells = (values.view(np.uint32) + columns).ravel()
    return pd.util.hash_array(cells).reshape(rows.shape)


def _numbered(keys: np.ndarray) -> pd.MultiIndex:
    """Each key with its turn among its equals, so that duplicate rows pair off one to one."""
    return pd.MultiIndex.from_arrays([keys, pd.Series(keys).groupby(keys).cumcount()])


def _decimals(values: Floats) -> int:
    """As many as most of the values need."""
    enough = (n for n in range(15) if 2 * np.sum(values.round(n) == values) >= len(values))
    return next(enough, 15)
