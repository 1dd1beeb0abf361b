"""A table as the bytes of a CSV file in which no cell is a formula.

pandas makes a Python string of every cell, which takes longer than predicting it, and Arrow's
writer quotes every text. So the cells are joined here, column by column, by Arrow's text functions.
"""

from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.tables.cells.text import arrow_column, as_text

# A spreadsheet takes any of these for a formula.
FORMULA = r"^\s*[-+=@]"
# Programs read standard output, so there a mine level such as -450m stays as it is.
ACTIVE_FORMULA = r"^\s*(?:[=@]|[-+].*[(|!=+*])"
_SIGNED_NUMBER = r"^(?:[-+][\d.,]+(?:[eE][-+]?\d+)?%?|[-+]+)\s*$"
_ROWS_AT_ONCE = 50_000


def csv_parts(
    batches: Iterable[pd.DataFrame], separator: str = ",", formula: str = FORMULA
) -> Iterator[bytes]:
    """The table in UTF-8, some rows at a time.

    Parameters
    ----------
    batches : iterable of DataFrame
        The table's rows, in parts with the same columns.
    separator : str
    formula : str
        The pattern of the cells that get an apostrophe in front, unless they are numbers.

    Examples
    --------
    >>> b"".join(csv_parts([pd.DataFrame({"note": ["wet, soft", "=1+1"], "gas": [3.5, None]})]))
    b'note,gas\\n"wet, soft",3.5\\n\\'=1+1,\\n'
    """
    for number, frame in enumerate(batches):
        if number == 0:
            names = [pd.Series([str(name)], dtype="str") for name in frame.columns]
            yield _lines([_fields(name, separator, formula) for name in names], separator)
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            rows = frame.iloc[start : start + _ROWS_AT_ONCE]
            yield _lines([_fields(own, separator, formula) for _, own in rows.items()], separator)


def column_text(values: pd.Series) -> pa.Array:
    """Arrow writes numbers several times as fast as pandas, which writes dates more plainly."""
    return as_text(arrow_column(values.astype("str") if values.dtype.kind in "Mb" else values))


def _fields(values: pd.Series, separator: str, formula: str) -> pa.Array:
    """A column's cells, quoted as in RFC 4180, with an apostrophe before any formula."""
    texts = column_text(values).fill_null("")
    if pd.api.types.is_numeric_dtype(values):
        return texts
    # Few columns have any of these characters, and patterns are slow on the rest.
    content = _joined(texts, "")

    def has_any(characters: str) -> bool:
        return any(byte in content for byte in characters.encode())

    if has_any("\r"):
        # Some programs start a new row at a carriage return, even between quotes.
        texts = pc.replace_substring(pc.replace_substring(texts, "\r\n", "\n"), "\r", "\n")
    if has_any("-+=@"):
        risky = pc.match_substring_regex(texts, formula)
        numbers = pc.match_substring_regex(texts.filter(risky), _SIGNED_NUMBER)
        risky = pc.replace_with_mask(risky, risky, pc.invert(numbers))
        texts = _enclosed(texts, risky, "'", "")
    if has_any(f'{separator}"\r\n'):
        special = pc.match_substring_regex(texts, f'[{separator}"\n]')
        texts = _enclosed(pc.replace_substring(texts, '"', '""'), special, '"', '"')
    return texts


def _enclosed(texts: pa.Array, which: pa.Array, before: str, after: str) -> pa.Array:
    changed = pc.binary_join_element_wise(before, texts.filter(which), after, "")
    return pc.replace_with_mask(texts, which, changed)


def _lines(columns: list[pa.Array], separator: str) -> bytes:
    lines = pc.binary_join_element_wise(*columns, separator)
    if len(columns) == 1:
        # Readers skip an empty line.
        lines = _enclosed(lines, pc.equal(lines, ""), '"', '"')
    return _joined(lines, "\n") + b"\n"


def _joined(texts: pa.Array, glue: str) -> bytes:
    (joined,) = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), glue)
    return bytes(joined.as_buffer().to_pybytes())
