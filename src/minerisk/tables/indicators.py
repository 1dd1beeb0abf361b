"""Choosing the columns that a model may learn from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.language import tr
from minerisk.notices import Notice
from minerisk.prose import quoted
from minerisk.tables.cells.dates import CLOCK, DATE, looks_like_dates
from minerisk.tables.cells.text import arrow_column, as_text, cell_text
from minerisk.tables.identifiers import is_counter, is_id_name
from minerisk.tables.inputs import to_readings
from minerisk.tables.names import match_columns
from minerisk.tables.spec import DataSpec
from minerisk.tables.table import Table

MAX_CATEGORIES = 200


@dataclass(frozen=True)
class Indicators:
    columns: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]
    """The labels of those of `columns` that hold text without an order."""
    id: str | None
    """`data.id`, or else the first column that was found to label the rows."""
    notices: tuple[str, ...]
    left_out: dict[str, str] = field(default_factory=dict)
    """The cause against each column that was left out unasked. `why_left_out` words it."""


def column_for(table: Table, key: str, name: str | None) -> str | None:
    """The column that the config key `data.<key>` names, if it is set."""
    return None if name is None else columns_for(table, key, (name,))[0]


def columns_for(table: Table, key: str, names: Collection[str]) -> list[str]:
    """The columns that the config key `data.<key>` lists."""
    return match_columns(names, table.frame.columns, f"data.{key}: {table.source.path}")


def column_roles(table: Table, spec: DataSpec) -> dict[str, str | None]:
    """The column of each of target, id, group and time, where one is named."""
    names = {
        "target": spec.target,
        "id": spec.id,
        "group": spec.group_column,
        "time": spec.time_column,
    }
    roles = {key: column_for(table, key, name) for key, name in names.items()}
    for key in ("id", "group", "time"):
        if roles["target"] is not None and roles[key] == roles["target"]:
            raise InputError(f"data.target and data.{key} both name '{roles[key]}'. Change one.")
    return roles


def column_orders(table: Table, spec: DataSpec) -> dict[str, tuple[str, ...]]:
    """`data.orders`, under the names that the columns have in the table."""
    return dict(zip(columns_for(table, "orders", spec.orders), spec.orders.values(), strict=True))


def with_ranks(table: Table, spec: DataSpec) -> pd.DataFrame:
    """The table's frame, with the words of `data.orders` as 1, 2, and so on."""
    frame = table.frame.copy(deep=False)
    for name, words in column_orders(table, spec).items():
        ranks = to_readings(frame[name], order=words)
        if ranks.unreadable.size:
            row = ranks.unreadable[0]
            raise InputError(
                f"{table.source.path}: column '{name}' has '{cell_text(frame[name][row])}' in row "
                f"{table.row_numbers[row]}, but data.orders has {quoted(words)}. Correct the "
                "cell, or list every word from the least to the most."
            )
        frame[name] = ranks.values
    return frame


