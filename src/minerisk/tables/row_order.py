"""With `data.time=row` the rows are taken as they come, unless their dates or times object."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from minerisk.errors import InputError
from minerisk.tables.cells.dates import looks_like_dates, read_dates, serial_dates
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.cells.text import arrow_column, as_text
from minerisk.tables.series import runs_backwards

_WITH_CLOCK = r"(^|[ 日])\d\d?(:\d\d|时)"


def require_oldest_first(frame: pd.DataFrame) -> None:
    columns = [column for _, column in frame.items()]
    if isinstance(frame.index, pd.DatetimeIndex):
        columns.append(frame.index.to_series(name=frame.index.name or "index"))
    if (column := _backward_column(columns)) is not None:
        raise InputError(
            f"Column '{column.name}' shows that the newest rows come first, so with data.time=row "
            "the future would pass for the past. Sort the rows oldest first, or train with "
            f"data.time={column.name}."
        )


def _backward_column(columns: list[pd.Series]) -> pd.Series | None:
    has_rising_dates = False
    for column in columns:
        if (dates := _dates(column)) is not None:
            dates = dates[~np.isnat(dates)]
            has_rising_dates |= bool((dates[1:] > dates[:-1]).any())
            # Some exports put the newest day first, and its hours in order.
            if runs_backwards(dates) or runs_backwards(dates.astype("datetime64[D]")):
                return column
    return None if has_rising_dates else next(filter(_clock_runs_backwards, columns), None)


def _clock_runs_backwards(column: pd.Series) -> bool:
    """For times that lack a year or a whole date."""
    if column.dtype.kind != "O" or not looks_like_dates(cells := arrow_column(column), _WITH_CLOCK):
        return False
    # With every number in two digits or more, they sort as text.
    padded = pc.replace_substring_regex(as_text(cells).drop_null(), r"\b(\d)\b", r"0\1")
    # Two rows may just lie on either side of midnight.
    return len(padded.unique()) > 2 and runs_backwards(padded.to_numpy(zero_copy_only=False))


def _dates(column: pd.Series) -> np.ndarray | None:
    cells = arrow_column(column)
    if column.dtype.kind in "fiu":
        return serial_dates(str(column.name), read_numbers(cells))
    return read_dates(cells).values if looks_like_dates(cells) else None
