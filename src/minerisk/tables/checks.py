"""Things in a table that a person should look at: duplicate rows and extreme cells."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from minerisk.arrays import Floats, Ints
from minerisk.notices import Notice
from minerisk.prose import listed
from minerisk.tables.table import Table

_OUTLIER_RANGES = 3


def find_twins(X: Floats) -> Ints | None:
    """A code that equal rows share, or None if no row is a copy of another.

    Examples
    --------
    >>> find_twins(np.array([[1.5, np.nan], [2.5, 7.0], [1.5, np.nan]])).tolist()
    [0, 1, 0]
    """
    rows = pd.DataFrame(X)
    codes = rows.groupby(list(rows.columns), dropna=False, sort=False).ngroup().to_numpy(copy=True)
    # Rows without any measurement are not copies of each other.
    empty = np.flatnonzero(np.isnan(X).all(axis=1))
    codes[empty] = len(X) + empty
    codes, distinct = pd.factorize(codes)
    # A few graded indicators allow so few different rows that separate sites must coincide.
    possible_rows = rows.iloc[:, :60].nunique(dropna=False).astype(float).prod()
    return None if len(distinct) == len(X) or possible_rows <= len(X) / 3 else codes


def describe_twins(twins: Ints, row_numbers: Ints, kind: str = "duplicates") -> Notice:
    """The notice `columns.KIND`, which names the first few sets of rows that share a code."""
    repeated = np.flatnonzero(np.bincount(twins) > 1)
    sets = [" = ".join(map(str, np.sort(row_numbers[twins == code])[:6])) for code in repeated[:5]]
    if len(repeated) > len(sets):
        sets.append("...")
    copies = len(twins) - len(np.unique(twins))
    return Notice(f"columns.{kind}", copies=copies, rows="; ".join(sets))


def duplicate_rows(table: Table, columns: Sequence[str]) -> list[Notice]:
    """A notice, if any rows are equal in all of `columns`.

    Parameters
    ----------
    table : Table
    columns : sequence of str
        The columns to compare, by their exact names.

    Examples
    --------
    >>> from minerisk.tables import table_of
    >>> table = table_of(pd.DataFrame({"gas": [4.1, 4.1, 6.0], "depth": [300, 310, 320]}))
    >>> len(duplicate_rows(table, ["gas"])), len(duplicate_rows(table, ["gas", "depth"]))
    (1, 0)
    """
    codes = [pd.factorize(table.frame[name])[0] for name in columns]
    twins = find_twins(np.column_stack(codes).astype(float))
    return [] if twins is None else [describe_twins(twins, table.row_numbers)]


def extreme_cells(table: Table, columns: Sequence[str]) -> list[Notice]:
    """A notice for each of `columns` with outliers, as a slipped decimal point makes them.

    Parameters
    ----------
    table : Table
    columns : sequence of str
        The columns to check. Those that hold no numbers are skipped.

    Examples
    --------
    >>> from minerisk.tables import table_of
    >>> table = table_of(pd.DataFrame({"gas": [4.1, 4.5, 5.2, 3.9, 48, 4.4, 5.0, 4.7]}))
    >>> len(extreme_cells(table, ["gas"]))
    1
    """
    notices = []
    for name in columns:
        if not pd.api.types.is_float_dtype(table.frame[name]):
            continue
        values = table.frame[name].to_numpy()
        if (far := _outliers(values)).size:
            cells = [Notice("columns.cell", value=values[i], row=table.row_numbers[i]) for i in far]
            usual = np.delete(values, far)
            low, high = np.nanmin(usual), np.nanmax(usual)
            notices.append(
                Notice("columns.extreme", column=name, cells=listed(cells, 5), low=low, high=high)
            )
    return notices


def _outliers(values: Floats) -> Ints:
    """Cells cut off from all the others by three times their range. A long tail has none."""
    ranked = np.sort(values[~np.isnan(values)])
    tail = max(1, len(ranked) // 10)
    if len(ranked) < 8 or ranked[tail] == ranked[-tail - 1]:
        return np.empty(0, np.intp)
    upper_tail, lower_tail = ranked[-tail - 1 :], ranked[tail::-1]
    # Each end is first found roughly, so that an outlier at one end cannot hide one at the other.
    rough_top = _last_before_leap(upper_tail, other_end=lower_tail[0])
    rough_bottom = _last_before_leap(lower_tail, other_end=upper_tail[0])
    top = _last_before_leap(upper_tail, other_end=rough_bottom)
    bottom = _last_before_leap(lower_tail, other_end=rough_top)
    return np.flatnonzero((values > top) | (values < bottom))


def _last_before_leap(outward: Floats, other_end: float) -> float:
    """Going out along a tail, the last value before a step that dwarfs the range so far."""
    range_so_far = np.abs(outward[:-1] - other_end)
    leaps = np.flatnonzero(np.abs(np.diff(outward)) > _OUTLIER_RANGES * range_so_far)
    return float(outward[leaps[0] if leaps.size else -1])
