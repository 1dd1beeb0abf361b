"""A user's file or DataFrame as typed columns."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.tables.cells.columns import TypedColumns
from minerisk.tables.cells.labels import read_labels
from minerisk.tables.cells.notation import stated_unit
from minerisk.tables.cells.readings import Readings
from minerisk.tables.cells.text import arrow_column, as_text, cell_text
from minerisk.tables.dataset import Source
from minerisk.tables.names import find_column, match_columns, option
from minerisk.tables.reading.files import open_sheet
from minerisk.tables.reading.layout import Layout, lay_out
from minerisk.tables.units import STATED_UNITS, StatedUnit, units_in_cells

# The words spare a user from quoting a comma, which Hydra takes for a sweep.
_MARKS = {".": ".", "point": ".", ",": ",", "comma": ","}


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    """Numbers as float64, text as str, dates as datetime64; a gap is NaN. Indexed from 0."""
    source: Source
    row_numbers: Ints
    """Each row's number in the file, as a spreadsheet shows it."""
    notices: tuple[str, ...] = ()
    raw: Mapping[str, pa.Array] = field(default_factory=dict, repr=False)
    readings: Mapping[str, Readings] = field(default_factory=dict, repr=False)
    """For each column that was read as numbers, all that its cells said."""
    stated_units: Mapping[str, list[StatedUnit]] = field(default_factory=dict, repr=False)
    """Where the table states a column's unit, other than in its name."""

    @property
    def units(self) -> dict[str, str]:
        """The unit of each column of numbers, or "" if none is stated."""
        stated = {name: own[0].unit for name, own in self.stated_units.items()}
        return {name: stated_unit(name) or stated.get(name, "") for name in self.readings}

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every cell as the text that was typed, for passing through. An empty cell is NaN."""
        return self.cells_in(slice(None))

    def cells_in(self, rows: slice) -> pd.DataFrame:
        """Some rows of `cells`, indexed from 0."""
        texts = {name: as_text(cells[rows]) for name, cells in self.raw.items()}
        return pa.table(texts).to_pandas(use_threads=False)

    @cached_property
    def with_ranges(self) -> pd.DataFrame:
        """What a model must be given: `frame`, with ranges as text (`>10`) and units in `attrs`."""
        frame = self.frame.copy(deep=False)
        if self.stated_units:
            frame.attrs[STATED_UNITS] = dict(self.stated_units)
        for name, readings in self.readings.items():
            if readings.notations and (ranged := readings.lowest < readings.highest).any():
                cells = readings.values.astype(object)
                cells[ranged] = list(map(_range, readings.lowest[ranged], readings.highest[ranged]))
                frame[name] = cells
        return frame

    def numerals(self, name: str) -> tuple[str, ...]:
        """A column's Roman numerals as they were typed, in rising order. Otherwise empty."""
        if name not in self.readings or "numeral" not in self.readings[name].notations:
            return ()
        return tuple(read_labels(self.raw[name]).to_pandas().groupby(self.frame[name]).first())

    def with_column(self, name: str, values: ArrayLike) -> "Table":
        frame = self.frame.assign(**{name: values})
        raw = {**self.raw, name: arrow_column(frame[name])}
        others = {key: readings for key, readings in self.readings.items() if key != name}
        return replace(self, frame=frame, raw=raw, readings=others)


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    header_row: int | str | None = None,
    decimal: str | None = None,
    heading: str | None = None,
    **typing: Any,
) -> Table:
    """Read a CSV, TSV, Excel or Parquet file.

    Parameters
    ----------
    path, sheet, encoding, header_row, decimal
        As the `data.*` keys of those names. Each is found from the file unless it is given.
    heading : str, optional
        A known column's name. Its row is the header, and no row under it is taken for units.
    **typing
        `text`, `numeric`, `used`, `unused`, `bad_cells` and `keep_codes`: see `table_of`.

    Examples
    --------
    >>> from minerisk.config.locations import SAMPLES
    >>> read_table(SAMPLES / "combustion.csv").frame.shape
    (15, 7)
    """
    layout = read_layout(path, sheet, encoding, header_row, decimal, heading)
    return type_table(layout, decimal=decimal, **typing)


