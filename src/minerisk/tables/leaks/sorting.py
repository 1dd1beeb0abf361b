"""Whether rows stand in the order of a column, or of the target."""

import numpy as np
import pandas as pd

from minerisk.arrays import Floats, Ints
from minerisk.tables.leaks.column import Column

_FEWEST_STEPS = 9


def one_way_steps(column: Column, times: Floats | Ints, groups: Ints) -> Floats | None:
    """The steps from each time to the next in its group, if nearly all of them go the same way."""
    rows = np.flatnonzero(column.filled)
    rows = rows[np.lexsort((times[rows], groups[rows]))]
    onward = (np.diff(groups[rows]) == 0) & (np.diff(times[rows]) > 0)
    steps = np.diff(column.values[rows])[onward]
    moves = np.count_nonzero(steps)
    for forward in (steps, -steps):
        # The few steps back are a new heading, or a row entered late.
        if moves >= _FEWEST_STEPS and (forward < 0).sum() <= moves / 12:
            return forward[forward >= 0]
    return None


def runs_one_way(column: Column) -> bool:
    """Whether the column only rises, or only falls, down the whole file."""
    rows = np.arange(len(column.values))
    one_way = one_way_steps(column, rows, np.zeros_like(rows)) is not None
    return one_way and bool(abs(np.corrcoef(column.ranks, rows)[0, 1]) > 0.8)


def is_sorted(target: Column, order: Ints, groups: Ints) -> bool:
    """Whether each group is sorted by the target, but for rows that were added at the end."""
    order = order[np.argsort(groups[order], kind="stable")]
    sorted_rows = 0
    for part in np.split(target.values[order], np.flatnonzero(np.diff(groups[order])) + 1):
        # Classes may stand in any order, as they do when their names were sorted.
        steps = np.diff(pd.factorize(part)[0] if target.labels else part)
        turns = (np.flatnonzero(wrong) for wrong in (steps < 0, steps > 0))
        stretch = max(turn[0] + 1 if turn.size else len(part) for turn in turns)
        # A quiet spell at the start of a log is no sorting.
        if stretch == len(part) or 2 * len(set(part[:stretch])) > len(set(part)):
            sorted_rows += stretch
    return sorted_rows >= 0.8 * len(order)
