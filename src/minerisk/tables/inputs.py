"""From a frame to the matrix that a model reads, the same way for training and for prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.errors import InputError
from minerisk.prose import counted
from minerisk.tables.cells.labels import code_labels
from minerisk.tables.cells.readings import Readings
from minerisk.tables.cells.text import arrow_column
from minerisk.tables.columns import to_groups, to_readings, to_times
from minerisk.tables.limits import LimitCheck
from minerisk.tables.names import match_columns
from minerisk.tables.row_order import require_oldest_first
from minerisk.tables.schema import Schema
from minerisk.tables.series import Timeline
from minerisk.tables.units import STATED_UNITS, StatedUnit, check_units, known_units, units_in_cells

MAX_WINDOW_CELLS = 250_000_000


@dataclass(frozen=True)
class Inputs:
    """All in the frame's own row order."""

    X: Floats
    """Rows × (window · columns), oldest step first. Text is coded, and a gap is NaN."""
    gaps: Bools
    """Rows × columns: the cells without a usable value, before any is filled from the past."""
    unseen: Bools
    """Rows × columns: the gaps that are labels which the schema does not know."""
    short_history: Bools
    """The rows with fewer predecessors than the window needs, since the last outage."""
    limits: LimitCheck
    """Of the cells as they were given: a filled gap neither reaches a limit nor clears it."""
    ranges: dict[int, Readings] = field(default_factory=dict)
    """By position, the columns in which some cell is a range or a bound."""
    ages: Ints | None = None
    """In a log, rows × columns: how many rows ago a gap's carried-forward reading was taken."""
    timeline: Timeline | None = None


def required_columns(schema: Schema) -> tuple[str, ...]:
    """The indicators, those with limits, and the columns that say whose past is whose.

    Parameters
    ----------
    schema : Schema

    Examples
    --------
    >>> required_columns(Schema(("K1",), "y", "regression", time="date"))
    ('K1', 'date')
    """
    limited = [limit.indicator for limit in schema.indicator_limits]
    return tuple(dict.fromkeys([*schema.columns, *limited, *_order_columns(schema)]))


def _order_columns(schema: Schema) -> list[str]:
    if schema.time is None:
        return []
    return [*schema.groups] if schema.time == "row" else [*schema.groups, schema.time]


def encode(schema: Schema, frame: pd.DataFrame, row_numbers: Ints | None = None) -> Inputs:
    """The matrix that a model reads.

    Parameters
    ----------
    schema : Schema
    frame : DataFrame
        Its columns match by name. Of a `Table`, pass `with_ranges`.
    row_numbers : array, optional
        What messages call the rows. By default they count from 1.

    Examples
    --------
    >>> encode(Schema(("K1",), "y", "regression"), pd.DataFrame({"k1": [">0.5"]})).X
    array([[0.5]])
    """
    if schema.time == "row":
        require_oldest_first(frame)
    columns = named_columns(required_columns(schema), frame)
    numeric = [name for name in schema.columns if name not in schema.categories]
    measured = [*numeric, *(each.indicator for each in schema.indicator_limits)]
    units = known_units(schema.units, schema.limits)
    readings = _read({name: columns[name] for name in measured}, schema.orders, units, row_numbers)
    X = np.empty((len(frame), len(schema.columns)))
    unseen = np.zeros(X.shape, bool)
    for index, name in enumerate(schema.columns):
        if name in schema.categories:
            cells = arrow_column(columns[name])
            codes, unseen[:, index] = code_labels(cells, schema.categories[name])
            X[:, index] = np.where(codes < 0, np.nan, codes)
        else:
            X[:, index] = readings[name].values
            unseen[readings[name].unreadable, index] = True
    inputs = Inputs(
        X,
        gaps=np.isnan(X),
        unseen=unseen,
        short_history=np.zeros(len(X), bool),
        limits=LimitCheck.of(schema.indicator_limits, readings, len(X)),
        ranges={
            schema.columns.index(name): readings[name]
            for name in numeric
            if readings[name].notations and (readings[name].lowest < readings[name].highest).any()
        },
    )
    if schema.time is None:
        return inputs

    if X.size * schema.window > MAX_WINDOW_CELLS:
        raise InputError(
            f"Windows of {schema.window} rows over this table make {X.size * schema.window:,} "
            f"values, and the limit is {MAX_WINDOW_CELLS:,}. Split the table or lower data.window."
        )
    series, timeline = schema.reading, timeline_of(schema, frame, row_numbers)
    _require_one_reading_a_moment(timeline, X)
    if series.delay and (anchor := schema.anchor) is not None:
        # A row's own target is what is asked for, so the model is shown an earlier one.
        X[:, anchor] = timeline.earlier(X[:, anchor], series.delay)
        inputs.ranges.pop(anchor, None)
    filled, ages = timeline.fill_forward(X)
    return replace(
        inputs,
        X=timeline.windows(filled, series.lags),
        gaps=np.isnan(X),
        ages=ages,
        short_history=timeline.lacks_history(series),
        timeline=timeline,
    )


