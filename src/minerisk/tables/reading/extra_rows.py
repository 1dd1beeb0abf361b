"""The rows that are not data: totals, statistics, notes, and the header again."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.arrays import Bools, Floats
from minerisk.tables.cells.dates import DATE
from minerisk.tables.cells.notation import NOT_DETECTED, NOTATION, NUMBER, OFF_SCALE, is_measurement
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.cells.text import TO_ASCII, cell_text, flags, is_gap, matches
from minerisk.tables.identifiers import is_id_name
from minerisk.tables.names import label_key, tidy

# A face's maximum, as in 2108面最大值, is a reading to be judged.
_SUBTOTAL = re.compile(r"(.*([小合总共累]计|平均值?|均值|标准差|totals?)|最[大小高低]值):?")
_STATISTIC = re.compile(
    r"((sum|mean|average|avg|median|max(imum)?|min(imum)?)(value)?|count|variance"
    r"|std(\.?d?ev)?|s\.?d|st(andar)?d\.?deviation"
    r"|(最[大小高低]|极[大小]|平均|中位)[值数]?|[求总]和|标准偏差|方差):?"
)
"""These may also be labels, so they count only at the foot."""
_NOTE = re.compile(
    r"(?i)^(```|\*|#\s|(notes?|sources?|remarks?|(prepared|checked|exported|generated)( by)?)\b"
    r"|备?注([:：\s\d意释]|$)|说明|制表|填[表报]|审核|(数据|资料)来源|(单位|日期)[:：])|。"
)
_PROSE = re.compile(r"\D[:：]|(\S+\s+){3}|，")
_MEASURES: dict[str, Callable[..., Any]] = {
    "min": np.nanmin,
    "max": np.nanmax,
    "median": np.nanmedian,
    "mean": np.nanmean,
    "sum": np.nansum,
    "population sd": np.nanstd,
    "sd": partial(np.nanstd, ddof=1),
    "variance": partial(np.nanvar, ddof=1),
}
_MOST_STATISTICS = 8
_SHORT_TABLE = 1000


def extra_rows(columns: list[pa.Array], names: list[str], filled: Bools) -> Bools:
    """Which of the `filled` rows are not data."""
    extra = _repeats_and_totals(columns, names, filled)
    extra |= _foot(columns, names, filled & ~extra)
    rows = np.flatnonzero(filled & ~extra)
    # The search reads every cell, so a long table gets it only if its foot looks different.
    blank_rows = (np.diff(rows[-_MOST_STATISTICS - 1 :]) > 1).any()
    marked = blank_rows or columns[0].take(rows[-1:]).null_count
    if 5 <= len(rows) <= (50_000 if marked else _SHORT_TABLE):
        values = np.column_stack([read_numbers(cells.take(rows)).values for cells in columns])
        ids = np.array([any(map(is_id_name, names[at : at + 1])) for at in range(len(columns))])
        first = len(rows) - _count_statistics(values, np.diff(rows) > 1, ids)
        if not any(map(_has_words, [_row(columns, row) for row in rows[first:]], values[first:])):
            extra[rows[first:]] = True
    return extra


def _has_words(cells: list[str], numbers: Floats) -> bool:
    """Such as a site's name, a date or a category, which a row of statistics does not have."""
    texts = (cell for cell, number in zip(cells, numbers, strict=True) if np.isnan(number))
    keys = (label_key(text) for text in texts if not is_gap(text) and text != "#DIV/0!")
    return any(not (_STATISTIC.fullmatch(key) or _SUBTOTAL.fullmatch(key)) for key in keys)


