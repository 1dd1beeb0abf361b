"""Reading a column of cells as dates and times."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minerisk.arrays import Ints
from minerisk.tables.cells.readings import Readings
from minerisk.tables.cells.text import as_text, distinct, gaps_among, in_ascii, matches

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = r"(19|20)\d\d([-/.]\d\d?[-/.]\d\d?|年 ?\d\d?月|[-/](0\d|1[0-2])$)"
_YEAR_LAST = r"\d\d?([-/.]\d\d?[-/.](19|20)|/\d\d?/)\d\d"
_NAMED = rf"(\d\d?[- ]{_MONTH}[- ,]+|{_MONTH} \d\d?,? )\d\d"
DATE = rf"(?i)^({_YEAR_FIRST}|{_YEAR_LAST}\b|{_NAMED})"
_END_OF_DAY = r"[ T]+24:0+(:0+)?$"
CLOCK = r"^\d\d?:\d\d(:\d\d)?"


@dataclass(frozen=True)
class Dates:
    values: NDArray[np.datetime64]
    unreadable: Ints
    ambiguous: bool = False
    """Whether the cells read as well with the month first as with the day first."""


def looks_like_dates(cells: pa.Array, pattern: str = DATE) -> bool:
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return True
    sample = cells.drop_null()
    texts = in_ascii(as_text(sample[:: max(1, len(sample) // 200)]))
    return bool(2 * matches(texts, pattern).sum() > (~gaps_among(texts)).sum())


def read_dates(cells: pa.Array) -> Dates:
    """Times with an offset move to UTC, so that they sort rightly when the clocks change."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return Dates(_moments(cells), np.empty(0, np.intp))
    cells = as_text(cells)
    try:
        _moments(cells[:200])
        return Dates(_moments(cells), np.empty(0, np.intp))
    except pa.ArrowInvalid:
        return _read_spelled(cells)


def month_dates(name: str, cells: pa.Array) -> pa.Array:
    """Under a name such as month, 2026.10 is October, which as a number comes before 2026.9."""
    if pa.types.is_floating(cells.type) or not re.search(r"(?i)month|月份|年月", name):
        return cells
    pattern = r"^((?:19|20)\d\d)[-./](0?[1-9]|1[0-2])$"
    return pc.replace_substring_regex(as_text(cells), pattern, r"\1/\2/1")


def serial_dates(name: str, numbers: Readings) -> NDArray[np.datetime64] | None:
    """The dates in a column that is named for them but holds 20240131, or Excel's count of days."""
    if not re.search(r"(?i)(?<![a-z])date|日期", name) or numbers.unreadable.size:
        return None
    values = pd.Series(numbers.values)
    if values.min() > 20_000 and values.max() < 80_000:
        moments = pd.to_datetime(values, unit="D", origin="1899-12-30").dt.round("s")
    else:
        moments = pd.to_datetime(
            as_text(pa.array(values)).to_pandas(), format="%Y%m%d", errors="coerce"
        )
    return moments.dt.as_unit("us").to_numpy() if moments.count() == values.count() > 0 else None


def _read_spelled(cells: pa.Array) -> Dates:
    texts, codes = distinct(cells)
    texts = in_ascii(texts)
    gaps, dated = gaps_among(texts), matches(texts, DATE)
    for pattern, plain in (
        (r"^(\d{4}) ?[/.年] ?(\d\d?) ?[/.月] ?(\d\d?)[日号]? ?", r"\1-\2-\3 "),
        (r"^(\d{4}) ?[/年] ?(\d\d?)月?$", r"\1-\2-1"),
        (r"(\d)时(\d\d?)分?(\d\d?)?秒?", r"\1:\2:0\3"),
        (r":0(\d\d)$", r":\1"),
    ):
        texts = pc.replace_substring_regex(texts, pattern, plain)
    readings = [
        _parse(
            pc.replace_substring_regex(
                _with_century(texts), r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", order
            ),
            dated,
        )
        for order in (
            (r"\3-\2-\1", r"\3-\1-\2") if matches(texts, f"^{_YEAR_LAST}").any() else (r"\0",)
        )
    ]
    failures = [np.isnat(reading).sum() for reading in readings]
    best = readings[int(np.argmin(failures))]
    tied = len(readings) == 2 and failures[0] == failures[1]
    # Wherever dates are written with dots, the day comes first.
    dotted = matches(texts, r"^\d\d?\.")[dated].all()
    return Dates(
        best[codes],
        np.flatnonzero((np.isnat(best) & ~gaps)[codes]),
        ambiguous=bool(
            tied and not dotted and not np.array_equal(readings[0], readings[1], equal_nan=True)
        ),
    )


def _with_century(texts: pa.Array) -> pa.Array:
    """RE2 reads a single digit after the backslash, so this puts 20 between the two groups."""
    return pc.replace_substring_regex(texts, r"^(\d\d?/\d\d?/)(\d\d)\b", r"\120\2")


def _parse(texts: pa.Array, dated: NDArray[np.bool_]) -> NDArray[np.datetime64]:
    texts = pc.utf8_trim_whitespace(texts)
    # A logger's 24:00 is the next midnight.
    next_day = pd.to_timedelta(matches(texts, _END_OF_DAY).astype(int), unit="D")
    series = pc.replace_substring_regex(texts, _END_OF_DAY, " 00:00").to_pandas().where(dated)
    moments = pd.to_datetime(series, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    # Month names and AM/PM need the slow parser, which must not be left to swap day and month.
    wordy = moments.isna() & dated & matches(texts, r"(?i)[a-su-y]")
    if wordy.any():
        moments[wordy] = pd.to_datetime(series[wordy], format="mixed", errors="coerce", utc=True)
    return (moments.dt.tz_localize(None) + next_day).dt.as_unit("us").to_numpy()


def _moments(cells: pa.Array) -> NDArray[np.datetime64]:
    return cells.cast(pa.timestamp("us"), safe=False).to_numpy(zero_copy_only=False)
