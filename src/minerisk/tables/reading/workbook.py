"""Excel and OpenDocument workbooks: choosing the sheet, and reading it as it looks."""

import io
import zipfile
import zlib
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.prose import quoted
from minerisk.tables.cells.text import Cell, column_of
from minerisk.tables.dataset import Source
from minerisk.tables.names import label_key, option
from minerisk.tables.reading.markup import show_as_excel_does
from minerisk.tables.reading.sheet import (
    MAX_BYTES,
    MAX_CELLS,
    TOP_ROWS,
    Body,
    Sheet,
    check_size,
)


def read_workbook(data: bytes, source: Source, decimal: str | None) -> Sheet:
    path, notices = source.path, []
    try:
        archive = _unzip(data, path) if data.startswith(b"PK") else None
        merges = archive is None or _may_have_merges(archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, others = _choose_sheet(book, source, merges)
        cells: list[list[Any]] = sheet.to_python(
            skip_empty_area=False, preserve_errors=True, empty_as_none=True
        )
        if archive and "xl/workbook.xml" in archive.namelist():
            notices = show_as_excel_does(cells, archive, sheet.name)
            check_size(path, len(cells), max(map(len, cells), default=0))
    except PasswordError:
        raise InputError(f"{path} has a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, OSError, ParseError, zlib.error) as error:
        if "limit exceeded" in str(error):
            raise InputError(
                f"{path} has a sheet that spans over {MAX_CELLS:,} cells. Clear any stray cell "
                "far from the table (Ctrl+End finds it), or split the table."
            ) from None
        raise InputError(
            f"{path} is damaged, cut short or not a workbook ({error}). Save or copy it again."
        ) from None
    if merges:
        _fill_merged(cells, sheet)

    def rows(count: int | None) -> list[list[Cell]]:
        return [["" if cell is None else _plain(cell) for cell in row] for row in cells[:count]]

    def body(skip: int) -> Body:
        return Body([column_of(column, decimal) for column in zip_longest(*cells[skip:])])

    if others:
        notices.insert(0, Notice("reading.sheet", sheet=sheet.name, others=others))
    return Sheet(replace(source, sheet=sheet.name, encoding=None), rows, body, tuple(notices))


def visible_sheets(path: str) -> list[str]:
    with Path(path).expanduser().open("rb") as file:
        return _visible(CalamineWorkbook.from_filelike(file))


def _visible(book: CalamineWorkbook) -> list[str]:
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    return [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]


def _unzip(data: bytes, path: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if (size := sum(member.file_size for member in archive.infolist())) > MAX_BYTES:
        raise InputError(
            f"{path} unpacks to {size // 2**20:,} MB, and the limit is "
            f"{MAX_BYTES // 2**20:,} MB. Save the one sheet as CSV."
        )
    return archive


def _may_have_merges(archive: zipfile.ZipFile) -> bool:
    """Listing merged cells parses a sheet twice, and a search of its bytes is far quicker."""
    sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
    return any(name.endswith(".bin") or b"mergeCell" in archive.read(name) for name in sheets)


def _choose_sheet(
    book: CalamineWorkbook, source: Source, merges: bool
) -> tuple[CalamineSheet, list[str]]:
    """The sheet that was asked for, or the first with a table; and the others that may have one."""

    def load(name: str) -> CalamineSheet:
        sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
        check_size(source.path, *(sheet.end or (0, 0)))
        return sheet

    if source.sheet is not None:
        return load(_sheet_name(source.sheet, book.sheet_names, source.path)), []
    names = _visible(book)
    filled: list[CalamineSheet] = []
    for position, name in enumerate(names):
        sheet = load(name)
        if _holds_numbers(sheet):
            return sheet, [other.name for other in filled] + names[position + 1 :]
        if sheet.height:
            filled.append(sheet)
    if not filled:
        raise InputError(f"{source.path} has no visible sheet with anything in it.")
    largest = max(filled, key=lambda sheet: sheet.height * sheet.width)
    return largest, [sheet.name for sheet in filled if sheet is not largest]


def _sheet_name(wanted: str, names: list[str], path: str) -> str:
    if found := [name for name in names if label_key(name) == label_key(wanted)]:
        return wanted if wanted in found else found[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(
        f"{path} has no sheet '{wanted}'. Set {option('sheet', 'NAME')} to one of {quoted(names)}."
    )


def _holds_numbers(sheet: CalamineSheet) -> bool:
    """Whether this is a table of measurements, and not a cover or a page of notes."""
    top = sheet.to_python(nrows=TOP_ROWS)
    counts = [sum(isinstance(cell, int | float) for cell in row) for row in top]
    return sheet.width > 1 and (max(counts) > 1 or sum(counts) > max(2, len(top) / 2))


def _fill_merged(cells: list[list[Any]], sheet: CalamineSheet) -> None:
    """A cell merged down a column, such as a mine's name, belongs to each row that it spans."""
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in cells[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = cells[top][left]


def _plain(cell: Any) -> Cell:
    return str(cell) if isinstance(cell, CellError) else cell
