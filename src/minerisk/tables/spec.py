"""The `data.*` config keys."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from minerisk.errors import InputError
from minerisk.keys import Count, Rule, check_fields
from minerisk.tables.cells.text import cell_text
from minerisk.tables.schema import Danger, Task
from minerisk.tables.table import Table, read_table

MAX_WINDOW = 1000
FORMULA_TARGET = "topsis_closeness"
"""As `data.target`, it stands for the closeness under the `risk` settings."""


def _as_text(value: object) -> object:
    """Hydra reads a name such as 2024 as a number. A key with nothing after its `=` is not set."""
    if isinstance(value, str):
        return value or None
    return cell_text(value) if isinstance(value, int | float | PathLike) else value


def _as_list(value: object) -> object:
    if value is None:
        return []
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(value)
    return [value]


Name = Annotated[str, Rule("one name", _as_text)]
OptionalName = Annotated[str | None, Rule("one name", _as_text)]
Names = Annotated[tuple[Name, ...], Rule("a list such as [a,b], with 'null' in quotes", _as_list)]
_Orders = Annotated[
    dict[Name, Names], Rule("of the form {COLUMN:[a,b,c]}", lambda orders: orders or {})
]
_Window = Annotated[int, Rule(f"1 to {MAX_WINDOW} rows", strict=True, ge=1, le=MAX_WINDOW)]
_Ahead = Annotated[Count | str, Rule("a number of steps from 1 up, or a duration such as 30min")]
_Group = Annotated[OptionalName | Names, Rule("one name, or a list such as [a,b]")]
_HeaderRow = Annotated[Count | Literal["none"], Rule("a row's number from 1 up, or none")]


@dataclass(frozen=True)
class DataSpec:
    """Which table to read and what its columns are for. It tidies and checks its values.

    Parameters
    ----------
    name : str, optional
        Of the experiment and the registered model. By default, the file's, without its extension.
    path : str or path
        A CSV, Excel or Parquet file.
    target, id : str, optional
        The column to predict, and the column that names the rows.
    task : {"classification", "regression"}, optional
        Inferred from the target by default.
    ignore, columns : list of str, optional
        The columns to leave out, or the only indicators to use.
    levels : list of str, optional
        The class labels, from the safest to the most dangerous.
    orders : dict of str to list of str, optional
        For each column of ordered words, its words from the least to the most.
    group : str or list of str, optional
        The column whose rows stay together in a split, or "none". With `time`, several columns
        can name a series together.
    time : str, optional
        The column that holds the time, "row" for file order, or "none".
    window : int, optional
        How many consecutive rows one prediction sees. By default 1, except in forecasting.
    ahead : int or str, optional
        Forecast the target this many steps later, or after a duration such as "30min".
    horizon : int, optional
        How many rows ahead the target already looks.
    persistence : str, optional
        The column whose latest value is the baseline forecast.
    limits : str or path, optional
        A table of the mine's critical values.
    danger : {"high", "low"}, optional
        The dangerous side of a numeric target.
    sheet, encoding, header_row, decimal, bad_cells : optional
        As for `read_table`.

    Examples
    --------
    >>> spec = DataSpec(path="faces.csv", target="hazard", levels=[1, 2, 3])
    >>> spec.name, spec.levels
    ('faces', ('1', '2', '3'))
    """

    name: OptionalName = None
    path: OptionalName = None
    target: OptionalName = None
    task: Task | None = None
    id: OptionalName = None
    ignore: Names = ()
    columns: Names = ()
    levels: Names = ()
    orders: _Orders = field(default_factory=dict)
    group: _Group = None
    time: OptionalName = None
    window: _Window | None = None
    ahead: _Ahead | None = None
    horizon: Count | None = None
    persistence: OptionalName = None
    limits: OptionalName = None
    danger: Danger | None = None
    sheet: OptionalName = None
    encoding: OptionalName = None
    header_row: _HeaderRow | None = None
    decimal: OptionalName = None
    bad_cells: Literal["error", "missing"] = "error"

    def __post_init__(self) -> None:
        check_fields(self, "data")
        if self.path and not self.name:
            # A file's name need not be valid Unicode, and an experiment's must.
            object.__setattr__(self, "name", Path(self.path).stem.encode(errors="replace").decode())
        for key, keywords in (("time", ("row", "none")), ("group", ("none",))):
            if (word := str(getattr(self, key) or "").lower()) in keywords:
                object.__setattr__(self, key, word)
        if self.task == "regression" and self.levels:
            raise InputError(
                "data.levels orders classes, so it cannot go with data.task=regression."
            )
        if self.ahead and (self.horizon or self.persistence):
            raise InputError(
                "data.ahead builds the target itself, so leave data.horizon and "
                "data.persistence out."
            )
        timed = {
            "window": (self.window or 1) > 1,
            "ahead": self.ahead,
            "group with several columns": len(self.group_columns) > 1,
            "horizon": (self.horizon or 1) > 1,
            "persistence": self.persistence,
        }
        for key, given in timed.items():
            if given and not self.ordered:
                raise InputError(
                    f"data.{key} needs rows in time order. Set data.time to the column that holds "
                    "the time, or data.time=row if the file is in order."
                )

    @property
    def ordered(self) -> bool:
        """Whether the rows have an order in time."""
        return self.time not in (None, "none")

    @property
    def time_column(self) -> str | None:
        """The column that holds the time, if `time` names one."""
        return self.time if self.ordered and self.time != "row" else None

    @property
    def group_columns(self) -> tuple[str, ...]:
        """The columns that `group` names."""
        if self.group is None or self.group == "none":
            return ()
        return (self.group,) if isinstance(self.group, str) else self.group

    @property
    def group_column(self) -> str | None:
        """The first of them."""
        return next(iter(self.group_columns), None)

    @property
    def typing(self) -> dict[str, Any]:
        """The arguments that tell `read_table` and `table_of` how to type the cells."""
        roles = [self.target, self.time_column, self.persistence]
        labels = [self.id, *self.group_columns, self.target if self.levels else None, *self.orders]
        return {
            "decimal": self.decimal,
            "bad_cells": self.bad_cells,
            "text": [name for name in labels if name != self.time_column],
            "used": [*self.columns, *roles] if self.columns else None,
            "unused": [name for name in self.ignore if name not in roles],
        }


def load_table(spec: DataSpec, *, keep_codes: bool = False) -> Table:
    """Read the spec's file. Only the columns that it uses can stop the run with a bad cell.

    Parameters
    ----------
    spec : DataSpec
    keep_codes : bool
        Keep a code such as 9999 as a number, as in `read_table`.

    Examples
    --------
    >>> from minerisk.config.locations import SAMPLES
    >>> len(load_table(DataSpec(path=SAMPLES / "outburst.csv")).frame)
    50
    """
    if not spec.path:
        raise InputError("No table is named. Set data.path=FILE.")
    return read_table(
        spec.path,
        sheet=spec.sheet,
        encoding=spec.encoding,
        header_row=spec.header_row,
        keep_codes=keep_codes,
        **spec.typing,
    )
