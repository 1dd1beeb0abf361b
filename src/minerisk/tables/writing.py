"""Writing tables so that a spreadsheet shows them as they are."""

import codecs
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import chain, islice
from math import inf
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from minerisk.errors import InputError
from minerisk.results import Destination
from minerisk.tables.csv_text import ACTIVE_FORMULA, column_text, csv_parts

EXCEL_ROWS = 1_048_576
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_NUMBER = re.compile(r"[-+]?\d{1,11}(\.\d+)?([eE][-+]?\d\d?)?", re.ASCII)
_ROWS_AT_ONCE = 10_000

Sheets = Iterable[Callable[[Any], None]]


class TableFile:
    """A result table's place. Making one checks it, as for a `minerisk.results.Destination`.

    Parameters
    ----------
    path : path
        A .csv, .tsv or .xlsx file.
    inputs : iterable of path
        The files that the work reads, which are never replaced.
    overwrite : bool
        Also replace a file that minerisk did not write, or that has been changed since.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        inputs: Iterable[str | PathLike[str]] = (),
        overwrite: bool = False,
    ) -> None:
        self.path = Path(path).expanduser()
        self.is_workbook = _suffix(self.path) == ".xlsx"
        self._destination = Destination(
            self.path.parent, [self.path.name], inputs=inputs, overwrite=overwrite, kind="table"
        )

    def write(
        self, frame: pd.DataFrame, *, numeric: Collection[str] = (), sheets: Sheets = ()
    ) -> None:
        """Writes as `write_table` does. A failure leaves any earlier file as it was."""
        with self._destination.writing() as draft:
            write_table(frame, draft / self.path.name, numeric=numeric, sheets=sheets)

    def write_batches(self, batches: Iterable[pd.DataFrame]) -> None:
        """The same for a table that is too long to hold as text, in parts with the same columns."""
        if self.is_workbook:
            self.write(pd.concat(batches, ignore_index=True))
            return
        with self._destination.writing() as draft, (draft / self.path.name).open("wb") as file:
            file.write(codecs.BOM_UTF8)
            file.writelines(map(str.encode, csv_parts(batches, _SEPARATORS[_suffix(self.path)])))


def write_table(
    frame: pd.DataFrame,
    path: str | PathLike[str],
    *,
    for_programs: bool = False,
    numeric: Collection[str] = (),
    sheets: Sheets = (),
) -> None:
    """Write a table straight to a path. For a place that a user chose, see `TableFile`.

    Parameters
    ----------
    frame : DataFrame
    path : path
        Its extension picks CSV, TSV or xlsx.
    for_programs : bool
        Leave the byte-order mark off plain ASCII, since it trips many CSV parsers.
    numeric : collection of str
        Columns of text that hold measurements, so that a workbook has `4.50` as a number.
    sheets : iterable of callables
        Each adds a further sheet to the XlsxWriter workbook. CSV leaves them out.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     write_table(pd.DataFrame({"site": ["051"], "gas": [4.1]}), f"{folder}/sites.xlsx")
    """
    path = Path(path)
    suffix = _suffix(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if suffix == ".xlsx":
        _write_sheet(frame, path, numeric, sheets)
        return
    parts: Iterable[bytes] = map(str.encode, csv_parts([frame], _SEPARATORS[suffix]))
    # Without the byte-order mark, Excel reads UTF-8 in the local code page.
    mark = codecs.BOM_UTF8
    if for_programs and all(map(bytes.isascii, parts := list(parts))):
        mark = b""
    with path.open("wb") as file:
        file.write(mark)
        file.writelines(parts)


def write_csv(frame: pd.DataFrame | Iterable[pd.DataFrame], stream: TextIO) -> None:
    """Write CSV for a program to read, with no byte-order mark.

    Parameters
    ----------
    frame : DataFrame, or iterable of DataFrame
        The table, whole or in parts with the same columns.
    stream : text file
        Open for writing, such as `sys.stdout`.

    Examples
    --------
    >>> import sys
    >>> write_csv(pd.DataFrame({"level": ["-450m", "=1+1"], "gas": [3.5, None]}), sys.stdout)
    level,gas
    -450m,3.5
    '=1+1,
    """
    batches = [frame] if isinstance(frame, pd.DataFrame) else frame
    stream.writelines(csv_parts(batches, formula=ACTIVE_FORMULA))


@contextmanager
def new_workbook(path: Path, options: dict[str, Any]) -> Iterator[Any]:
    """An XlsxWriter workbook. A full disk is an OSError, as for any other file."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # In memory, since XlsxWriter leaves a file open when writing it fails.
    content = io.BytesIO()
    try:
        with Workbook(content, options) as book:
            yield book
    except FileCreateError as error:
        raise error.args[0] from None
    path.write_bytes(content.getvalue())


