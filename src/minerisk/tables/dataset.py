"""A table that is ready to learn from."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Bools, Floats, Ints
from minerisk.tables.cells.readings import Readings
from minerisk.tables.limits import LimitCheck
from minerisk.tables.schema import Schema

SplitKind = Literal["shuffled", "groups", "blocks", "time", "time_and_groups"]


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
    """The rows that have a target: in time order if there is one, else in file order.

    Groups and times that were found, and not named by the user, are kept here and not in the
    schema. They decide the splits, and the model asks nothing more of new rows for them.
    """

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
    ranges: dict[int, Readings] = field(default_factory=dict)
    """By position, the columns in which some cell is a range or a bound."""
    gaps: Bools | None = None
    """Rows × columns: the cells that were not measured, before any is filled from the past."""
    ages: Ints | None = None
    short_history: Bools | None = None
    """In a log, as in `Inputs`."""
    ids: tuple[str, ...] | None = None
    groups: Ints | None = None
    """The code of each row's mine or face, or of its block of neighbouring rows."""
    group_column: str | None = None
    """Where `groups` or `series` came from. Blocks have none."""
    places: Ints | None = None
    """With blocks, each row's place in the order that was cut into them."""
    series: Ints | None = None
    """Takes the place of `groups` when they only say whose past is whose, and are not held out."""
    twins: Ints | None = None
    """Outside a series, if there are duplicates, a code that copies of a row share."""
    times: Floats | None = None
    """Ascending; rows measured at the same moment share a value."""
    time_column: str | None = None
    """Where `times` came from, or "row" for file order."""
    horizon: int = 1
    """How many rows ahead the target looks."""
    extremes: Floats | None = None
    """Under `data.ahead`, rows × 2: the target's least and greatest value within the horizon."""
    due: Floats | None = None
    """Under `data.ahead`, the time of each row's outcome."""
    persistence: Floats | None = None
    """Under `data.time`, the latest value or class code known at each row, or NaN."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The cause against each column that was left out unasked, such as "id" or "recode"."""
    leaks: tuple[str, ...] = ()
    """The table's columns that would flatter a score, whether they were left out or asked for."""
    honest: "Dataset | None" = None
    """The same rows with the split that `data.time=none` or `data.group=none` switched off."""
    notices: tuple[str, ...] = ()

    @property
    def split(self) -> SplitKind:
        """How rows are held out."""
        if self.times is not None:
            return "time" if self.groups is None else "time_and_groups"
        if self.groups is None:
            return "shuffled"
        return "groups" if self.places is None else "blocks"

    @property
    def newest(self) -> Floats:
        """Rows × columns: each row's own step of its window."""
        return self.X[:, -len(self.schema.columns) :]

    @property
    def clusters(self) -> Ints | None:
        """Rows that share a code are one piece of evidence, and stay on one side of a split."""
        return self.twins if self.groups is None else self.groups

    def latest_known(self, train: Ints, test: Ints) -> Floats | None:
        """For each test row, the target that a forecast could simply repeat, or NaN.

        In an order that was found, and not declared, that is the nearest training row's: nothing
        else is sure to be known. Shuffled rows and groups have none.
        """
        if self.persistence is not None:
            return self.persistence[test]
        if self.times is not None:
            return np.full(len(test), self.y[train[-1]], float)
        if self.places is None:
            return None
        train = train[np.argsort(self.places[train])]
        midpoints = (self.places[train][1:] + self.places[train][:-1]) / 2
        return self.y[train[np.searchsorted(midpoints, self.places[test])]].astype(float)

    def noting(self, *notices: str) -> Self:
        return replace(self, notices=self.notices + notices)

    def take(self, positions: Ints) -> Self:
        """The rows at these positions, in that order."""
        arrays: dict[str, Any] = {
            name: value[positions]
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray)
        }
        return replace(
            self,
            **arrays,
            limits=self.limits and self.limits.take(positions),
            ids=self.ids and tuple(self.ids[position] for position in positions.tolist()),
            ranges={column: cells.take(positions) for column, cells in self.ranges.items()},
            honest=None,
        )
