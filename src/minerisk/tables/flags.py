"""The columns of a result: flags on cells as text beside each row, and the table of them."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray
from pandas.api.internals import create_dataframe_from_blocks

from minerisk.arrays import Bools, Ints

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def row_patterns(flags: Bools) -> tuple[Bools, Ints]:
    """The distinct rows of a mask, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    # NumPy sorts narrow integers by radix, many times faster than byte strings.
    width = packed.shape[1]
    keys = packed.view(f"u{width}" if width in (1, 2, 4, 8) else f"V{width}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return flags[first], which


def flagged_names(flags: Bools, names: Sequence[str]) -> ExtensionArray:
    """For each row of rows × names, the flagged names. Each pattern is spelt out only once."""
    flagged = np.flatnonzero(flags.any(axis=1))
    texts, codes = [""], np.zeros(len(flags), np.intp)
    if len(flagged):
        patterns, which = row_patterns(flags[flagged])
        texts += ["; ".join(compress(names, pattern)) for pattern in patterns.tolist()]
        codes[flagged] = which + 1
    return text_column(texts, codes)


def text_column(texts: Sequence[str], codes: Ints) -> ExtensionArray:
    """For each code, its text, in pandas's type for text."""
    return pd.arrays.ArrowStringArray(pa.array(texts, pa.large_string()).take(codes), dtype=_TEXT)


def result_table(
    columns: Mapping[str, np.ndarray | ExtensionArray], index: pd.Index
) -> pd.DataFrame:
    """A DataFrame of columns as long as `index`, which are neither copied nor converted.

    For one row, the usual constructor's checks cost about as much as the prediction.
    """
    places = np.arange(len(columns))
    blocks = [
        (cells[None] if isinstance(cells, np.ndarray) else cells, places[place : place + 1])
        for place, cells in enumerate(columns.values())
    ]
    names = pd.Index(text_column(list(columns), places))
    return create_dataframe_from_blocks(blocks, index.view(), names)
