"""Reading a column of cells as labels, where one label may be spelt in several ways."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.arrays import Bools, Ints
from minerisk.tables.cells.notation import NOTATION, roman_value
from minerisk.tables.cells.text import (
    as_text,
    cell_text,
    distinct,
    flags,
    gaps_among,
    in_ascii,
    is_gap,
)
from minerisk.tables.names import label_key, tidy

_MOST_LABELS = 20_000
"""Past this many different texts, a column holds ids or remarks, whose spellings are left alone."""


def read_labels(cells: pa.Array) -> pa.Array:
    """Text in which a gap is null, and each label has its commonest spelling."""
    texts, codes = distinct(as_text(cells))
    if len(texts) > _MOST_LABELS:
        gaps = pa.array(gaps_among(in_ascii(texts)))
        return pc.if_else(gaps, None, pc.utf8_trim_whitespace(texts)).take(codes)
    spellings = [_unescaped(text) for text in texts.to_pylist()]
    # Beside "+", "-" is a test's result and not a gap.
    signs = {"-"} if "+" in spellings else set()
    commonest: dict[str, str] = {}
    for index in np.argsort(-np.bincount(codes, minlength=len(texts)), kind="stable"):
        commonest.setdefault(label_key(spellings[index]), spellings[index])
    labels = [
        None if is_gap(text) and text not in signs else commonest[label_key(text)]
        for text in spellings
    ]
    return pa.array(labels, pa.string()).take(codes)


def code_labels(cells: pa.Array, labels: Sequence[str]) -> tuple[Ints, Bools]:
    """Each cell's place in `labels`, or -1; and which cells hold a label that is not among them."""
    texts, codes = distinct(as_text(cells))
    places = {label_key(label): place for place, label in enumerate(labels)}
    # A spreadsheet or a JSON client may have turned 001, 2 or Ⅳ into 1, 2.0 or 4.
    numerals = [_numeral(key) for key in places]
    by_value = {
        n: p for n, p in zip(numerals, places.values(), strict=True) if n and numerals.count(n) == 1
    }
    keys = [label_key(_unescaped(text)) for text in texts.to_pylist()]
    found = np.array([places.get(key, by_value.get(_numeral(key), -1)) for key in keys], np.intp)
    unseen = (found < 0) & ~gaps_among(in_ascii(texts))
    return found[codes], unseen[codes]


def are_codes(cells: pa.Array) -> bool:
    """Whether whole numbers are really names: padded like 001, or too long for a float."""
    cells = cells.drop_null()
    if not len(cells) or not pc.all(pc.utf8_is_digit(pc.utf8_trim_whitespace(cells[:200]))).as_py():
        return False
    cells = pc.utf8_trim_whitespace(cells)
    cells = cells.filter(pc.utf8_is_digit(cells))
    lengths = pc.utf8_length(cells).to_numpy()
    padded = flags(pc.starts_with(cells, "0")) & (lengths > 1)
    if padded.sum() >= min(2, len(cells)):
        return bool(lengths.min() >= lengths[padded].max())
    return bool(lengths.min() > 15)


def _unescaped(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running a CSV cell as a formula."""
    return re.sub(r"^'(?=[-=+@])", "", tidy(text))


def _numeral(key: str) -> str:
    with suppress(ValueError):
        return cell_text(float(key))
    grade = re.match(NOTATION, key)
    return str(roman_value(grade["first"]) or "") if grade and not grade["joint"] else ""