def read_layout(
    path: str | PathLike[str],
    sheet: str | int | None = None,
    encoding: str | None = None,
    header_row: int | str | None = None,
    decimal: str | None = None,
    heading: str | None = None,
) -> Layout:
    """The first half of `read_table`: named columns of cells, which `type_table` then reads."""
    check_reading_options(header_row, decimal, "error")
    opened = open_sheet(path, sheet, encoding, _MARKS.get(decimal or ""))
    return lay_out(opened, header_row, heading)


def table_of(frame: pd.DataFrame, **typing: Any) -> Table:
    """Type a DataFrame as the same table would be typed from a file. Its rows count from 1.

    Parameters
    ----------
    text, numeric : lists of names
        Force the types of those of these columns that the table has.
    used, unused : lists of names
        Only a used column can be refused for an unreadable cell; any other is then left as text.
        By default they are the `numeric` columns, or all if none is named, less the `unused`.
    decimal, bad_cells
        As the `data.*` keys of those names.
    keep_codes : bool
        Leave no-data codes such as -999 for a model to judge, and do not make gaps of them.

    Examples
    --------
    >>> table_of(pd.DataFrame({"depth": ["612m", "600~620", None]})).frame["depth"].tolist()
    [612.0, 610.0, nan]
    """
    names = match_columns(frame.columns, frame.columns, "The DataFrame")
    cells = {name: arrow_column(own) for name, (_, own) in zip(names, frame.items(), strict=True)}
    source = Source("the DataFrame", "")
    table = type_table(Layout(source, cells, np.arange(1, len(frame) + 1), []), **typing)
    digest = hashlib.md5(repr(names).encode(), usedforsecurity=False)
    for _, values in table.with_ranges.items():
        digest.update(pd.util.hash_array(values.to_numpy()).tobytes())
    return replace(table, source=replace(source, md5=digest.hexdigest()))


def type_table(
    layout: Layout,
    *,
    text: Iterable[object] = (),
    numeric: Iterable[object] = (),
    used: Iterable[object] | None = None,
    unused: Iterable[object] = (),
    decimal: str | None = None,
    bad_cells: str = "error",
    keep_codes: bool = False,
    refuse: bool = True,
) -> Table:
    """As `table_of`. Unless it may `refuse` them, unreadable cells are named in a notice."""

    def present(names: Iterable[object]) -> set[str]:
        found = (find_column(name, list(layout.columns)) for name in names if name is not None)
        return set(filter(None, found))

    check_reading_options(None, decimal, bad_cells)
    numerics = present(numeric)
    needed = (numerics or set(layout.columns)) if used is None else present(used)
    columns = TypedColumns(layout.columns, layout.row_numbers, layout.source.path)
    columns.read(present(text), numerics, needed - present(unused), _MARKS.get(decimal or ""))
    faults = [*layout.faults, *columns.faults(as_gaps=bad_cells == "missing")]
    if faults and refuse:
        raise InputError(faults[0])
    if not keep_codes:
        columns.blank_no_data()
    notices = (*layout.notices, *columns.notices, *faults[len(layout.faults) :])
    units = {
        name: stated
        for name, own in columns.numbers.items()
        if (stated := [*layout.units.get(name, []), *units_in_cells(own, layout.row_numbers)])
    }
    return Table(
        columns.frame(),
        layout.source,
        layout.row_numbers,
        notices,
        layout.columns,
        columns.numbers,
        units,
    )


def check_reading_options(header_row: object, decimal: object, bad_cells: object) -> None:
    if header_row not in (None, "none") and (type(header_row) is not int or header_row < 1):
        raise InputError(
            f"{option('header_row', 'N')} counts rows from 1, or is none; got {header_row!r}."
        )
    if decimal is not None and str(decimal) not in _MARKS:
        raise InputError(f"{option('decimal', 'MARK')} is point or comma; got {decimal!r}.")
    if bad_cells not in ("error", "missing"):
        raise InputError(f"{option('bad_cells', 'RULE')} is error or missing; got {bad_cells!r}.")


def _range(lowest: float, highest: float) -> str:
    if highest == np.inf:
        return f">{cell_text(lowest)}"
    return ("<" if lowest == -np.inf else f"{cell_text(lowest)}~") + cell_text(highest)
