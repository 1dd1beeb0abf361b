"""A user's file as typed columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.prose import counted, in_lines
from minerisk.tables.cells.dates import looks_like_dates, read_dates, serial_dates
from minerisk.tables.cells.labels import are_codes, read_labels
from minerisk.tables.cells.numbers import Numbers, is_number_type, read_numbers
from minerisk.tables.cells.text import as_text, column_of
from minerisk.tables.dataset import Source
from minerisk.tables.identifiers import is_counter, is_id_name
from minerisk.tables.names import find_column, option
from minerisk.tables.reading.files import open_grid
from minerisk.tables.reading.layout import Layout, lay_out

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

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every cell as the text that was typed, for passing through. An empty cell is NaN."""
        return pd.DataFrame({name: as_text(cells).to_pandas() for name, cells in self.raw.items()})

    def with_column(self, name: str, values: ArrayLike) -> "Table":
        frame = self.frame.assign(**{name: values})
        return replace(self, frame=frame, raw={**self.raw, name: arrow_column(frame[name])})


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    bad_cells: str = "error",
    text: Iterable[object] = (),
    numeric: Iterable[object] = (),
    used: Iterable[object] | None = None,
    unused: Iterable[object] = (),
) -> Table:
    """Read a CSV, TSV, Excel or Parquet file.

    `text` and `numeric` force the types of those of the named columns that the file has. Only the
    `used` columns can stop the reading with an unreadable cell; any other that has one is left
    as text. By default they are the `numeric` columns, or all of them if none is named,
    less the `unused` ones.
    """
    check_reading_options(header_row, decimal, bad_cells)
    decimal = _MARKS.get(decimal or "")
    layout = lay_out(open_grid(path, sheet, encoding, decimal), header_row)
    texts, numerics = _present(text, layout), _present(numeric, layout)
    needed = (numerics or set(layout.columns)) if used is None else _present(used, layout)
    needed = needed - _present(unused, layout)

    frame: dict[str, np.ndarray] = {}
    candidates = {}
    for name, cells in layout.columns.items():
        if name in texts:
            continue
        if name not in numerics and not is_number_type(cells) and looks_like_dates(cells):
            dates = read_dates(cells)
            if not (dates.unreadable.size or dates.ambiguous):
                frame[name] = dates.values
            continue
        numbers = read_numbers(cells, decimal)
        if name not in numerics and (days := serial_dates(name, numbers)) is not None:
            frame[name] = days
        elif name in numerics or _holds_measurements(name, cells, numbers, name in needed):
            candidates[name] = numbers
    settled = _settle_decimals(candidates, layout, needed)
    notices = layout.notices + _unreadable_notices(settled, layout, bad_cells)
    frame |= {name: numbers.values for name, numbers in settled.items()}
    typed = {
        name: frame[name] if name in frame else read_labels(cells).to_pandas()
        for name, cells in layout.columns.items()
    }
    return Table(
        pd.DataFrame(typed, copy=False),
        layout.source,
        layout.row_numbers,
        tuple(notices),
        layout.columns,
    )


def check_reading_options(header_row: object, decimal: object, bad_cells: object) -> None:
    if header_row is not None and (type(header_row) is not int or header_row < 1):
        raise InputError(f"{option('header_row', 'N')} counts rows from 1; got {header_row!r}.")
    if decimal is not None and str(decimal) not in _MARKS:
        raise InputError(f"{option('decimal', 'MARK')} is point or comma; got {decimal!r}.")
    if bad_cells not in ("error", "missing"):
        raise InputError(f"{option('bad_cells', 'RULE')} is error or missing; got {bad_cells!r}.")


def arrow_column(values: pd.Series) -> pa.Array:
    """Any pandas column in the form that the cell readers take."""
    if values.dtype == object:
        return column_of(values.to_numpy())
    cells = pa.array(values, from_pandas=True)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def _present(names: Iterable[object], layout: Layout) -> set[str]:
    columns = list(layout.columns)
    return {found for name in names if name is not None and (found := find_column(name, columns))}


def _holds_measurements(name: str, cells: pa.Array, numbers: Numbers, needed: bool) -> bool:
    if not numbers.is_numeric:
        return False
    if numbers.unreadable.size and (not needed or is_id_name(name) or is_counter(numbers.values)):
        return False
    return is_number_type(cells) or numbers.mark is not None or not are_codes(as_text(cells))


def _settle_decimals(
    columns: dict[str, Numbers], layout: Layout, needed: set[str]
) -> dict[str, Numbers]:
    """Read columns that hold only the likes of 1,234 by the decimal mark of the other columns."""
    marks = {numbers.mark for numbers in columns.values()} - {None}
    grouped = any(numbers.grouped for numbers in columns.values())
    settled = {}
    for name, numbers in columns.items():
        if numbers.ambiguous is None:
            settled[name] = numbers
            continue
        cells = layout.columns[name]
        cell = str(cells[numbers.ambiguous].as_py())
        if ("." in cell and "," not in marks) or marks == {"."}:
            settled[name] = numbers
        elif marks == {","} and ("." not in cell or grouped):
            settled[name] = read_numbers(cells, ",")
        elif name in needed:
            raise InputError(
                f"{layout.source.path}: '{cell}' in row {layout.row_numbers[numbers.ambiguous]}, "
                f"column '{name}' could have decimals or thousands. Name the decimal mark with "
                f"""{option("decimal", "point")} or {option("decimal", "comma")}."""
            )
    return settled


def _unreadable_notices(columns: dict[str, Numbers], layout: Layout, bad_cells: str) -> list[str]:
    total = sum(numbers.unreadable.size for numbers in columns.values())
    if not total:
        return []
    first = sorted(
        (int(i), name) for name, numbers in columns.items() for i in numbers.unreadable[:20]
    )
    places = [
        f"row {layout.row_numbers[index]}, column '{name}': "
        + repr(str(layout.columns[name][index].as_py())[:40])
        for index, name in first[:20]
    ]
    if bad_cells == "missing":
        shown = "; ".join(places[:5]) + ("; ..." if total > 5 else "")
        return [f"Read {counted(total, 'unreadable cell')} as gaps ({shown})."]
    raise InputError(
        f"{layout.source.path} has {counted(total, 'cell')} that cannot be read as a number:"
        f"{in_lines(places, total)}\nWrite each as a plain number, with any unit in the header, or "
        f"read them as gaps with {option('bad_cells', 'missing')}."
    )
