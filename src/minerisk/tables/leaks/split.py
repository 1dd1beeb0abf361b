"""The split that a table calls for, where the user has not named one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.notices import Notice
from minerisk.tables.dataset import Dataset
from minerisk.tables.leaks.column import Column
from minerisk.tables.leaks.neighbours import resemble_neighbours
from minerisk.tables.leaks.screening import Screening
from minerisk.tables.leaks.sites import can_hold_out
from minerisk.tables.leaks.sorting import runs_one_way

FEWEST_ROWS = 20
_TESTED_SHARE = 0.3
"""The default of `eval.test_size`. The kind of split does not change with it."""


@dataclass(frozen=True)
class _Order:
    """An order in which rows resemble their neighbours."""

    rows: Ints
    column: str | None


def with_split(data: Dataset, found: Screening, may_group: bool, may_order: bool) -> Dataset:
    """`data`, with the groups, time order or blocks that keep its scores honest.

    Parameters
    ----------
    data : Dataset
        In file order, with the groups of `data.group` if that is set.
    found : Screening
        Of the same rows.
    may_group, may_order : bool
        False under `data.group=none` and `data.time=none`. What those switch off is `honest`.
    """
    if _too_few_distinct_rows(data):
        return data.noting(
            *(
                Notice("columns.too_few_rows", column=name)
                for name, cause in data.left_out.items()
                if cause == "group"
            )
        )
    data = data.noting(*_sort_keys(data, found))
    groups = data.groups if found.held_out is None else found.held_out.groups
    order = next(
        _telling_orders(found, np.zeros_like(data.rows) if groups is None else groups), None
    )
    honest = _in_order(_by_sites(data, found), found, order)
    chosen = _by_sites(data, found) if may_group else data
    chosen = _in_order(chosen, found, order) if may_order else chosen
    if chosen.split == honest.split:
        return chosen
    keys = [
        f"data.{key}=none" for key, may in (("group", may_group), ("time", may_order)) if not may
    ]
    overruled = Notice(
        "columns.overruled",
        keys=keys,
        split=Notice(f"columns.{honest.split}", group=honest.group_column, time=honest.time_column),
    )
    return replace(chosen, honest=honest).noting(overruled)


def _too_few_distinct_rows(data: Dataset) -> bool:
    """Also if a class is mostly copies of a few rows: keeping those apart leaves none to learn."""
    if data.twins is None:
        return len(data.y) < FEWEST_ROWS
    firsts = np.unique(data.twins, return_index=True)[1]
    if len(firsts) < FEWEST_ROWS or not data.schema.levels:
        return len(firsts) < FEWEST_ROWS
    distinct, rows = (
        np.bincount(y, minlength=len(data.schema.levels)) for y in (data.y[firsts], data.y)
    )
    return bool(((distinct < 8) & (rows > 2 * distinct)).any())


def _sort_keys(data: Dataset, found: Screening) -> Iterator[Notice]:
    """An indicator that the file is sorted by cannot be told from a chainage of uneven pace."""
    for column in found.indicators:
        if column.name in data.schema.columns and not column.labels and runs_one_way(column):
            yield Notice("columns.sort_key", column=column.name)


def _by_sites(data: Dataset, found: Screening) -> Dataset:
    if (sites := found.held_out) is not None:
        data = replace(data, groups=sites.groups, group_column=sites.column)
        return data.noting(Notice("columns.found_groups", column=sites.column, count=sites.count))
    if data.groups is None and (
        few := [each.column for each in found.sites if each.target_differs]
    ):
        return data.noting(Notice("columns.too_few_groups", column=few[0]))
    return data


def _telling_orders(found: Screening, groups: Ints) -> Iterator[_Order]:
    rows = np.arange(len(groups))
    orders = [_Order(_by(date), date.name) for date in found.dates]
    orders += [_Order(rows, None), *(_Order(_by(clock), clock.name) for clock in found.clocks[:2])]
    tried: list[Ints] = []
    for order in orders:
        if not any(
            (order.rows == seen).all() or (order.rows == seen[::-1]).all() for seen in tried
        ):
            tried.append(order.rows)
            if resemble_neighbours(found.target, found.indicators, order.rows, groups):
                yield order


def _by(clock: Column) -> Ints:
    """Rows that share a time keep their order in a log, and are shuffled in any other file."""
    rows, steps = np.arange(len(clock.values)), np.diff(clock.values)
    if (steps < 0).mean() < 0.05:
        ties = rows
    elif (steps > 0).mean() < 0.05:
        ties = -rows
    else:
        ties = np.random.default_rng(0).permutation(rows)
    return np.lexsort((ties, clock.values))


def _in_order(data: Dataset, found: Screening, order: _Order | None) -> Dataset:
    if order is None:
        return data
    for date in (date for date in found.dates if date.name == order.column):
        dated = replace(data, times=date.values, time_column=order.column).take(order.rows)
        if _can_test_later_rows(dated):
            return dated.noting(Notice("columns.found_time", column=order.column))
    if data.groups is not None:
        return data
    along = (
        Notice("columns.along_column", column=order.column)
        if order.column
        else Notice("columns.along_file")
    )
    count = _block_count(found.target.signal[order.rows])
    for n_blocks in (count, 2 * count):
        blocks = np.argsort(order.rows) * n_blocks // len(data.y)
        if can_hold_out(blocks, found.target):
            data = replace(data, groups=blocks, places=np.argsort(order.rows))
            return data.noting(Notice("columns.found_blocks", along=along, count=n_blocks))
    return data.noting(Notice("columns.too_few_blocks", along=along))


def _block_count(signal: Floats) -> int:
    """Ten, or down to five where the resemblance reaches far, so that blocks are unalike."""
    signal = signal - signal.mean(axis=0)
    autocorrelation = np.vdot(signal[1:], signal[:-1]) / np.vdot(signal, signal)
    independent_rows = len(signal) * (1 - autocorrelation) / (1 + autocorrelation)
    return int(np.clip(independent_rows / 2, 5, 10))


def _can_test_later_rows(data: Dataset) -> bool:
    """Whether the past has enough to learn from, and the latest rows enough to be scored."""
    assert data.times is not None
    tested = int(round(_TESTED_SHARE * len(data.y), 9))
    first = int(np.searchsorted(data.times, data.times[-tested]))
    if first < len(data.y) / 2 or len(np.unique(data.times[:first])) < 4:
        return False
    # The inner folds learn from only a part of the past.
    early, late = data.y[: first * 2 // 3], data.y[first:]
    if data.groups is not None and len(np.unique(data.groups[: len(early)])) < 4:
        return False
    if not data.schema.levels:
        return bool(np.ptp(early) and np.ptp(late))
    fewest = min(np.bincount(y, minlength=len(data.schema.levels)).min() for y in (early, late))
    # With groups too, only some of the later rows are tested.
    return bool(fewest >= (1 if data.groups is None else 10))
