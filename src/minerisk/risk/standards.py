"""Reading `risk.standards`: each indicator's safest and worst values, its group and its weight."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.prose import quoted
from minerisk.risk.judgements import read_fraction
from minerisk.tables import Source, Table, read_table
from minerisk.tables.cells.notation import unit_key
from minerisk.tables.limits_file import plain_value
from minerisk.tables.names import find_column, label_key

HEADERS = (
    "indicator",
    "group",
    "safest",
    "worst",
    "safest_above",
    "between",
    "weight",
    "unit",
    "note",
)
_REQUIRED = ("indicator", "safest", "worst")
_DASHES = "-–—/"
# A seam's proneness to spontaneous combustion, as Chinese mines class it.
_PRONENESS = ("不易自燃", "自燃", "容易自燃")


@dataclass(frozen=True)
class Standard:
    ends: tuple[float, ...]
    """`safest`, `worst` and any `safest_above`. Ordered words count from 1."""
    words: tuple[str, ...] = ()
    group: str = ""
    weight: float | None = None
    unit: str = ""


@dataclass(frozen=True)
class Standards:
    source: Source
    rows: dict[str, Standard]
    """By indicator, in the file's order."""
    notices: tuple[str, ...] = ()

    @property
    def groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name, row in self.rows.items():
            if row.group:
                groups.setdefault(row.group, []).append(name)
        return groups

    def units(self, sites: Table) -> dict[str, str]:
        """The table's units, and the standards' own where it states none. They must agree."""
        units = dict(sites.units)
        for name, row in self.rows.items():
            if row.unit and not row.words:
                units[name] = units.get(name) or row.unit
                if unit_key(units[name]) != unit_key(row.unit):
                    raise InputError(
                        f"{self.source.path} gives '{name}' in {row.unit}, but {sites.source.path} "
                        f"has it in {units[name]}. Convert the standard to {units[name]}."
                    )
        return units

    def weights(self, names: Sequence[str], judged: Mapping[str, float]) -> Floats:
        """Fixed weights stand. The others share the rest as `judged`, or else equally."""
        weights = np.array([self.rows[name].weight for name in names], dtype=float)
        free = np.isnan(weights)
        if free.any():
            shares = np.array([judged.get(name, 1.0) for name in names])[free]
            weights[free] = (1 - np.nansum(weights)) * shares / shares.sum()
        return weights


def read_standards(path: str, sites: Table, orders: Mapping[str, Sequence[str]]) -> Standards:
    """The standards for some columns of `sites`. `orders` holds the words of `data.orders`."""
    table = read_table(path, heading="indicator", text=HEADERS, used=())
    headers = _headers(table)
    cells = table.cells[list(headers.values())].set_axis(list(headers), axis="columns")
    records = cells.reindex(columns=HEADERS).astype("str").fillna("").to_dict("records")
    rows: dict[str, Standard] = {}
    spellings: dict[str, str] = {}
    for number, record in zip(table.row_numbers, records, strict=True):
        typed = {str(header): cell.strip() for header, cell in record.items()}
        typed |= {header: "" for header, cell in typed.items() if not cell.strip(_DASHES)}
        place = f"{table.source.path}, row {number}"
        if (name := find_column(typed["indicator"], list(sites.frame))) is None:
            raise InputError(
                f"{place}: the indicator '{typed['indicator']}' is no column of "
                f"{sites.source.path}, whose columns are {quoted(sites.frame, 60)}."
            )
        if name in rows:
            raise InputError(f"{place}: the indicator '{name}' has a row already. Keep one.")
        typed["group"] = spellings.setdefault(label_key(typed["group"]), typed["group"])
        rows[name] = _Row(place, name, typed).standard(sites, orders.get(name))
    _check_weights([row.weight for row in rows.values()], table.source.path)
    return Standards(table.source, rows, table.notices)


def known_order(cells: pd.Series) -> tuple[str, ...]:
    """The usual order of a column's words, if they are the classes that mines share."""
    words = cells.dropna().unique()
    known = 0 < len(words) <= len(_PRONENESS) and {*map(label_key, words)} <= {*_PRONENESS}
    return _PRONENESS if known else ()


