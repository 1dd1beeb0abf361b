"""What the reader made of a file, for a person to check before they trust a model of it."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from minerisk.errors import InputError
from minerisk.tables import DataSpec, Source, Table, duplicate_rows, extreme_cells
from minerisk.tables.cells.text import cell_text
from minerisk.tables.roles import column_uses
from minerisk.tables.table import read_layout, type_table
from minerisk.tables.target import are_grades

_MOST_CLASSES = 12
_MOST_DOUBTFUL = 100


@dataclass(frozen=True)
class InspectedColumn:
    name: str
    type: str
    """numeric, text or date."""
    missing: int
    mean: float | None = None
    range: tuple[float, float] | tuple[str, str] | None = None
    classes: dict[str, int] | None = None
    """The rows of each value, in a column that has only a few."""
    role: str = ""
    """What training would use the column for, and with `reason`, why."""
    reason: str | None = None
    n_doubtful: int = 0
    doubtful: tuple[dict[str, Any], ...] = ()
    """The row and the cell of the first of those that training would refuse."""


@dataclass(frozen=True)
class Inspection:
    source: Source
    n_rows: int
    columns: list[InspectedColumn]
    notices: list[str]
    faults: list[str]
    """What is wrong with the layout or the target, such as a row with a cell too many."""


def inspect_file(path: str, *, target: str | None, bad_cells: str, **reading: Any) -> Inspection:
    """No cell stops it. `reading` is as for `read_table`."""
    layout = read_layout(path, **reading)
    table = type_table(layout, decimal=reading.get("decimal"), bad_cells=bad_cells, refuse=False)
    faults = list(layout.faults)
    try:
        uses = column_uses(table, DataSpec(path=path, target=target))
    except InputError as error:
        faults.append(str(error))
        uses = column_uses(table, DataSpec(path=path))
    names = list(table.frame)
    columns = [
        replace(_summarise(table, name), role=uses[name].role, reason=uses[name].reason)
        for name in names
    ]
    notices = [*table.notices, *duplicate_rows(table, names), *extreme_cells(table, names)]
    return Inspection(table.source, len(table.frame), columns, notices, faults)


def _summarise(table: Table, name: str) -> InspectedColumn:
    known = table.frame[name].dropna()
    missing = len(table.frame) - len(known)
    if pd.api.types.is_datetime64_any_dtype(known):
        ends = (str(known.min()), str(known.max())) if len(known) else None
        return InspectedColumn(name, "date", missing, range=ends)
    if name not in table.readings:
        return InspectedColumn(name, "text", missing, classes=_classes(known))
    readings = table.readings[name]
    unsure = [] if readings.ambiguous is None else [readings.ambiguous]
    places = sorted({*readings.unreadable.tolist(), *unsure})
    doubtful = tuple(
        {"row": int(table.row_numbers[i]), "cell": cell_text(table.raw[name][i].as_py())}
        for i in places[:_MOST_DOUBTFUL]
    )
    gaps = missing - len(readings.unreadable)
    column = InspectedColumn(name, "numeric", gaps, n_doubtful=len(places), doubtful=doubtful)
    if known.empty:
        return column
    return replace(
        column,
        mean=float(known.mean()),
        range=(float(known.min()), float(known.max())),
        classes=_classes(known) if are_grades(known) else None,
    )


def _classes(known: pd.Series) -> dict[str, int] | None:
    counts = known.value_counts()
    if not 0 < len(counts) <= _MOST_CLASSES:
        return None
    return {cell_text(value): int(count) for value, count in counts.sort_index().items()}
