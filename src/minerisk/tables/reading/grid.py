"""The cells of a file before anything is known about its header, and the limits on their number."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.tables.cells.text import cell_text as cell_text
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
