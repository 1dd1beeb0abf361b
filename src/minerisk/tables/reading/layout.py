"""Cutting the table out of a sheet: its named columns, without empty rows, totals and notes."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.arrays import Bools, Ints
from minerisk.errors import InputError
from minerisk.prose import counted, listed
from minerisk.tables.cells.notation import is_measurement
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.cells.text import cell_text, flags
from minerisk.tables.dataset import Source
from minerisk.tables.names import label_key, tidy
from minerisk.tables.reading.header import Header, find_header
from minerisk.tables.reading.sheet import Sheet

_SUBTOTALS = ("小计", "合计", "总计", "Subtotal", "Total", "TOTAL", "total")
_SUMMARY = re.compile(
    r"((grand|sub)?totals?|sum|mean|average|avg|median|max(imum)?|min(imum)?|std|count"
    r"|[合总小]计|平均值?|均值|最[大小]值|标准差):?"
)
_NOTE = re.compile(
    r"^(```|\*|#\s|notes?\b|source\b|备?注|说明)|\D[:：]|(\S+\s+){3}|[，。]", re.IGNORECASE
)


@dataclass(frozen=True)
class Layout:
    source: Source
    columns: dict[str, pa.Array]
    row_numbers: Ints
    notices: list[str]


def lay_out(sheet: Sheet, header_row: int | str | None) -> Layout:
    path, header = sheet.source.path, find_header(sheet, header_row)
    body = sheet.body(0 if sheet.names else header.last_row)
    count = len(body.columns[0]) if body.columns else 0
    blank = pa.nulls(count, pa.string())
    columns = body.columns + [blank] * (len(header.names) - len(body.columns))
    numbers = np.arange(count) + header.last_row + 1

    # Each row of a Parquet file is data, even one with nothing in it.
    keep = np.ones(count, bool) if sheet.names else ~_empty_rows(columns, count)
    notices = [*sheet.notices, *_header_notices(header)]
    if not sheet.names:
        extra = _repeats_and_totals(columns, header.names, keep)
        extra |= _foot(columns, keep & ~extra)
        if extra.any():
            notices.append(
                f"Left out row {listed(numbers[extra])}: totals, notes or the header again."
            )
        keep &= ~extra
    if not keep.any():
        raise InputError(f"{path} has a header in row {header.row} but no rows of data below it.")
    if body.lengths is not None:
        _check_lengths(sheet, header, columns, np.where(keep, body.lengths, -1))
    if not keep.all():
        columns = [column.filter(pa.array(keep)) for column in columns]
    named = _name_columns(columns, header, path)
    return Layout(replace(sheet.source, header_row=header.row), named, numbers[keep], notices)


def _header_notices(header: Header) -> list[str]:
    notices = [f"The header is row {header.row}."] if header.row > 1 else []
    if below := range(header.row + 1, header.last_row + 1):
        notices.append(f"Left out row {listed(below)}: units or descriptions under the header.")
    return notices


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


def _row(columns: list[pa.Array], index: int) -> list[str]:
    cells = (column[index].as_py() for column in columns)
    return ["" if cell is None else tidy(cell_text(cell)) for cell in cells]


def _repeats_and_totals(columns: list[pa.Array], names: list[str], keep: Bools) -> Bools:
    """Rows amid the data that are not data: the header of a further page, or a subtotal."""
    extra = np.zeros(len(keep), bool)
    first = next(place for place, name in enumerate(names) if name)
    if pa.types.is_string(columns[first].type):
        suspects = flags(pc.is_in(columns[first], pa.array([names[first], *_SUBTOTALS])))
        # A word that heads a good share of the rows is a label.
        if suspects.sum() <= min(len(keep) / 3, 5000):
            for index in np.flatnonzero(suspects).tolist():
                row = _row(columns, index)
                extra[index] = row[: len(names)] == names or (
                    row[first] in _SUBTOTALS
                    and all(not c or is_measurement(c) for c in row[first + 1 :])
                )
    return extra


def _foot(columns: list[pa.Array], keep: Bools) -> Bools:
    """The summary rows and notes below the data."""
    foot = np.zeros(len(keep), bool)
    for index in np.flatnonzero(keep)[:0:-1][:30]:
        row = _row(columns, index)
        filled = [cell for cell in row if cell]
        if not filled:
            break
        holder = columns[row.index(filled[0])]
        summary = _SUMMARY.fullmatch(label_key(filled[0])) and _occurs_once(holder, index)
        note = (
            all(_NOTE.search(cell) for cell in filled[:1]) and len(filled) < len(columns) / 2 + 0.5
        )
        if not (summary or (note and not any(map(is_measurement, filled)))):
            break
        foot[index] = True
    return foot


def _occurs_once(cells: pa.Array, index: int) -> bool:
    return int(flags(pc.equal(cells, cells[index])).sum()) == 1


def _check_lengths(sheet: Sheet, header: Header, columns: list[pa.Array], lengths: Ints) -> None:
    """A row with a cell too many or too few has its values under the wrong names."""
    width = max(place for place, name in enumerate(header.names, 1) if name)
    wrong = (lengths > 1) & (lengths < width)
    for cells in columns[len(header.names) :]:
        wrong |= (lengths >= 0) & ~_is_blank(cells)
    cut = sheet.ends_mid_line and 0 <= lengths[-1] < width
    if not (cut or wrong.any()):
        return
    index = int(np.argmax(wrong)) if wrong.any() else len(lengths) - 1
    remedy = (
        "The file seems cut short: export or copy it again."
        if lengths[index] < width and not (lengths[index + 1 :] >= 0).any()
        else "Look there for a stray or missing separator, or a decimal comma without quotes."
    )
    raise InputError(
        f"{sheet.source.path}: row {index + header.last_row + 1} has "
        f"{counted(int(lengths[index]), 'cell')}, "
        f"but the header in row {header.row} has {width}. {remedy}"
    )


def _name_columns(columns: list[pa.Array], header: Header, path: str) -> dict[str, pa.Array]:
    named: dict[str, pa.Array] = {}
    for place, cells in enumerate(columns, 1):
        name = header.names[place - 1] if place <= len(header.names) else ""
        if not name and _is_blank(cells).all():
            continue
        name = name or f"column {place}"
        if name in named:
            numbers = read_numbers(cells)
            if numbers.is_numeric and not np.isnan(numbers.values).all():
                raise InputError(
                    f"{path}: columns {header.names.index(name) + 1} and {place} are both "
                    f"named '{name}' in row {header.row}. Rename one."
                )
            name = f"{name} (column {place})"
        named[name] = cells
    return named
