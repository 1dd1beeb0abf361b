"""A table that is ready to learn from."""

from dataclasses import dataclass

from numpy.typing import NDArray

from minerisk.arrays import Floats, Ints
from minerisk.tables.limits import LimitCheck
from minerisk.tables.schema import Schema


@dataclass(frozen=True)
class Source:
    """The file behind a table, and how it was read."""

    path: str
    md5: str
    """Of the bytes that were read: the hash that DVC records for the file."""
    encoding: str | None = None
    sheet: str | None = None
    header_row: int = 1

    @property
    def label(self) -> str:
        return self.path + (f", sheet '{self.sheet}'" if self.sheet else "")


@dataclass(frozen=True)
class Dataset:
    """The rows that have a target: in time order if there is one, else in file order."""

    name: str
    source: Source
    schema: Schema
    X: Floats
    """Rows × (window · columns), oldest step first. Text is coded, and a gap is NaN."""
    y: NDArray
    """Class codes into `schema.levels`, or the values to predict."""
    rows: Ints
    """Where each row stands among the table's data rows, from 0."""
    limits: LimitCheck | None = None
    """The rows against the limits on indicators, if there are any."""
    ids: tuple[str, ...] | None = None
    groups: Ints | None = None
    """The code of each row's mine or face."""
    series: Ints | None = None
    """Takes the place of `groups` when they only say whose past is whose, and are not held out."""
    twins: Ints | None = None
    """In unordered data that has duplicates, a code that equal rows share."""
    times: Floats | None = None
    """Ascending; rows measured at the same moment share a value."""
    horizon: int = 1
    """How many rows ahead the target looks."""
    persistence: Floats | None = None
    """In time-ordered data, the latest value or class code known at each row, or NaN."""
    notices: tuple[str, ...] = ()

    @property
    def newest(self) -> Floats:
        """Rows × columns: each row's own step of its window."""
        return self.X[:, -len(self.schema.columns) :]

    @property
    def units(self) -> Ints | None:
        """Rows that share a code are one piece of evidence, and stay on one side of a split."""
        return self.twins if self.groups is None else self.groups
