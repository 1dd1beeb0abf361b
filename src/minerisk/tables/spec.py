"""The `data.*` config keys."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Literal

from minerisk.errors import InputError
from minerisk.tables.reading.grid import cell_text
from minerisk.tables.schema import Danger, Task
from minerisk.tables.table import Table, check_reading_options, read_table

MAX_WINDOW = 1000
FORMULA_TARGET = "topsis_closeness"
"""As `data.target`, it stands for the closeness under the `risk` settings."""

_NAMES = (
    "name",
    "path",
    "target",
    "id",
    "group",
    "time",
    "persistence",
    "sheet",
    "encoding",
    "limits",
)


@dataclass(frozen=True)
class DataSpec:
    """Which table to read and what its columns are for. It tidies and checks its values."""

    name: str | None = None
    """By default, the file's name without its extension."""
    path: str | None = None
    target: str | None = None
    task: Task | None = None
    id: str | None = None
    ignore: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each column of ordered words, its words from the least to the most."""
    group: str | None = None
    """A column, "none" for no groups, or None if nobody has said."""
    time: str | None = None
    """A column, "row" for file order, "none" for no order, or None if nobody has said."""
    window: int = 1
    horizon: int | None = None
    persistence: str | None = None
    limits: str | None = None
    danger: Danger | None = None
    sheet: str | None = None
    encoding: str | None = None
    header_row: int | Literal["none"] | None = None
    decimal: str | None = None
    bad_cells: str = "error"

    def __post_init__(self) -> None:
        tidied: dict[str, object] = {key: _name(key, getattr(self, key)) for key in _NAMES}
        tidied |= {key: _names(key, getattr(self, key)) for key in ("ignore", "columns", "levels")}
        tidied["window"] = 1 if self.window is None else self.window
        tidied["bad_cells"] = "error" if self.bad_cells is None else self.bad_cells
        if tidied["path"] and not tidied["name"]:
            tidied["name"] = Path(str(tidied["path"])).stem
        if str(tidied["time"]).lower() in ("row", "none") and tidied["time"] is not None:
            tidied["time"] = str(tidied["time"]).lower()
        for key in ("group", "header_row"):
            if getattr(self, key) in ("none", "None", "NONE"):
                tidied[key] = "none"
        if not isinstance(self.orders or {}, Mapping):
            raise InputError("data.orders takes columns with their words: {COLUMN:[a,b,c]}.")
        tidied["orders"] = {
            cell_text(column): _names(f"orders.{column}", words)
            for column, words in (self.orders or {}).items()
        }
        for key, value in tidied.items():
            object.__setattr__(self, key, value)
        self._check()

    @property
    def ordered(self) -> bool:
        """Whether the rows have an order in time."""
        return self.time not in (None, "none")

    @property
    def time_column(self) -> str | None:
        return self.time if self.ordered and self.time != "row" else None

    @property
    def group_column(self) -> str | None:
        return None if self.group == "none" else self.group

    def _check(self) -> None:
        check_reading_options(self.header_row, self.decimal, self.bad_cells)
        if self.task not in (None, "classification", "regression"):
            raise InputError(f"data.task is classification or regression; got {self.task!r}.")
        if self.danger not in (None, "high", "low"):
            raise InputError(f"data.danger is high or low; got {self.danger!r}.")
        if self.task == "regression" and self.levels:
            raise InputError(
                "data.levels orders classes, so it cannot go with data.task=regression."
            )
        if type(self.window) is not int or not 1 <= self.window <= MAX_WINDOW:
            raise InputError(f"data.window is 1 to {MAX_WINDOW} rows; got {self.window!r}.")
        if self.horizon is not None and (type(self.horizon) is not int or self.horizon < 1):
            raise InputError(f"data.horizon is a number of rows, from 1; got {self.horizon!r}.")
        timed = {
            "window": self.window > 1,
            "horizon": (self.horizon or 1) > 1,
            "persistence": self.persistence,
        }
        for key, given in timed.items():
            if given and not self.ordered:
                raise InputError(
                    f"data.{key} needs rows in time order. Set data.time to the column that holds "
                    "the time, or data.time=row if the file is in order."
                )


def load_table(spec: DataSpec) -> Table:
    """Read the spec's file. Only the columns that it uses can stop the run with a bad cell."""
    if not spec.path:
        raise InputError("No table is named. Set data.path=FILE.")
    roles = [spec.target, spec.time_column, spec.persistence]
    labels = [spec.id, spec.group_column, spec.target if spec.levels else None, *spec.orders]
    return read_table(
        spec.path,
        sheet=spec.sheet,
        encoding=spec.encoding,
        header_row=spec.header_row,
        decimal=spec.decimal,
        bad_cells=spec.bad_cells,
        text=[name for name in labels if name != spec.time_column],
        used=[*spec.columns, *roles] if spec.columns else None,
        unused=[name for name in spec.ignore if name not in roles],
    )


def _name(key: str, value: object) -> str | None:
    """Hydra reads a name such as 2024 as a number."""
    if value is None or value == "":
        return None
    if not isinstance(value, str | int | float | PathLike):
        raise InputError(f"data.{key} takes one name; got {value!r}.")
    return cell_text(value)


def _names(key: str, value: object) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        raise InputError(f"data.{key} takes a list, such as data.{key}=[a,b]; got {value!r}.")
    several = isinstance(value, Iterable) and not isinstance(value, str)
    names = [_name(key, item) for item in (value if several else [value])]  # type: ignore[attr-defined]
    if several and None in names:
        raise InputError(f"data.{key} has an empty entry. Quote a name such as 'null'.")
    return tuple(name for name in names if name is not None)
