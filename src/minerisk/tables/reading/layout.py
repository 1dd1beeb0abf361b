"""Cutting the table out of a sheet: its named columns, without empty rows, totals and notes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from textwrap import shorten

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.arrays import Bools, Ints
from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.prose import counted
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.cells.text import cell_text, flags
from minerisk.tables.dataset import Source
from minerisk.tables.reading.extra_rows import extra_rows
from minerisk.tables.reading.header import Header, find_header
from minerisk.tables.reading.sheet import Sheet
from minerisk.tables.units import StatedUnit


@dataclass(frozen=True)
class Layout:
    source: Source
    columns: dict[str, pa.Array]
    row_numbers: Ints
    notices: list[str]
    faults: list[str] = field(default_factory=list)
    """Why the table can be looked at, but not used."""
    units: dict[str, list[StatedUnit]] = field(default_factory=dict)


def lay_out(sheet: Sheet, header_row: int | str | None, heading: str | None) -> Layout:
    header = find_header(sheet, header_row, heading)
    body = sheet.body(0 if sheet.names else header.last_row)
    count = len(body.columns[0]) if body.columns else 0
    blank = pa.nulls(count, pa.string())
    columns = body.columns + [blank] * (len(header.names) - len(body.columns))
    numbers = np.arange(count) + header.last_row + 1

    filled = keep = np.ones(count, bool)
    if not sheet.names:
        filled = ~_empty_rows(columns, count)
        keep = filled & ~extra_rows(columns, header.names, filled)
    if not keep.any():
        raise InputError(
            f"{sheet.source.label} has a header in row {header.row} but no rows of data below it."
        )
    notices = list(sheet.notices)
    if header.row != 1:
        notices.append(Notice(f"reading.{'header' if header.row else 'no_header'}", row=header.row))
    if under := list(range(header.row + 1, header.last_row + 1)):
        texts = [_opening(row) for row in sheet.rows(header.last_row)[header.row :]]
        notices.append(Notice("reading.units_rows", rows=under, texts=texts))
    if (extra := np.flatnonzero(filled & ~keep)).size:
        texts = [_opening(cells[index].as_py() for cells in columns) for index in extra[:8]]
        notices.append(Notice("reading.extra_rows", rows=numbers[extra].tolist(), texts=texts))
    faults = []
    if body.lengths is not None:
        faults += _length_faults(sheet, header, columns, np.where(keep, body.lengths, -1))
    if not keep.all():
        columns = [column.filter(pa.array(keep)) for column in columns]
    named, twice = _name_columns(columns, header, sheet.source.path)
    source = replace(sheet.source, header_row=header.row)
    units = {
        name: [StatedUnit(unit, "row", f"row {row}")]
        for place, (unit, row) in header.units.items()
        for name in header.names[place : place + 1]
    }
    return Layout(source, named, numbers[keep], notices, faults + twice, units)


def _opening(row: Iterable[object]) -> str:
    """Enough of a row to know it by."""
    return shorten(
        " ".join(cell_text(cell)[:20] for cell in row if cell is not None), 30, placeholder=" ..."
    )


def _is_blank(cells: pa.Array) -> Bools:
    if not pa.types.is_string(cells.type):
        return flags(cells.is_null())
    return ~flags(pc.not_equal(pc.utf8_trim(cells, " \t\r\n\x00\x1a\xa0\u3000"), ""))


def _empty_rows(columns: list[pa.Array], count: int) -> Bools:
    suspects = np.arange(count)
    for cells in columns:
        suspects = suspects[_is_blank(cells if len(suspects) == count else cells.take(suspects))]
    empty = np.zeros(count, bool)
    empty[suspects] = True
    return empty


def _length_faults(
    sheet: Sheet, header: Header, columns: list[pa.Array], lengths: Ints
) -> list[str]:
    """A row with a cell too many or too few has its values under the wrong names."""
    width = max(place for place, name in enumerate(header.names, 1) if name)
    wrong = (lengths > 1) & (lengths < width)
    for cells in columns[len(header.names) :]:
        wrong |= (lengths >= 0) & ~_is_blank(cells)
    cut = sheet.ends_mid_line and 0 <= lengths[-1] < width
    if not (cut or wrong.any()):
        return []
    index = int(np.argmax(wrong)) if wrong.any() else len(lengths) - 1
    remedy = (
        "The file seems cut short: export or copy it again."
        if lengths[index] < width and not (lengths[index + 1 :] >= 0).any()
        else "Look there for a stray or missing separator, or a decimal comma without quotes."
    )
    return [
        f"{sheet.source.path}: row {index + header.last_row + 1} has "
        f"{counted(int(lengths[index]), 'cell')}, "
        f"but the table has {counted(width, 'column')}. {remedy}"
    ]


def _name_columns(
    columns: list[pa.Array], header: Header, path: str
) -> tuple[dict[str, pa.Array], list[str]]:
    faults = []
    named: dict[str, pa.Array] = {}
    for place, cells in enumerate(columns, 1):
        name = header.names[place - 1] if place <= len(header.names) else ""
        if not name and _is_blank(cells).all():
            continue
        name = name or f"column {place}"
        if name in named:
            numbers = read_numbers(cells)
            if numbers.is_numeric and not np.isnan(numbers.values).all():
                faults.append(
                    f"{path}: columns {header.names.index(name) + 1} and {place} are both "
                    f"named '{name}' in row {header.row}. Rename one."
                )
            name = f"{name} (column {place})"
        named[name] = cells
    return named, faults
