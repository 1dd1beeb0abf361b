"""Columns that only grow, such as a chainage: they say where a row stands, not what it is like."""

from collections.abc import Sequence

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.tables.leaks.column import Column, within_groups
from minerisk.tables.leaks.sorting import is_sorted, one_way_steps, runs_one_way
from minerisk.tables.leaks.vocabulary import (
    names_chainage,
    names_rising_hazard,
    names_running_total,
)


def is_clock(column: Column, target: Column, dates: Floats | None, sites: Sequence[Ints]) -> bool:
    """Whether the column grows down the file or with `dates`, overall or at each of some `sites`.

    So does an indicator by which the file was sorted. But sorting leaves steps of all sizes and
    shuffles the dates, while a face advances at a fairly steady pace.
    """
    if column.labels or names_rising_hazard(column.name):
        return False
    if names_chainage(column.name):
        return True
    rows = np.arange(len(column.values))
    for groups in (np.zeros_like(rows), *sites):
        if dates is not None and one_way_steps(column, dates, groups) is not None:
            return True
        steps = one_way_steps(column, rows, groups)
        if steps is None:
            continue
        if names_running_total(column.name):
            return True
        # A distance that starts again and again is measured along a line, and does not only grow.
        # One that falls at every face is the distance to something that the faces approach.
        trend = _correlation(column.ranks, rows, groups)
        onward = trend > 0.8 or (trend < -0.8 and not groups.any())
        if onward and _are_steady(steps):
            return not _is_swept(column, target, steps, groups)
    return _is_serial(column, target)


def _is_serial(column: Column, target: Column) -> bool:
    """Whether it numbers the rows, at any pace, of a file that is sorted by class."""
    if not (target.labels and column.is_whole and column.counts.max() == 1):
        return False
    # Serial numbers start from next to nothing, or from a long prefix such as the year.
    lowest, span = np.nanmin(column.values), np.ptp(column.values[column.filled])
    rows = np.arange(len(column.values))
    if span / 5 < lowest < 20 * span:
        return False
    return runs_one_way(column) and is_sorted(target, rows, np.zeros_like(rows))


def _are_steady(steps: Floats) -> bool:
    """The steps of a sorted sample have a coefficient of variation of 1 or more (Greenwood)."""
    return bool(steps.std() < steps.mean() * min(1 - 2 / np.sqrt(len(steps)), 0.8))


def _is_swept(column: Column, target: Column, steps: Floats, groups: Ints) -> bool:
    """Whether it is the setting of an experiment: raised in equal steps, with the target in tow."""
    equal_steps = np.mean(np.isclose(steps, np.median(steps), rtol=0.05)) >= 0.7
    follows = not target.labels and abs(_correlation(column.ranks, target.ranks, groups)) > 0.9
    return bool(equal_steps and follows)


def _correlation(a: Floats, b: Floats | Ints, groups: Ints) -> float:
    a, b = within_groups(np.column_stack([a, b]), groups).T
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-12))
