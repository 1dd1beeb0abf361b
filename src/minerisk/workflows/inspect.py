"""What the reader made of a file, for a person to check before they trust a model of it."""

from dataclasses import dataclass

import pandas as pd

from minerisk.tables import Table, duplicate_rows, extreme_cells
from minerisk.tables.reading.grid import cell_text
from minerisk.tables.target import are_grades

_MOST_CLASSES = 12


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    type: str
    """numeric, text or date."""
    missing: int
    mean: float | None
    range: tuple[float, float] | tuple[str, str] | None
    classes: dict[str, int] | None
    """The rows of each value, in a column that has only a few."""


@dataclass(frozen=True)
class Inspection:
    n_rows: int
    columns: list[ColumnSummary]
    notices: list[str]


def inspect_table(table: Table) -> Inspection:
    frame = table.frame
    names = list(frame.columns)
    notices = [*table.notices, *duplicate_rows(table, names), *extreme_cells(table, names)]
    return Inspection(len(frame), [_summarise(name, frame[name]) for name in names], notices)


def _summarise(name: str, values: pd.Series) -> ColumnSummary:
    known = values.dropna()
    missing = len(values) - len(known)
    if pd.api.types.is_datetime64_any_dtype(values):
        ends = (str(known.min()), str(known.max())) if len(known) else None
        return ColumnSummary(name, "date", missing, None, ends, None)
    if not pd.api.types.is_numeric_dtype(values):
        return ColumnSummary(name, "text", missing, None, None, _classes(known))
    if known.empty:
        return ColumnSummary(name, "numeric", missing, None, None, None)
    bounds = float(known.min()), float(known.max())
    classes = _classes(known) if are_grades(known) else None
    return ColumnSummary(name, "numeric", missing, float(known.mean()), bounds, classes)


def _classes(known: pd.Series) -> dict[str, int] | None:
    counts = known.value_counts()
    if not 0 < len(counts) <= _MOST_CLASSES:
        return None
    return {cell_text(value): int(count) for value, count in counts.sort_index().items()}
