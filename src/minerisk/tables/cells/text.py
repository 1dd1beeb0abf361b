"""Cells as text in Arrow arrays, and the texts that stand for a gap."""

import datetime
import math
from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.arrays import Bools, Floats, Ints

Cell = str | float | bool | datetime.date | datetime.time | datetime.timedelta
"""An empty cell is "". Only a workbook or a Parquet file has cells that are not text."""

# "None" and 无 are left out on purpose: each is the usual name of the safest class.
GAPS = frozenset(
    {"", "-", "--", "---", "–", "—", "——", "―", "/", "\\", "?", ".", "...", "…", "……"}
    | {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "\\n", "missing"}
    | {"不详", "未知", "未测", "缺", "缺失", "缺测", "无数据", "空"}
)

# Not NFKC, which would turn 10³ into 103.
TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−\u00a0\u2009\u202f\u3000’", "-    '", "\u200b\u200e\u200f\ufeff"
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


def arrow_column(values: pd.Series) -> pa.Array:
    """Any pandas column in the form that the cell readers take."""
    if values.dtype == "str" or values.dtype.kind in "fiuM":
        with suppress(pa.ArrowException, TypeError):
            cells = pa.array(values, from_pandas=True)
            return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return column_of(values.to_numpy(object))


def as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type):
        values = floats(cells)
        if np.all(np.isnan(values) | ((values == np.rint(values)) & (np.abs(values) < 2**53))):
            # Arrow would write a twelve-digit id with an exponent.
            return pa.array(values, from_pandas=True).cast(pa.int64()).cast(pa.string())
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:
        return pa.array([None if v is None else str(v) for v in cells.to_pylist()], pa.string())


def is_gap(text: str) -> bool:
    return text.translate(TO_ASCII).strip().lower() in GAPS


def matches(cells: pa.Array, pattern: str) -> Bools:
    return flags(pc.match_substring_regex(cells, pattern))


def flags(mask: pa.Array) -> Bools:
    return mask.fill_null(False).to_numpy(zero_copy_only=False)


def distinct(cells: pa.Array) -> tuple[pa.Array, Ints]:
    """The different texts in a column, and which of them each cell holds. Null counts as ""."""
    coded = cells.dictionary_encode(null_encoding="encode")
    return coded.dictionary.fill_null(""), coded.indices.to_numpy()


def in_ascii(texts: pa.Array) -> pa.Array:
    """Trimmed, with full-width digits and typographic signs in their plain forms."""
    wide = pc.invert(pc.string_is_ascii(texts))
    if pc.any(wide).as_py():
        plain = [text.translate(TO_ASCII) for text in texts.filter(wide).to_pylist()]
        texts = pc.replace_with_mask(texts, wide, pa.array(plain, pa.string()))
    return pc.utf8_trim(texts, " \t\r\n\x00")


def gaps_among(texts: pa.Array) -> Bools:
    return flags(pc.is_in(pc.ascii_lower(texts), pa.array(sorted(GAPS))))


def floats(numbers: pa.Array) -> Floats:
    return numbers.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)