def _suffix(path: Path) -> str:
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(
            f"{path}: a table is written as .csv, .tsv or .xlsx. End its name with one."
        )
    return path.suffix.lower()


def _write_sheet(frame: pd.DataFrame, path: Path, numeric: Collection[str], sheets: Sheets) -> None:
    """One sheet, with columns wide enough to read under a bold header that stays in view."""
    if len(frame) >= EXCEL_ROWS:
        raise InputError(
            f"a sheet holds {EXCEL_ROWS - 1:,} rows, and there are {len(frame):,}. "
            "Write a .csv file."
        )
    with new_workbook(path, {"constant_memory": True, "remove_timezone": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        columns = []
        for place, (name, values) in enumerate(frame.items()):
            cells = _cells(values, name in numeric)
            top = list(islice(cells, 200))
            columns.append(chain(top, cells))
            width = max(len(str(cell).encode("gb18030")) for cell in [name, *top])
            sheet.set_column(place, place, min(max(width + 2, 9), 60))
            write_text(sheet, 0, place, str(name), bold)
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for row, row_cells in enumerate(zip(*columns, strict=True), 1):
            for place, cell in enumerate(row_cells):
                if isinstance(cell, str):
                    write_text(sheet, row, place, cell)
                elif isinstance(cell, date):
                    sheet.write_datetime(row, place, cell, day if type(cell) is date else moment)
                elif cell is not None:
                    sheet.write_number(row, place, cell)
        for add_sheet in sheets:
            add_sheet(book)


def _cells(values: pd.Series, is_measurement: bool) -> Iterator[Any]:
    """A column as numbers, dates and texts, which are made a few at a time. A gap is None."""
    kind = values.dtype.kind
    has_time = kind == "M" and (values.dropna() != values.dropna().dt.normalize()).any()
    for start in range(0, len(values), _ROWS_AT_ONCE):
        part = values.iloc[start : start + _ROWS_AT_ONCE]
        if kind == "M":
            dates = part if has_time else part.dt.date
            yield from (None if pd.isna(cell) else cell for cell in dates)
        elif kind == "f":
            cells = part.to_numpy(object, na_value=None)
            yield from (str(cell) if cell in (inf, -inf) else cell for cell in cells)
        else:
            texts = column_text(part).to_pylist()
            yield from (_number_or_text(text, is_measurement) if text else None for text in texts)


def _number_or_text(text: str, is_measurement: bool) -> float | str:
    """Labels such as face 1.10 or sample 007 would look different as numbers, so they stay text."""
    if _NUMBER.fullmatch(text) and (is_measurement or f"{float(text):.15g}" == text):
        return float(text)
    return text


def write_text(sheet: Any, row: int, place: int, text: str, *style: Any) -> None:
    """Writes a cell of an XlsxWriter sheet as text, whatever it looks like."""
    if text.startswith("<r>"):
        # XlsxWriter would copy this into the file as markup, but escapes it when it comes in parts.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:32_767], *style)
    else:
        sheet.write_string(row, place, text, *style)
