"""Things in a table that a person should look at: duplicates, extreme cells and leaks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from minerisk.arrays import Floats, Ints
from minerisk.prose import counted, listed
from minerisk.tables.table import Table

_SAMPLE = 20_000
"""Rows enough to judge a column by."""


def find_twins(X: Floats) -> Ints | None:
    """A code that equal rows share, or None if no row is a copy of another."""
    # Adding zero makes -0.0 hash as 0.0.
    hashes = pd.util.hash_pandas_object(
        pd.DataFrame(np.where(np.isnan(X), np.inf, X + 0.0)), index=False
    )
    # Rows without any measurement are not copies of each other.
    codes, kinds = pd.factorize(
        np.where(np.isnan(X).all(axis=1), hashes.index, hashes.to_numpy().view(np.int64))
    )
    if len(kinds) == len(X):
        return None
    # A few graded indicators allow so few different rows that separate sites must coincide.
    possible = np.prod([float(len(pd.unique(column))) for column in X.T[:60]])
    return None if possible <= len(X) / 3 else codes.astype(np.intp)


def describe_twins(twins: Ints, row_numbers: Ints) -> str:
    """Names the first few sets of equal rows."""
    repeated = np.flatnonzero(np.bincount(twins) > 1)
    sets = [" = ".join(map(str, np.sort(row_numbers[twins == code])[:6])) for code in repeated[:5]]
    copies = len(twins) - len(np.unique(twins))
    more = "; ..." if len(repeated) > 5 else ""
    return f"Found {counted(copies, 'duplicate row')} (rows {'; '.join(sets)}{more})."


def duplicate_rows(table: Table, columns: Sequence[str]) -> list[str]:
    """A notice, if any rows are equal in all of `columns`."""
    codes = [pd.factorize(table.frame[name])[0] for name in columns]
    twins = find_twins(np.column_stack(codes).astype(float))
    return [] if twins is None else [describe_twins(twins, table.row_numbers)]


def extreme_cells(table: Table, columns: Sequence[str]) -> list[str]:
    """A notice for each column with cells far from the rest, as after a slipped decimal point."""
    notices = []
    for name in columns:
        if not pd.api.types.is_float_dtype(table.frame[name]):
            continue
        values = table.frame[name].to_numpy()
        if (far := _far_cells(values)).size:
            usual = np.delete(values, far)
            cells = listed((f"{values[i]:g} in row {table.row_numbers[i]}" for i in far), 5)
            notices.append(
                f"Check '{name}': {cells}, where the rest lie between {np.nanmin(usual):g} and "
                f"{np.nanmax(usual):g}."
            )
    return notices


def _far_cells(values: Floats) -> Ints:
    """Cells cut off from all the others by three times their range. A long tail has none."""
    ranked = np.sort(values[~np.isnan(values)])
    tail = max(1, len(ranked) // 10)
    if len(ranked) < 8 or ranked[tail] == ranked[-tail - 1]:
        return np.empty(0, np.intp)

    def edge(outward: Floats, opposite: float) -> float:
        leaps = np.flatnonzero(np.abs(np.diff(outward)) > 3 * np.abs(outward[:-1] - opposite))
        return float(outward[leaps[0] if leaps.size else -1])

    upper, lower = ranked[-tail - 1 :], ranked[tail::-1]
    top, bottom = edge(upper, edge(lower, upper[0])), edge(lower, edge(upper, lower[0]))
    return np.flatnonzero((values > top) | (values < bottom))


def target_copies(X: Floats, y: Floats, names: Sequence[str], classes: bool) -> list[str]:
    """The columns that all but give the target away: as it is, on another scale or recoded."""
    step = max(1, len(y) // _SAMPLE)
    found = []
    for name, column in zip(names, X[::step].T, strict=True):
        known = ~np.isnan(column)
        values, target = pd.Series(column[known]), pd.Series(y[::step][known])
        varied = len(values) >= 8 and values.nunique() > 1 and target.nunique() > 1
        if varied and (_recodes if classes else _rescales)(values, target):
            found.append(name)
    return found


def _recodes(values: pd.Series, classes: pd.Series) -> bool:
    if values.nunique() > 2 * classes.nunique():
        return False
    # By class, or any column would seem to predict the absence of a rare one.
    shares = pd.crosstab(values, classes, normalize="columns")
    plain = pd.crosstab(values, classes).max(axis="columns").sum() / len(values)
    return bool(plain >= 0.95 and shares.max(axis="columns").sum() / shares.shape[1] >= 0.85)


def _rescales(values: pd.Series, target: pd.Series) -> bool:
    return bool(max(abs(values.corr(target)), abs(values.rank().corr(target.rank()))) >= 0.995)
