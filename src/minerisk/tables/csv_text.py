"""A table as the text of a CSV file in which no cell is a formula."""

import csv
import io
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
) -> Iterator[str]:
    """The table, some rows at a time.

    Parameters
    ----------
    batches : iterable of DataFrame
        The table's rows, in parts with the same columns.
    separator : str
    formula : str
        The pattern of the cells that get an apostrophe in front, unless they are numbers.

    Examples
    --------
    >>> "".join(csv_parts([pd.DataFrame({"note": ["wet, soft", "=1+1"], "gas": [3.5, None]})]))
    'note,gas\\n"wet, soft",3.5\\n\\'=1+1,\\n'
    """
    for number, frame in enumerate(batches):
        if number == 0:
            names = _fields(pd.Series(map(str, frame.columns), dtype="str"), formula)
            yield _lines([names], separator)
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            rows = frame.iloc[start : start + _ROWS_AT_ONCE]
            columns = [_fields(values, formula) for _, values in rows.items()]
            yield _lines(zip(*columns, strict=True), separator)


def column_text(values: pd.Series) -> pa.Array:
    """Arrow writes numbers several times as fast as pandas, which writes dates more plainly."""
    return as_text(arrow_column(values.astype("str") if values.dtype.kind in "Mb" else values))


def _fields(values: pd.Series, formula: str) -> list[str]:
    """A column as text, with an apostrophe before whatever a spreadsheet would run."""
    texts = column_text(values).fill_null("")
    if not pd.api.types.is_numeric_dtype(values):
        texts = _defused(texts, formula)
    return texts.to_numpy(zero_copy_only=False).tolist()


def _defused(texts: pa.Array, formula: str) -> pa.Array:
    # Few columns have any of these characters, and a search of each cell is slow on the rest.
    (joined,) = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "")
    content = joined.as_buffer().to_pybytes()
    if b"\r" in content:
        # Python's CSV writer leaves a lone carriage return unquoted, and it would start a new row.
        texts = pc.replace_substring(pc.replace_substring(texts, "\r\n", "\n"), "\r", "\n")
    if not any(sign in content for sign in b"-+=@"):
        return texts
    risky = pc.and_not(
        pc.match_substring_regex(texts, formula), pc.match_substring_regex(texts, _SIGNED_NUMBER)
    )
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def _lines(rows: Iterable[Iterable[str]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()
