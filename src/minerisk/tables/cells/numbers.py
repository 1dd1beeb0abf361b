"""Reading a column of cells as numbers, with its gaps and its decimal mark."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.arrays import Bools, Floats, Ints
from minerisk.tables.cells.text import (
    TO_ASCII,
    distinct,
    flags,
    floats,
    gaps_among,
    in_ascii,
    matches,
)
from minerisk.tables.cells.text import as_text as as_text
from minerisk.tables.cells.text import is_gap as is_gap

_SPELLINGS = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?$"
    for mark, other in (".,", ",.")
}
_UNIT = (
    r"%|‰|°c?|℃|[kcm]?m[23²³]?|[kmg]?pa|k?g|t|m?l|s|min|h|d|days?|ppm|[km]?j|bar"
    r"|米|毫米|厘米|吨|天|度"
)
UNITS = rf"({_UNIT})([/·*].{{1,16}})?"
MEASUREMENT = (
    rf"(?i)^([<>≤≥≈~±约(]=?|ca\.?|approx\.?|about)? ?[-+]?[.,]?\d[\d.,]*"
    rf"( ?[~±] ?[\d.]+|[x×*]10.{{1,4}})? ?({UNITS}|[-)]|左右)?$"
)
"""A number, or an attempt at one: `7..81`, `4~5`, `47m`, `>0.3`."""


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    values: Floats
    unreadable: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    """The cells that hold something other than a finite number or a gap. Their value is NaN."""
    is_numeric: bool = True
    """Whether most of the filled cells are numbers or attempts at one."""
    mark: str | None = None
    """The decimal mark, if a cell proves it."""
    grouped: bool = False
    """Whether a cell proves that the other mark separates thousands."""
    ambiguous: int | None = None
    """A cell such as 1,234 whose value hangs on a decimal mark that nothing proves."""


def read_numbers(cells: pa.Array, decimal: str | None = None) -> Numbers:
    """With no `decimal`, the column's own cells decide, and a point is assumed if they cannot."""
    if is_number_type(cells):
        exact = cells.cast(pa.string()) if pa.types.is_float32(cells.type) else cells
        return _finite(floats(exact.cast(pa.float64(), safe=False)))
    cells = as_text(cells)
    if decimal != "," and (plain := _read_plain(cells)) is not None:
        return plain
    return _read_spelled(cells, decimal)


def is_number_type(cells: pa.Array) -> bool:
    kind = cells.type
    return bool(
        pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)
    )


def is_measurement(text: str) -> bool:
    return (
        re.match(
            MEASUREMENT,
            re.sub(
                r"(?<=\d)[eE][-+]?\d+$|(?<=\d)[ '](?=\d{3})", "", text.translate(TO_ASCII).strip()
            ),
        )
        is not None
    )


def _read_plain(cells: pa.Array) -> Numbers | None:
    """The quick way, for a column with nothing but plain numbers and empty cells."""
    try:
        # A cast that fails still visits every cell, slowly, so try a sample first.
        sample = cells[:: max(1, len(cells) // 500)]
        sample.cast(pa.float64())
        values = floats(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    pointed = matches(sample, r"\.")
    grouped = matches(sample, r"^[-+]?[1-9]\d{0,2}\.\d{3}$")
    if (pointed & ~grouped).any():
        return _finite(values, mark=".")
    return None if pointed.any() or (values > np.floor(values)).any() else _finite(values)


def _read_spelled(cells: pa.Array, decimal: str | None) -> Numbers:
    texts, codes = distinct(cells)
    texts, counts = in_ascii(texts), np.bincount(codes, minlength=len(texts))
    point, comma = (matches(texts, _SPELLINGS[mark]) for mark in ".,")
    votes = {".": counts[point & ~comma].sum(), ",": counts[comma & ~point].sum()}
    proven = max(votes, key=votes.__getitem__) if any(votes.values()) else None
    mark = decimal or proven or "."
    other = "," if mark == "." else "."
    readable = point if mark == "." else comma
    has_other = flags(pc.match_substring(texts, other))
    grouped = bool((readable & has_other & ~(point & comma)).any())
    if decimal is None and proven and not grouped and counts[readable & has_other].size:
        # Among values such as 1.25, a lone 1,234 is more likely a slip than a thousand.
        sure = _values(texts, readable & ~has_other, mark)
        if np.nanmax(np.abs(sure)) < 100:
            readable = readable & ~has_other
    values = _values(texts, readable, mark)
    gaps = gaps_among(texts)
    bad = ~gaps & ~np.isfinite(values)
    attempts = readable.copy()
    attempts[bad] = matches(texts.filter(pa.array(bad)), MEASUREMENT)
    words = ~gaps & ~attempts
    unsure = point & comma & matches(texts, "[.,]") & (decimal is None and proven is None)
    return Numbers(
        np.where(bad, np.nan, values)[codes],
        np.flatnonzero(bad[codes]),
        # Many different numbers are measurements even when most cells say "not detected".
        is_numeric=bool(
            counts[attempts].sum() >= counts[words].sum() or attempts.sum() >= 4 * words.sum()
        ),
        mark=proven,
        grouped=grouped,
        ambiguous=int(np.argmax(unsure[codes])) if unsure.any() else None,
    )


def _values(texts: pa.Array, readable: Bools, mark: str) -> Floats:
    plain = texts.filter(pa.array(readable))
    for separator in " '" + ("," if mark == "." else "."):
        plain = pc.replace_substring(plain, separator, "")
    values = np.full(len(texts), np.nan)
    values[readable] = floats(pc.replace_substring(plain, ",", ".").cast(pa.float64()))
    return values


def _finite(values: Floats, mark: str | None = None) -> Numbers:
    infinite = np.flatnonzero(np.isinf(values))
    if infinite.size:
        values = np.where(np.isinf(values), np.nan, values)
    return Numbers(values, infinite, mark=mark)
