"""Opening a table's file, whose format is told from its bytes and not from its name."""

import hashlib
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import pyarrow as pa

from minerisk.errors import InputError
from minerisk.tables.cells.text import Cell, cell_text
from minerisk.tables.dataset import Source
from minerisk.tables.names import option
from minerisk.tables.reading.delimited import read_delimited
from minerisk.tables.reading.sheet import MAX_BYTES, Sheet, arrow_sheet, check_size

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Cells:
    """The rows of a file that have anything in them, all of one width."""

    source: Source
    rows: list[list[Cell]]
    """Text is stripped, an empty cell is "", and a workbook's date is a `datetime.date`."""
    row_numbers: list[int]
    """As a spreadsheet shows them, from 1."""


def read_cells(
    path: str | PathLike[str], *, sheet: str | int | None = None, encoding: str | None = None
) -> Cells:
    """A small file as it stands, for layouts that are not one header over rows of data.

    Parameters
    ----------
    path : path
    sheet : str or int, optional
        A workbook's sheet, by name or from 1.
    encoding : str, optional
        A text file's encoding.

    Examples
    --------
    >>> from importlib.resources import files
    >>> path = files("minerisk") / "samples" / "combustion_judgements.csv"
    >>> len(read_cells(path).rows)
    7
    """
    opened = open_sheet(path, sheet, encoding)
    top: list[list[Cell]] = [[*opened.names]] if opened.names else []
    rows = {
        number: [cell.strip() if isinstance(cell, str) else cell for cell in row]
        for number, row in enumerate([*top, *opened.rows(None)], 1)
        if any(cell_text(cell).strip() for cell in row)
    }
    width = max(map(len, rows.values()), default=0)
    return Cells(opened.source, [row + [""] * (width - len(row)) for row in rows.values()], [*rows])


def open_sheet(
    path: str | PathLike[str],
    sheet: str | int | None,
    encoding: str | None,
    decimal: str | None = None,
) -> Sheet:
    data = _read_bytes(Path(path).expanduser())
    md5 = hashlib.md5(data, usedforsecurity=False).hexdigest()
    if data.startswith(_WORKBOOKS):
        from minerisk.tables.reading.workbook import read_workbook

        source = Source(str(path), md5, sheet=None if sheet is None else str(sheet))
        return read_workbook(data, source, decimal)
    if sheet is not None:
        raise InputError(f"{path} is not a workbook. Leave out {option('sheet', str(sheet))}.")
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\x00" in data[:64]):
        return _read_parquet(data, Source(str(path), md5))
    return read_delimited(data, Source(str(path), md5, encoding))


def _read_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the table's file.")
    try:
        data = b"" if (size := path.stat().st_size) > MAX_BYTES else path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no file {path} (looked for {path.absolute()}).") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be opened: {error.strerror}. Close it in other programs."
        ) from None
    if size > MAX_BYTES:
        raise InputError(
            f"{path} is {size // 2**20:,} MB, and the limit is {MAX_BYTES // 2**20:,} MB. "
            "Split the table."
        )
    if not data:
        raise InputError(f"{path} is empty. Export the table again.")
    return data


def _read_parquet(data: bytes, source: Source) -> Sheet:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        check_size(source.path, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{source.path} is damaged or cut short ({error}). Save or copy it again."
        ) from None
    # pandas stores a frame's unnamed index under a name of this form.
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    return replace(arrow_sheet(source, table), names=table.column_names)
