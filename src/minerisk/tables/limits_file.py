"""Reading the table of critical values that `data.limits` and `predict --limits` name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd

from minerisk.errors import InputError
from minerisk.prose import quoted
from minerisk.tables.cells.text import is_gap
from minerisk.tables.columns import to_readings
from minerisk.tables.inputs import required_columns
from minerisk.tables.limits import Limit, strictest
from minerisk.tables.names import find_column
from minerisk.tables.schema import Schema
from minerisk.tables.table import read_table
from minerisk.tables.units import known_units

LimitsSource: TypeAlias = str | PathLike[str] | pd.DataFrame
_NO_LIMIT = {"at_or_above": inf, "at_or_below": -inf}
_HEADERS = ("indicator", *_NO_LIMIT)
_PLAIN_NUMBER = (
    "a plain number, in the column's own unit. If the column holds ordered words, list them in "
    "data.orders={COLUMN:[a,b,c]}."
)
_UNIT = ("unit", "单位")
_REMARKS = (*_UNIT, "note", "notes", "remark", "remarks", "备注", "说明")


def read_limits(
    source: LimitsSource, columns: Iterable[str], orders: Mapping[str, Sequence[str]]
) -> tuple[Limit, ...]:
    """The limits on some of `columns`. One on a column of `orders` is written as its word."""
    if isinstance(source, pd.DataFrame):
        where, frame, numbers = "limits", source.rename(columns=str), np.arange(1, len(source) + 1)
    elif not isinstance(source, str | PathLike):
        raise InputError(
            f"limits takes a file's path or a DataFrame; got {source!r}. For example: "
            'pd.DataFrame({"indicator": ["co"], "at_or_above": [24]}).'
        )
    else:
        table = read_table(source, text=[*_HEADERS, *_UNIT], used=(), heading="indicator")
        where, frame, numbers = table.source.path, table.frame, table.row_numbers
    headers = _headers(list(frame.columns), where)
    known, limits = list(columns), []
    for position, number in enumerate(numbers):
        row, place = frame.iloc[[position]], f"{where}, row {number}"
        typed = row[headers["indicator"]].iloc[0]
        if (name := find_column(typed, known)) is None:
            raise InputError(
                f"{place}: the indicator '{'' if pd.isna(typed) else typed}' is no column of the "
                f"table, whose columns are {quoted(known, 60)}."
            )
        sides = {
            side: _value(row[headers[side]], orders.get(name), f"{place}, {side} of '{name}'")
            for side in headers.keys() & _NO_LIMIT.keys()
            if row[headers[side]].notna().all()
        }
        if not sides:
            raise InputError(f"{place}: '{name}' has no limit. Give it one, or remove the row.")
        units = [row[column].iloc[0] for column in row if find_column(column, _UNIT)]
        unit = next(
            (str(own).strip() for own in units if pd.notna(own) and not is_gap(str(own))), ""
        )
        limits.append(Limit(name, **sides, unit=unit))
    if not limits:
        raise InputError(f"{where} holds no limit.")
    known_units({}, limits)
    return _leaving_room(strictest(limits), where)


def with_limits(schema: Schema, source: LimitsSource, columns: Iterable[str]) -> Schema:
    """The schema with these limits added to its own, which they can tighten and never loosen."""
    names = dict.fromkeys([*required_columns(schema), schema.target])
    others = [column for column in columns if find_column(column, list(names)) is None]
    added = read_limits(source, [*names, *others], schema.orders)
    known_units(schema.units, [*schema.limits, *added])
    schema = replace(schema, limits=_leaving_room(strictest([*schema.limits, *added]), "limits"))
    if schema.levels and not schema.ordered:
        raise InputError(
            "Limits need classes in order of danger. Train with data.levels=[SAFEST,...,WORST]."
        )
    if schema.levels and schema.target_limit:
        raise InputError(
            f"The limits name the target '{schema.target}', which holds classes. Remove that row, "
            "or train with data.task=regression."
        )
    return schema


def _headers(present: list[str], where: str) -> dict[str, str]:
    found = {name: column for name in _HEADERS if (column := find_column(name, present))}
    # A misspelt header would otherwise drop its limits in silence.
    unknown = [
        column
        for column in present
        if column not in found.values() and not find_column(column, _REMARKS)
    ]
    if unknown or "indicator" not in found:
        fault = f"has the unknown column {quoted(unknown)}" if unknown else "has no 'indicator'"
        raise InputError(
            f"{where} {fault}. A table of limits has the columns {quoted(_HEADERS)}, and may have "
            "'unit' and 'note'."
        )
    return found


def plain_value(cell: object, order: Sequence[str] | None = None) -> float | None:
    """A lone number or ordered word. None for a range, or for 740kPa, whose unit may differ."""
    try:
        reading = to_readings(pd.Series([cell]), order=order)
    except InputError:
        return None
    is_plain = reading.notations.keys() <= {"numeral"} and not np.isnan(reading.values[0])
    return float(reading.values[0]) if is_plain else None


def _value(cell: pd.Series, order: Sequence[str] | None, place: str) -> float:
    if (value := plain_value(cell.iloc[0], order)) is None:
        wanted = f"one of {quoted(order)}." if order else _PLAIN_NUMBER
        raise InputError(f"{place}: '{cell.iloc[0]}' is not {wanted}")
    return value


def _leaving_room(limits: tuple[Limit, ...], where: str) -> tuple[Limit, ...]:
    for limit in limits:
        if limit.at_or_below >= limit.at_or_above:
            raise InputError(
                f"{where}: every value of '{limit.indicator}' is at or above "
                f"{limit.at_or_above:g}, or at or below {limit.at_or_below:g}. Swap the two."
            )
    return limits
