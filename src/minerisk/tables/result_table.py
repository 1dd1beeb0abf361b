"""A model's columns as a DataFrame, for Python or for a server that writes JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray
from pandas.api.internals import create_dataframe_from_blocks

from minerisk.arrays import Bools, Floats, Ints

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


@dataclass(frozen=True)
class TextColumn:
    """A column in which few different texts fill many rows."""

    texts: Sequence[str | None]
    codes: Ints
    """For each row, its place in `texts`."""

    def array(self) -> ExtensionArray:
        """In pandas's type for text."""
        cells = pa.array(self.texts, pa.large_string()).take(self.codes)
        return pd.arrays.ArrowStringArray(cells, dtype=_TEXT)


Column: TypeAlias = Floats | TextColumn | ExtensionArray


def emptied(columns: Mapping[str, Floats | TextColumn], rows: Bools) -> dict[str, Column]:
    """The same columns, with gaps in these rows."""
    if not rows.any():
        return dict(columns)

    def with_gaps(cells: Floats | TextColumn) -> Column:
        if isinstance(cells, TextColumn):
            return TextColumn([*cells.texts, None], np.where(rows, len(cells.texts), cells.codes))
        return np.where(rows, np.nan, cells)

    return {name: with_gaps(cells) for name, cells in columns.items()}


def without_rows(columns: Mapping[str, Column]) -> dict[str, Column]:
    return {name: for_pandas(cells)[:0] for name, cells in columns.items()}


def result_table(
    columns: Mapping[str, Column], index: pd.Index, *, for_json: bool = False
) -> pd.DataFrame:
    """A DataFrame of columns that are as long as `index`. Numbers are not copied.

    Parameters
    ----------
    columns : dict
    index : Index
    for_json : bool, default False
        Give gaps as None, since NaN is not JSON, and text as Python's strings, which are written
        several times faster.

    Examples
    --------
    >>> columns = {"upper": np.array([np.nan]), "verdict": TextColumn(["check"], np.array([0]))}
    >>> result_table(columns, pd.RangeIndex(1), for_json=True).to_dict("records")
    [{'upper': None, 'verdict': 'check'}]
    """
    places, blocks = np.arange(len(columns)), []
    for place, column in enumerate(columns.values()):
        cells = _for_json(column) if for_json else for_pandas(column)
        block = cells[None] if isinstance(cells, np.ndarray) else cells
        blocks.append((block, places[place : place + 1]))
    # For one row, the usual constructor's checks would cost as much as the prediction.
    names = pd.Index(TextColumn(list(columns), places).array())
    return create_dataframe_from_blocks(blocks, index.view(), names)


def for_pandas(column: Column) -> np.ndarray | ExtensionArray:
    return column.array() if isinstance(column, TextColumn) else column


def _for_json(column: Column) -> np.ndarray:
    if isinstance(column, TextColumn):
        return np.array(column.texts, object)[column.codes]
    cells = np.asarray(column)
    if cells.dtype.kind == "f" and (gaps := ~np.isfinite(cells)).any():
        cells = cells.astype(object)
        cells[gaps] = None
    return cells
