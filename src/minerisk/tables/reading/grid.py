"""The cells of a file before anything is known about its header, and the limits on their number."""

import datetime
import math
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.tables.dataset import Source

MAX_BYTES = 1024 * 2**20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
TOP_ROWS = 120
"""How far down a file its header is looked for."""

Cell = str | float | bool | datetime.date | datetime.time | datetime.timedelta
"""An empty cell is "". Only a workbook or a Parquet file has cells that are not text."""


@dataclass(frozen=True)
class Body:
    """Rows stored by column. An empty cell is null."""

    columns: list[pa.Array]
    lengths: Ints | None = None
    """How many cells each row has, in a text file whose rows differ in that."""


@dataclass(frozen=True)
class Grid:
    source: Source
    rows: Callable[[int | None], list[list[Cell]]]
    """The first so many rows, or all of them, empty ones included."""
    body: Callable[[int], Body]
    """Everything after the first so many rows."""
    notices: tuple[str, ...] = ()
    named: bool = False
    """Whether the format itself says that the first row is the header."""
    ends_mid_line: bool = False


def check_size(path: str, rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"{path} has {count:,} {what}, and the limit is {limit:,}. Split the table."
            )


def cell_text(cell: object) -> str:
    """A cell as a spreadsheet shows it: 3 and not 3.0."""
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)


def column_of(cells: Collection[object], decimal: str | None = None) -> pa.Array:
    """Python values as one array: numbers if they all are, and otherwise text."""
    with suppress(pa.ArrowException, OverflowError):
        column = pa.array(cells, from_pandas=True)
        # Arrow would take TRUE among numbers for 1.
        numbers = column.type in (pa.float64(), pa.int64()) and bool not in set(map(type, cells))
        if numbers or column.type == pa.string():
            return column

    def text(cell: object) -> str | None:
        if isinstance(cell, float):
            # A true number must survive being read with the decimal mark of the text around it.
            return None if math.isnan(cell) else cell_text(cell).replace(".", decimal or ".")
        return None if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)

    return pa.array(list(map(text, cells)), pa.string())
