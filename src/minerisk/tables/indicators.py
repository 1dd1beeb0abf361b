"""Choosing the columns that a model may learn from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from minerisk.errors import InputError
from minerisk.prose import quoted
from minerisk.tables.cells.dates import CLOCK, DATE, looks_like_dates
from minerisk.tables.cells.numbers import as_text
from minerisk.tables.drift import is_sorted
from minerisk.tables.identifiers import follows_rows, is_counter, is_id_name
from minerisk.tables.names import match_columns
from minerisk.tables.spec import DataSpec
from minerisk.tables.table import Table, arrow_column
from minerisk.tables.target import are_grades

MAX_CATEGORIES = 200

_COUNTS_ROWS = "it numbers or names the rows"


@dataclass(frozen=True)
class Indicators:
    columns: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]
    """The labels of those of `columns` that hold text."""
    id: str | None
    """`data.id`, or else the first column that was found to label the rows."""
    notices: tuple[str, ...]


def column_for(table: Table, key: str, name: str | None) -> str | None:
    """The column that the config key `data.<key>` names, if it is set."""
    return None if name is None else _columns_for(table, key, (name,))[0]


def column_roles(table: Table, spec: DataSpec) -> dict[str, str | None]:
    """The column of each of target, id, group and time, where one is named."""
    names = {"target": spec.target, "id": spec.id, "group": spec.group, "time": spec.time_column}
    roles = {key: column_for(table, key, name) for key, name in names.items()}
    for key in ("id", "group", "time"):
        if roles["target"] is not None and roles[key] == roles["target"]:
            raise InputError(f"data.target and data.{key} both name '{roles[key]}'. Change one.")
    return roles


def choose_indicators(table: Table, spec: DataSpec, rows: np.ndarray | None = None) -> Indicators:
    """Every column without another role that varies over `rows`, and is no id, date or remark.

    The spec needs no target. A column of numbers listed in `data.columns` is never taken for an id.
    """
    roles = column_roles(table, spec)
    ignored = _columns_for(table, "ignore", spec.ignore)
    asked = list(dict.fromkeys(_columns_for(table, "columns", spec.columns)))
    for key in ("target", "id"):
        if roles[key] in asked:
            raise InputError(f"'{roles[key]}' is data.{key}, so take it out of data.columns.")

    frame = table.frame if rows is None else table.frame.iloc[rows]
    candidates = asked or [name for name in frame.columns if name not in roles.values()]
    left_out: dict[str, list[str]] = {}
    columns = []
    by_target = not spec.ordered and roles["target"] and _is_sorted_by(frame[roles["target"]])
    for name in (name for name in candidates if name not in ignored):
        if reason := _unusable(frame[name]) or (
            None if asked else _labels_rows(name, table.frame[name], bool(by_target))
        ):
            left_out.setdefault(reason, []).append(name)
        else:
            columns.append(name)
    notices = [f"Left out {quoted(found)}: {reason}." for reason, found in left_out.items()]
    if not columns:
        raise InputError(" ".join([f"{table.source.path} has no column to learn from.", *notices]))
    if _COUNTS_ROWS in left_out:
        notices[list(left_out).index(_COUNTS_ROWS)] += (
            " To use a measurement, list it in data.columns."
        )
    notices += [
        f"'{name}' only rises or only falls. If it is an id or a clock, set data.id or data.time."
        for name in columns
        if not asked and _never_turns(frame[name])
    ]
    notices += [
        f"Each '{name}' fills one stretch of the file. If it names a mine or face, set data.group: "
        "otherwise the scores hold only for those that the model has seen."
        for name in columns
        if not (asked or spec.group) and _comes_in_stretches(frame[name])
    ]
    categories = {
        name: tuple(sorted(frame[name].dropna().unique()))
        for name in columns
        if not pd.api.types.is_numeric_dtype(frame[name])
    }
    label = roles["id"] or next(iter(left_out.get(_COUNTS_ROWS, [])), None)
    return Indicators(tuple(columns), categories, label, tuple(notices))


def row_ids(table: Table, column: str | None) -> tuple[str, ...] | None:
    """Each row's label as it was typed; a row without one is called by its number in the file."""
    if column is None:
        return None
    labels = as_text(table.raw[column]).to_pandas().str.strip().fillna("").tolist()
    return tuple(label or f"row {table.row_numbers[i]}" for i, label in enumerate(labels))


def _columns_for(table: Table, key: str, names: tuple[str, ...]) -> list[str]:
    return match_columns(names, table.frame.columns, f"data.{key}: {table.source.path}")


def _unusable(values: pd.Series) -> str | None:
    known = values.dropna()
    if known.empty:
        return "empty"
    if (known == known.iloc[0]).all():
        return "the same in every row"
    if pd.api.types.is_numeric_dtype(values):
        return None
    if looks_like_dates(arrow_column(known), f"{DATE}|{CLOCK}"):
        return "dates or times (data.time orders the rows by one)"
    count = known.nunique()
    if count > MAX_CATEGORIES or (count == len(known) and count > 2):
        return _COUNTS_ROWS if len(known) > len(values) / 2 else "remarks on a few rows"
    return None


def _labels_rows(name: str, values: pd.Series, sorted_by_target: bool) -> str | None:
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(np.float64)
        if is_counter(numbers):
            return _COUNTS_ROWS
        # In a file sorted by the target, any serial number gives the target away.
        serial = is_id_name(name) or (sorted_by_target and follows_rows(numbers))
        coded = serial and not (numbers % 1 > 0).any()
        return _COUNTS_ROWS if coded else None
    count, filled = values.nunique(), values.count()
    mostly_new = count >= filled / 2 and (count > 10 or is_id_name(name))
    return _COUNTS_ROWS if mostly_new else None


def _never_turns(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and follows_rows(values.to_numpy(np.float64))


def _comes_in_stretches(values: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(values):
        return False
    codes = pd.factorize(values.dropna())[0]
    return bool(codes.max() >= 4 and (np.diff(codes) >= 0).all())


def _is_sorted_by(target: pd.Series) -> bool:
    known = target.dropna()
    classes = not pd.api.types.is_numeric_dtype(known) or are_grades(known)
    y = pd.factorize(known)[0] if classes else known.to_numpy()
    return known.nunique() > 1 and is_sorted(y.astype(float), np.zeros(len(y), np.intp), classes)