@np.errstate(over="ignore", invalid="ignore")
def _count_statistics(values: Floats, after_blank: Bools, ids: Bools) -> int:
    """How many rows at the foot are statistics of the rows above them, going by their numbers."""
    for count in range(min(_MOST_STATISTICS, len(values) - 4), 0, -1):
        data, foot = values[:-count], values[-count:]
        unnumbered = np.isnan(foot[:, 0]).all() and not np.isnan(data[:, 0]).any()
        apart = after_blank[-count] or unnumbered
        if not apart and (count < 3 or len(values) > _SHORT_TABLE):
            continue
        varied = np.fmax.reduce(data) > np.fmin.reduce(data)
        above, cells = data[:, varied], foot[:, None, varied]
        statistics = {kind: measure(above, axis=0) for kind, measure in _MEASURES.items()}
        exact = np.array(list(statistics.values()))
        near = np.abs(cells - exact) <= np.minimum(statistics["sd"], np.abs(exact)) / 40
        # A row with a number of its own is a site's, whatever its readings.
        numbered = (ids[varied] & ~np.isnan(cells) & ~near).any(axis=2)
        agreeing = np.where(numbered, 0, near.sum(axis=2))
        needed = np.maximum(2, 0.75 * (~np.isnan(cells[:, 0])).sum(axis=1))
        kinds = {list(_MEASURES)[best] for best in agreeing.argmax(axis=1)}
        # Sites can equal these statistics, as the worst of the day or an experiment's centre does.
        computed = kinds - {"min", "max", "median"}
        enough = len(kinds) >= 3 or (apart and (len(kinds) == 2 or "sum" in kinds))
        if computed and enough and (agreeing.max(axis=1) >= needed).all():
            return count
    return 0


def _row(columns: list[pa.Array], index: int) -> list[str]:
    cells = (column[index].as_py() for column in columns)
    return ["" if cell is None else tidy(cell_text(cell)) for cell in cells]


def _repeats_and_totals(columns: list[pa.Array], names: list[str], keep: Bools) -> Bools:
    """Rows amid the data that are not data: the header of a further page, or a subtotal."""
    extra = np.zeros(len(keep), bool)
    first = next(place for place, name in enumerate(names) if name)
    is_short = len(keep) <= _SHORT_TABLE
    # In a table kept by hand, the label may stand beside an empty row number.
    for cells, name in zip(
        columns[first:], names[first : first + (2 if is_short else 1)], strict=False
    ):
        if not pa.types.is_string(cells.type):
            continue
        suspects = flags(pc.equal(cells, name)) | flags(pc.ends_with(cells, "otal"))
        # A pattern is slow on a long column, where only the cells outside ASCII are searched.
        searched = keep if is_short else flags(pc.invert(pc.string_is_ascii(cells)))
        unusual = np.flatnonzero(searched)
        suspects[unusual] |= matches(cells.take(unusual), "(?i)[计均值差]|total")
        # A word that heads a good share of the rows is a label.
        if suspects.sum() <= min(len(keep) / 2, 5000):
            for index in np.flatnonzero(suspects).tolist():
                row = _row(columns, index)
                label, *rest = [cell for cell in row if not is_gap(cell)] or [""]
                is_total = _SUBTOTAL.fullmatch(label_key(label)) and all(map(is_measurement, rest))
                extra[index] |= row[: len(names)] == names or bool(is_total)
    return extra


def _foot(columns: list[pa.Array], names: list[str], keep: Bools) -> Bools:
    """The statistics and notes below the data. A row that may be an unmeasured site's is data."""
    foot, rows = np.zeros(len(keep), bool), np.flatnonzero(keep)
    seen = []
    for index, above in zip(rows[:0:-1][:30], rows[-2::-1], strict=False):
        row = _row(columns, index)
        if not (filled := [cell for cell in row if cell]):
            break
        label, place = filled[0], row.index(filled[0])
        usual = _row(columns, rows[0])[place]
        if _STATISTIC.fullmatch(label_key(label)) and _occurs_once(columns[place], index):
            is_extra = True
        elif 2 * len(filled) > len(columns) or any(map(_is_reading, filled)):
            break
        elif re.match(DATE, label) and not re.match(DATE, usual):
            is_extra = True
        elif _NOTE.search(label) or _PROSE.search(label):
            # Prose may be a site's name, unless it stands among measurements or under a blank row.
            among_numbers = is_measurement(usual) and not any(
                map(is_id_name, names[place : place + 1])
            )
            is_extra = bool(_NOTE.search(label)) or among_numbers
        else:
            break
        seen.append(index)
        foot[index] = is_extra
        if index - above > 1:
            foot[seen] = True
    return foot


def _is_reading(cell: str) -> bool:
    """Also a grade, a range, a word such as 超限, and a number with a remark, as in 0.7(湿)."""
    patterns = (NOTATION, OFF_SCALE, NOT_DETECTED, rf"{NUMBER} ?\(", r"\w{0,4}超[限标]\w?$")
    return is_measurement(cell) or any(re.match(p, cell.translate(TO_ASCII)) for p in patterns)


def _occurs_once(cells: pa.Array, index: int) -> bool:
    return int(flags(pc.equal(cells, cells[index])).sum()) == 1
