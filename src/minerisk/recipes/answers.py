"""A model's judgement of some rows, as the columns that users read."""

import datetime
from collections.abc import Callable
from typing import Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from minerisk.arrays import Floats
from minerisk.notices import Notice
from minerisk.recipes.conformal import ClassSets, Intervals
from minerisk.recipes.forecast import Forecast
from minerisk.recipes.training_range import TrainingRange
from minerisk.recipes.verdict import Judgement, RowFindings
from minerisk.tables import Inputs, Schema, encode
from minerisk.tables.cells.text import arrow_column, distinct
from minerisk.tables.flags import flagged_names
from minerisk.tables.inputs import named_columns
from minerisk.tables.limits import LimitCheck
from minerisk.tables.measured_target import read_measured, target_column
from minerisk.tables.result_table import Column, TextColumn, emptied
from minerisk.tables.series import Series, Timeline
from minerisk.tables.verdicts import Reasons, verdict_columns, worded

_UTC_OFFSET = r":\d\d(?:\.\d+)? ?(?P<offset>Z|[+-]\d\d(?::?\d\d)?)\s*$"


class Judge(Protocol):
    """What the table needs of a model."""

    @property
    def schema(self) -> Schema: ...
    @property
    def seen(self) -> TrainingRange: ...
    @property
    def conformal(self) -> ClassSets | Intervals: ...
    @property
    def gives_verdicts(self) -> bool: ...
    def judge_inputs(self, inputs: Inputs) -> Judgement: ...


def answer_columns(
    model: Judge,
    frame: pd.DataFrame,
    drivers: Callable[[Floats, Forecast], list[str]] | None = None,
) -> dict[str, Column]:
    """The model's columns for each row of `frame`. `drivers` adds theirs."""
    schema = model.schema
    inputs = encode(schema, frame)
    judged = model.judge_inputs(inputs)
    names, found, forecast = schema.columns, judged.findings, judged.forecast
    gaps = inputs.gaps | found.no_data

    guesses = forecast_columns(forecast, schema.levels)
    if forecast.chance is not None:
        guesses["p_over_limit"] = np.where(found.far.any(axis=1), np.nan, forecast.chance)
    if drivers:
        guesses["drivers"] = TextColumn(drivers(inputs.X, forecast), np.arange(len(frame)))
    guesses["imputed"] = flagged_names(gaps, names)
    # A guess from no evidence would look like any other prediction.
    columns = emptied(guesses, found.blank)

    series, time = schema.reading, schema.time
    if inputs.timeline and series.ahead and time and time != "row":
        given = named_columns([time], frame)[time]
        columns = {"forecast_for": _forecast_times(inputs.timeline, series, given), **columns}
    outside = ~gaps & model.seen.outside(inputs.X[:, -len(names) :])
    columns["out_of_range"] = flagged_names(outside, names)
    columns["note"] = worded(len(frame), _notes(model, found))
    if model.gives_verdicts:
        cleared = Notice("verdict.clear", coverage=100 * model.conformal.level)
        limits, unread = _with_measured_target(inputs.limits, schema, frame)
        alarms = {**limits.alarms(schema.orders), **judged.alarms}
        columns |= verdict_columns(len(frame), alarms, {**judged.doubts, **unread}, cleared)
        columns["over_limit"] = limits.names_reached()
    return columns


def forecast_columns(forecast: Forecast, levels: tuple[str, ...]) -> dict[str, Floats | TextColumn]:
    """As users read it, in new predictions and in held-out ones alike."""
    if forecast.bounds is not None:
        lower, upper = np.where(np.isinf(forecast.bounds), np.nan, forecast.bounds).T
        chance = {} if forecast.chance is None else {"p_over_limit": forecast.chance}
        return {"prediction": forecast.predicted, "lower": lower, "upper": upper, **chance}
    assert forecast.probabilities is not None and forecast.sets is not None
    return {
        "prediction": TextColumn(levels, forecast.predicted),
        **{f"p_{level}": own for level, own in zip(levels, forecast.probabilities.T, strict=True)},
        "prediction_set": flagged_names(forecast.sets, levels),
    }


def _forecast_times(
    timeline: Timeline, series: Series, given: pd.Series
) -> Floats | ExtensionArray:
    """The time that each row's forecast is for. A date is text, with its row's offset from UTC."""
    times = timeline.times[timeline.place] + series.ahead
    if not series.dated:
        return times
    found = pc.extract_regex(arrow_column(given.astype(str)), _UTC_OFFSET)
    offsets, which = distinct(pc.struct_field(found, "offset"))
    clocks = [datetime.time.fromisoformat("00:00" + (zone or "Z")) for zone in offsets.to_pylist()]
    shifts = np.array([clock.utcoffset() for clock in clocks], "timedelta64[s]")
    local = pa.array(times.round().astype("datetime64[s]") + shifts[which]).cast(offsets.type)
    text = pc.binary_join_element_wise(local, offsets.take(which), pa.scalar("", offsets.type))
    return pd.array(text, dtype="str")


def _with_measured_target(
    limits: LimitCheck, schema: Schema, frame: pd.DataFrame
) -> tuple[LimitCheck, Reasons]:
    """A row may come with its target measured. A cell that cannot be read may be past the limit."""
    target, limit = schema.target, schema.target_limit
    if limit is None or not (name := target_column(schema, [*map(str, frame.columns.tolist())])):
        return limits, {}
    readings, unread = read_measured(schema, named_columns([name], frame)[name])
    limits = limits.beside(LimitCheck.of([limit], {target: readings}, len(frame)))
    return limits, {Notice("verdict.unreadable_limit", column=target): unread}


def _notes(model: Judge, found: RowFindings) -> Reasons:
    answered = ~found.blank
    notes = found.doubts(model.schema.columns)
    if isinstance(model.conformal, ClassSets):
        for code in model.conformal.too_rare:
            notes[Notice("verdict.too_rare", level=model.schema.levels[code])] = answered
    elif np.isinf(model.conformal.above):
        notes[Notice("verdict.no_interval")] = answered
    return notes
