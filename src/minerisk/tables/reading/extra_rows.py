"""The rows that are not data: totals, statistics, notes, and the header again."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.arrays import Bools, Floats
from minerisk.tables.cells.notation import is_measurement
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.cells.text import cell_text, flags
from minerisk.tables.names import label_key, tidy

_SUBTOTALS = ("小计", "合计", "总计", "Subtotal", "Total", "TOTAL", "total")
_SUMMARY = re.compile(
    r"((grand|sub)?totals?|sum|mean|average|avg|median|max(imum)?|min(imum)?|count"
    r"|std(ev)?|s\.?d|standarddeviation|[合总小]计|平均值?|均值|最[大小]值|标准差):?"
)
_NOTE = re.compile(
    r"^(```|\*|#\s|notes?\b|source\b|备?注|说明)|\D[:：]|(\S+\s+){3}|[，。]", re.IGNORECASE
)
_MOST_STATISTICS = 8
_SHORT_TABLE = 1000


def extra_rows(columns: list[pa.Array], names: list[str], filled: Bools) -> Bools:
    """Which of the `filled` rows are not data."""
    extra = _repeats_and_totals(columns, names, filled)
    extra |= _foot(columns, filled & ~extra)
    rows = np.flatnonzero(filled & ~extra)
    # The search reads every cell, so a long table gets it only if its foot looks different.
    blank_rows = (np.diff(rows[-_MOST_STATISTICS - 1 :]) > 1).any()
    marked = blank_rows or columns[0].take(rows[-1:]).null_count
    if 5 <= len(rows) <= (50_000 if marked else _SHORT_TABLE):
        values = np.column_stack([read_numbers(cells.take(rows)).values for cells in columns])
        extra[rows[len(rows) - _count_statistics(values, np.diff(rows) > 1) :]] = True
    return extra


@np.errstate(over="ignore", invalid="ignore")
def _count_statistics(values: Floats, after_blank: Bools) -> int:
    """How many rows at the foot are unlabelled statistics of the rows above them."""
    for count in range(min(_MOST_STATISTICS, len(values) - 4), 0, -1):
        data, foot = values[:-count], values[-count:]
        # A true row can equal a statistic, as the centre point of an experiment does. So the rows
        # must also stand apart, or lack the number that all others have, or be of three kinds.
        unnumbered = np.isnan(foot[:, 0]).all() and not np.isnan(data[:, 0]).any()
        apart = after_blank[-count] or unnumbered
        if not apart and (count < 3 or len(values) > _SHORT_TABLE):
            continue
        varied = np.fmax.reduce(data) > np.fmin.reduce(data)
        above, cells = data[:, varied], foot[:, None, varied]
        spread = np.nanstd(above, axis=0, ddof=1)
        measures = (np.nanmin, np.nanmax, np.nanmean, np.nanmedian, np.nansum, np.nanstd)
        exact = np.array([*(measure(above, axis=0) for measure in measures), spread, spread**2])
        agreeing = (np.abs(cells - exact) <= np.minimum(spread, np.abs(exact)) / 40).sum(axis=2)
        needed = np.maximum(2, 0.75 * (~np.isnan(cells[:, 0])).sum(axis=1))
        kinds = len(set(agreeing.argmax(axis=1)))
        if (apart or kinds > 2) and (agreeing.max(axis=1) >= needed).all():
            return count
    return 0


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
        note = _NOTE.search(filled[0]) and 2 * len(filled) <= len(columns)
        if not (summary or (note and not any(map(is_measurement, filled)))):
            break
        foot[index] = True
    return foot


def _occurs_once(cells: pa.Array, index: int) -> bool:
    return int(flags(pc.equal(cells, cells[index])).sum()) == 1
