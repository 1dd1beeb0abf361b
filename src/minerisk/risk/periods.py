"""Which site and which period each row of a table belongs to."""

from pathlib import Path

import numpy as np
import pandas as pd

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.prose import listed
from minerisk.tables import Table, row_ids
from minerisk.tables.cells.text import as_text
from minerisk.tables.inputs import to_times

# Months, days and weeks start again after these numbers.
_CYCLES = (12, 31, 53)
_REMEDY = "Write each period as a date, such as 2025-10, or set data.time=row for the file's order."


def site_names(table: Table, column: str | None) -> pd.Series:
    """Each row's site. A table with no column for it is one site's log."""
    if column is None:
        return pd.Series(Path(table.source.path).stem, table.frame.index)
    names = as_text(table.raw[column]).to_pandas().str.strip().fillna("")
    if (blank := (names == "").to_numpy()).any():
        raise InputError(
            f"{table.source.path}, row {listed(table.row_numbers[blank])}: '{column}' is blank. A "
            "trend needs the site's name on each of its rows."
        )
    # A name that is typed in several ways is one site, as the table's labels already have it.
    return table.frame[column].fillna(names) if table.frame[column].dtype == "str" else names


def periods(table: Table, column: str, sites: pd.Series) -> tuple[Floats, list[str]]:
    """Each row's time, and its period as it was typed. In file order, a site's rows count up."""
    if column == "row":
        turns = sites.groupby(sites).cumcount() + 1
        return turns.to_numpy(float), turns.astype("str").tolist()
    times = to_times(table.frame[column], table.row_numbers)
    if table.frame[column].dtype == np.float64:
        _require_true_order(times, sites, f"{table.source.path}: the periods in '{column}'")
    return times, list(row_ids(table, column) or ())


def _require_true_order(times: Floats, sites: pd.Series, place: str) -> None:
    """Numbers that sort out of their order in time would pass an old reading off as the latest."""
    if ((times > 1900) & (times < 2200)).all() and (times % 1).any():
        raise InputError(
            f"{place} look like year.month, but as numbers 2025.10 is 2025.1, and comes before "
            f"2025.9. {_REMEDY}"
        )
    cycle = next((length for length in _CYCLES if times.max() <= length), np.inf)
    steps = pd.Series(times).groupby(sites).diff().abs()
    if (steps >= cycle - 3).any():
        raise InputError(
            f"{place} seem to start again, as months do after 12, so their order is in doubt. "
            f"{_REMEDY}"
        )
