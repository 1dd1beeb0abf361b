"""One column of a frame as measurements, times or groups. A cell that is none is refused."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from minerisk.arrays import Floats, Ints
from minerisk.errors import InputError
from minerisk.prose import counted, listed
from minerisk.tables.cells.dates import looks_like_dates, read_dates, serial_dates
from minerisk.tables.cells.labels import code_labels, read_labels
from minerisk.tables.cells.numbers import is_number_type, read_numbers
from minerisk.tables.cells.readings import Readings
from minerisk.tables.cells.text import arrow_column, cell_text


def to_readings(
    values: pd.Series, row_numbers: Ints | None = None, order: Sequence[str] | None = None
) -> Readings:
    """Any column as measurements. A cell that is no finite number, range or bound is refused.

    With an `order`, its words count from 1, and any other word is a gap, listed in `unreadable`.

    Parameters
    ----------
    values : Series
    row_numbers : array, optional
        What messages call the rows.
    order : sequence of str, optional
        The column's words, from the least.

    Examples
    --------
    >>> to_readings(pd.Series(["3.2", "4~5"])).values.tolist()
    [3.2, 4.5]
    """
    if order:
        codes, unseen = code_labels(arrow_column(values), order)
        ranks = np.where(codes < 0, np.nan, codes + 1)
        return Readings(ranks, ranks, ranks, np.flatnonzero(unseen))
    if (floats := _plain_numbers(values)) is not None and not np.isinf(floats).any():
        return Readings(floats, floats, floats)
    numbers = read_numbers(arrow_column(values), name=str(values.name))
    if numbers.unreadable.size:
        fault = "is not a finite number in the column's unit"
        raise _refusal(values, numbers.unreadable, row_numbers, fault, "Correct it.")
    if numbers.ambiguous is not None and "," in str(values.iloc[numbers.ambiguous]):
        wrong, fault = np.array([numbers.ambiguous]), "could have decimals or thousands"
        raise _refusal(values, wrong, row_numbers, fault, "Write it without a comma.")
    return numbers


def _plain_numbers(values: pd.Series) -> Floats | None:
    """The values of a column that needs no reading. One that holds only None is all gaps."""
    if values.dtype in (np.float64, np.int64):
        return values.to_numpy().astype(float, copy=False)
    if values.dtype == object and pd.isna(values.to_numpy()).all():
        return np.full(len(values), np.nan)
    return None


def to_times(values: pd.Series, row_numbers: Ints | None = None, *, dated: bool = False) -> Floats:
    """Dates as seconds, and numbers as they are, unless the model knows `dated` times."""
    cells = arrow_column(values)
    remedy = "Write each time like 2024-01-31 08:30, or as a number."
    if is_number_type(cells) or not looks_like_dates(cells):
        numbers = read_numbers(cells)
        times = numbers.values
        if dated:
            days = serial_dates("date", numbers)
            times = times * np.nan if days is None else _seconds(days)
            remedy = "The model was trained on dates, so write each like 2024-01-31 08:30."
    else:
        dates = read_dates(cells)
        if dates.ambiguous:
            raise _refusal(
                values, np.array([0]), row_numbers, "could have the day or the month first", remedy
            )
        times = _seconds(dates.values)
    if (unknown := np.flatnonzero(np.isnan(times))).size:
        raise _refusal(values, unknown, row_numbers, "is not a time", remedy)
    return times


def _seconds(dates: np.ndarray) -> Floats:
    return (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def to_groups(values: pd.Series, row_numbers: Ints | None = None) -> Ints:
    """A code for each row's mine or face, in order of first appearance."""
    codes = read_labels(arrow_column(values)).dictionary_encode().indices.fill_null(-1).to_numpy()
    if (unknown := np.flatnonzero(codes < 0)).size:
        raise _refusal(
            values, unknown, row_numbers, "names no group", "Fill in the group of every row."
        )
    return codes.astype(np.intp)


def _refusal(
    values: pd.Series, wrong: Ints, row_numbers: Ints | None, fault: str, remedy: str
) -> InputError:
    rows = wrong + 1 if row_numbers is None else row_numbers[wrong]
    cell = values.iloc[wrong[0]]
    shown = "an empty cell" if pd.isna(cell) is True else repr(cell_text(cell)[:40])
    others = (
        f" Likewise {counted(len(rows) - 1, 'more row')}: {listed(rows[1:])}."
        if len(rows) > 1
        else ""
    )
    return InputError(f"Row {rows[0]}, column '{values.name}': {shown} {fault}.{others} {remedy}")
