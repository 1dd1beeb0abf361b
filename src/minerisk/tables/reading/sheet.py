"""The cells of a file before anything is known about its header, and the limits on their number."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.tables.cells.text import Cell
from minerisk.tables.dataset import Source

MAX_BYTES = 1024 * 2**20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000
TOP_ROWS = 120
"""How far down a file its header is looked for."""


@dataclass(frozen=True)
class Body:
    """Rows stored by column. An empty cell is null."""

    columns: list[pa.Array]
    lengths: Ints | None = None
    """How many cells each row has, in a text file."""


@dataclass(frozen=True)
class Sheet:
    source: Source
    rows: Callable[[int | None], list[list[Cell]]]
    """The first so many rows, or all of them, empty ones included."""
    body: Callable[[int], Body]
    """Everything after the first so many rows."""
    notices: tuple[str, ...] = ()
    names: list[str] | None = None
    """The columns' names, where the format itself holds them. Then every row is data."""
    ends_mid_line: bool = False


def arrow_sheet(source: Source, table: pa.Table, lengths: Ints | None = None) -> Sheet:
    def rows(count: int | None) -> list[list[Cell]]:
        values = zip(*(column.to_pylist() for column in table.slice(0, count)), strict=True)
        return [
            [
                "" if cell is None else cell
                for cell in row[: None if lengths is None else lengths[i]]
            ]
            for i, row in enumerate(values)
        ]

    def body(skip: int) -> Body:
        columns = [column.combine_chunks() for column in table.slice(skip)]
        return Body(columns, None if lengths is None else lengths[skip:])

    return Sheet(source, rows, body)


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