def timeline_of(schema: Schema, frame: pd.DataFrame, row_numbers: Ints | None = None) -> Timeline:
    """The frame's rows in the order of `schema.time`."""
    assert schema.time is not None
    columns = named_columns(_order_columns(schema), frame)
    if schema.time == "row":
        times = np.arange(len(frame), dtype=float)
    else:
        times = to_times(columns[schema.time], row_numbers, dated=schema.reading.dated)
    groups = np.zeros(len(frame), np.intp)
    for name in schema.groups:
        groups = pd.factorize(groups * len(frame) + to_groups(columns[name], row_numbers))[0]
    return Timeline.of(times, groups, schema.reading)


def named_columns(names: Sequence[str], frame: pd.DataFrame) -> dict[str, pd.Series]:
    """For each of `names`, the frame's column that answers to it."""
    headers, columns = [], {}
    for header, column in frame.items():
        headers.append(header)
        columns[str(header)] = column
    found = match_columns(names, headers, "The input")
    return {name: columns[header] for name, header in zip(names, found, strict=True)}


def select_columns(names: Sequence[str], frame: pd.DataFrame) -> pd.DataFrame:
    """The frame's columns that answer to `names`, in that order and under those names.

    Parameters
    ----------
    names : sequence of str
        Matched as `match_columns` does. A missing one is an `InputError`.
    frame : DataFrame

    Examples
    --------
    >>> list(select_columns(["gas_content"], pd.DataFrame({"Site": [1], "Gas Content": [4.1]})))
    ['gas_content']
    """
    found = match_columns(names, frame.columns, "The input")
    return frame.rename(columns=str)[found].set_axis(list(names), axis="columns")


def read_columns(
    frame: pd.DataFrame,
    names: Sequence[str],
    orders: Mapping[str, Sequence[str]],
    units: Mapping[str, str],
    row_numbers: Ints | None = None,
) -> dict[str, Readings]:
    """The measurements under `names`. A stated unit that is not the one in `units` is refused."""
    return _read(named_columns(names, frame), orders, units, row_numbers)


def _read(
    columns: Mapping[str, pd.Series],
    orders: Mapping[str, Sequence[str]],
    units: Mapping[str, str],
    row_numbers: Ints | None,
) -> dict[str, Readings]:
    readings = {}
    for name, column in columns.items():
        readings[name] = own = to_readings(column, row_numbers, orders.get(name))
        check_units(name, stated_units(column, own, row_numbers), units)
    return readings


def stated_units(
    column: pd.Series, readings: Readings, row_numbers: Ints | None = None
) -> list[StatedUnit]:
    """Those in a row of units, in a name that the column had, and in its cells."""
    in_table = column.attrs.get(STATED_UNITS, {}).get(str(column.name), [])
    return [*in_table, *units_in_cells(readings, row_numbers)]


def _require_one_reading_a_moment(timeline: Timeline, X: Floats) -> None:
    counted_instead = X[timeline.order[timeline.place]]
    conflicts = (np.abs(X - counted_instead) > 0).any(axis=1).sum()
    if conflicts >= max(3, 0.3 * len(X)):
        raise InputError(
            f"{counted(conflicts, 'row')} share their time with another that has other readings. "
            "If they come from several sensors, give each a file of its own, or train with "
            "data.group."
        )