def choose_indicators(
    table: Table,
    spec: DataSpec,
    rows: Ints | None = None,
    leaks: Mapping[str, str] | None = None,
    trusted: Collection[str] = (),
    own_past: bool = False,
) -> Indicators:
    """Every column without another role that varies, and is no id, date, remark or leak.

    Parameters
    ----------
    table : Table
    spec : DataSpec
        It needs no target. A column in `spec.columns` is never left out as an id or a leak.
    rows : array, optional
        The rows that a model will learn from. By default, all.
    leaks : mapping, optional
        The cause against each column that the leak checks accuse. If no other column is left,
        they are used, with a warning.
    trusted : names, optional
        More columns that are never taken for ids.
    own_past : bool
        Whether the target's column is an indicator too, as it is of its own future.

    Examples
    --------
    >>> from minerisk.tables import table_of
    >>> table = table_of(pd.DataFrame({"No.": [1, 2, 3, 4], "gas": [7.8, 9.3, 8.1, 12.9]}))
    >>> choose_indicators(table, DataSpec()).columns
    ('gas',)
    """
    roles, leaks = column_roles(table, spec), leaks or {}
    ignored = columns_for(table, "ignore", spec.ignore)
    asked = list(dict.fromkeys(columns_for(table, "columns", spec.columns)))
    for key in ("target", "id"):
        if roles[key] in asked and not (own_past and key == "target"):
            raise InputError(f"'{roles[key]}' is data.{key}, so take it out of data.columns.")
    taken = {*roles.values(), *columns_for(table, "group", spec.group_columns)}
    candidates = asked or [name for name in table.frame.columns if name not in taken]
    candidates = [name for name in candidates if name not in ignored]
    if own_past and (target := roles["target"]) and target not in candidates:
        candidates.append(target)

    frame = with_ranks(table, spec)[candidates]
    left_out = unusable_columns(frame, rows, trusted={*asked, *trusted})
    columns = [name for name in candidates if name not in left_out]
    if not asked and not set(columns) <= set(leaks):
        left_out |= {name: leaks[name] for name in candidates if name in leaks}
        columns = [name for name in columns if name not in leaks]
    notices = _left_out_notices(left_out)
    if not columns:
        raise InputError(" ".join([f"{table.source.path} has no column to learn from.", *notices]))
    notices += [
        Notice("columns.leak_used", column=name, why=why_left_out(leaks[name]))
        for name in columns
        if name in leaks
    ]
    learned = frame if rows is None else frame.iloc[rows]
    categories = {
        name: tuple(sorted(learned[name].dropna().unique()))
        for name in columns
        if not pd.api.types.is_numeric_dtype(frame[name])
    }
    label = roles["id"] or next((name for name in left_out if left_out[name] == "id"), None)
    return Indicators(tuple(columns), categories, label, tuple(notices), left_out)


def unusable_columns(
    frame: pd.DataFrame, rows: Ints | None = None, trusted: Collection[str] = ()
) -> dict[str, str]:
    """The cause against each column that measures nothing over `rows`."""
    causes = {}
    for name, values in frame.items():
        cause = _unusable(values if rows is None else values.iloc[rows])
        if cause is None and name not in trusted and _labels_rows(name, values):
            cause = "id"
        if cause is not None:
            causes[name] = cause
    return causes


def why_left_out(cause: str) -> Notice:
    """A cause from `Indicators.left_out`, as a phrase."""
    return Notice(f"columns.why_{cause}", most=MAX_CATEGORIES)


def row_ids(table: Table, column: str | None) -> tuple[str, ...] | None:
    """Each row's label as it was typed; a row without one is called by its number in the file.

    Parameters
    ----------
    table : Table
    column : str or None
        The column that labels the rows. None gives None.

    Examples
    --------
    >>> from minerisk.tables import table_of
    >>> row_ids(table_of(pd.DataFrame({"site": ["051", "052"], "gas": [4.1, 6.0]})), "site")
    ('051', '052')
    """
    if column is None:
        return None
    labels = as_text(table.raw[column]).to_pandas().str.strip().fillna("").tolist()
    return tuple(
        label or tr("row {n}", n=n) for n, label in zip(table.row_numbers, labels, strict=True)
    )


def _left_out_notices(left_out: Mapping[str, str]) -> list[Notice]:
    notices = []
    # The split's own notice names the group.
    for cause in dict.fromkeys(cause for cause in left_out.values() if cause != "group"):
        final = cause in ("empty", "constant", "dates", "many_labels", "sparse_text")
        notices.append(
            Notice(
                "columns.left_out" if final else "columns.left_out_unless_listed",
                columns=[name for name in left_out if left_out[name] == cause],
                why=why_left_out(cause),
            )
        )
    return notices


def _unusable(values: pd.Series) -> str | None:
    known = values.dropna()
    if known.empty:
        return "empty"
    if (known == known.iloc[0]).all():
        return "constant"
    if pd.api.types.is_numeric_dtype(values):
        return None
    if looks_like_dates(arrow_column(known), f"{DATE}|{CLOCK}"):
        return "dates"
    count = known.nunique()
    if count > 2 and (count == len(known) or (count > MAX_CATEGORIES and count > 0.9 * len(known))):
        return "id" if len(known) > len(values) / 2 else "sparse_text"
    return "many_labels" if count > MAX_CATEGORIES else None


def _labels_rows(name: str, values: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(np.float64)
        return is_counter(numbers) or (is_id_name(name) and not (numbers % 1 > 0).any())
    count = values.nunique()
    return bool(count >= values.count() / 2 and (count > 10 or is_id_name(name)))