@dataclass(frozen=True)
class _Row:
    place: str
    name: str
    typed: dict[str, str]

    def standard(self, sites: Table, order: Sequence[str] | None) -> Standard:
        headers = ["safest", "worst", *(["safest_above"] if self.typed["safest_above"] else [])]
        for header in headers:
            if not self.typed[header]:
                raise self.fault(header, "is blank. Fill it in, or delete the row")
        if label_key(self.typed["safest"]) == label_key(self.typed["worst"]):
            raise self.fault("worst", "is the same as safest. The two ends must differ")
        words = tuple(order or self.words(headers, sites))
        ends = tuple(self.value(header, words) for header in headers)
        if ends[0] == ends[1]:
            raise self.fault("worst", "is the same as safest. The two ends must differ")
        if len(ends) == 3 and not ends[0] < ends[1] < ends[2]:
            raise self.fault(
                "safest_above",
                "is for a risk that peaks in the middle, so safest, worst and safest_above must "
                "rise in that order",
            )
        return Standard(ends, words, self.typed["group"], self.weight(), self.typed["unit"])

    def words(self, headers: Sequence[str], sites: Table) -> Sequence[str]:
        """The indicator's ordered words; none if it is measured in numbers."""
        ends, column = [self.typed[header] for header in headers], sites.frame[self.name]
        in_numbers = column.dtype != "str" and column.notna().any()
        if in_numbers or all(plain_value(end) is not None for end in ends):
            return ()
        between = [word.strip() for word in re.split("[,;，；、]", self.typed["between"])]
        if between := [word for word in between if word]:
            return [ends[0], *between, *ends[1:]]
        if known := known_order(pd.Series(ends)):
            return known
        seen = {label_key(word): word for word in column.dropna().unique()}
        if others := [word for key, word in seen.items() if key not in map(label_key, ends)]:
            absent = [header for header in headers if label_key(self.typed[header]) not in seen]
            if absent:
                raise self.fault(
                    absent[-1],
                    f"is not among that column's words, {quoted(seen.values())}. Correct it, or "
                    "list the words that lie between the two ends, in order, under 'between'",
                )
            raise self.fault("between", f"must list {quoted(others)}, from the safest to the worst")
        return ends

    def value(self, header: str, words: Sequence[str]) -> float:
        if (value := plain_value(self.typed[header], words)) is not None:
            return value
        wanted = (
            f"one of {quoted(words)}"
            if words
            else "a plain number such as 1500 or 2.125, in the column's own unit"
        )
        raise self.fault(header, f"is not {wanted}")

    def weight(self) -> float | None:
        if not (text := self.typed["weight"]):
            return None
        weight = read_fraction(text.removesuffix("%"))
        if weight is None or not weight >= 0:
            raise self.fault("weight", "is not a weight such as 0.25, 1/4 or 25%")
        return weight / 100 if text.endswith("%") else weight

    def fault(self, header: str, what: str) -> InputError:
        cell = f"'{self.typed[header]}'" if self.typed[header] else "the cell"
        return InputError(f"{self.place}, {header} of '{self.name}': {cell} {what}.")


def _headers(table: Table) -> dict[str, str]:
    present = list(table.frame)
    found = {name: column for name in HEADERS if (column := find_column(name, present))}
    if unit := find_column("单位", present):
        found.setdefault("unit", unit)
    # Remarks may stand beside them, but a misspelt header would drop its numbers in silence.
    numbers = table.frame.select_dtypes("number").dropna(axis="columns", how="all")
    unknown = [name for name in numbers if name not in found.values()]
    missing = [name for name in _REQUIRED if name not in found]
    if unknown or missing:
        fault = f"has no column {quoted(missing)}" if missing else f"has a column {quoted(unknown)}"
        raise InputError(
            f"{table.source.path} {fault}. A table of standards has the columns "
            f"{quoted(_REQUIRED)}, and may have {quoted(h for h in HEADERS if h not in _REQUIRED)}."
        )
    return found


def _check_weights(weights: Sequence[float | None], path: str) -> None:
    total = sum(filter(None, weights))
    if None in weights and total > 1 - 1e-9:
        raise InputError(
            f"{path}: the weights add up to {total:g}, which leaves nothing for the indicators "
            "that have none. Give every indicator a weight, or keep the sum under 1."
        )
    if None not in weights and not total:
        raise InputError(f"{path} gives no indicator a weight above 0.")
