"""A model's judgement of some rows, as the table that users read."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import pandas as pd

from minerisk.arrays import Floats
from minerisk.notices import Notice
from minerisk.recipes.conformal import ClassSets, Intervals
from minerisk.recipes.forecast import Forecast
from minerisk.recipes.training_range import TrainingRange
from minerisk.recipes.verdict import Judgement, RowFindings
from minerisk.tables import Inputs, Schema, encode
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.cells.text import arrow_column
from minerisk.tables.flags import flagged_names
from minerisk.tables.inputs import forecast_times, select_columns
from minerisk.tables.limits import LimitCheck
from minerisk.tables.names import find_column
from minerisk.tables.verdicts import verdict_columns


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


def answer_table(
    model: Judge,
    frame: pd.DataFrame,
    drivers: Callable[[Floats, Forecast], list[str]] | None = None,
) -> pd.DataFrame:
    schema = model.schema
    inputs = encode(schema, frame)
    judged = model.judge_inputs(inputs)
    names, found = schema.columns, judged.findings
    table = pd.DataFrame(forecast_columns(judged.forecast, schema.levels))
    if "p_over_limit" in table:
        table["p_over_limit"] = table["p_over_limit"].mask(found.far.any(axis=1))
    if drivers:
        table["drivers"] = drivers(inputs.X, judged.forecast)
    gaps = inputs.gaps | found.no_data
    table["imputed"] = flagged_names(gaps, names)
    if found.blank.any():
        # A guess from no evidence would look like any other prediction.
        table = table.mask(pd.Series(found.blank), axis=0)
    series, time = schema.reading, schema.time
    if inputs.timeline and series.ahead and time and time != "row":
        given = select_columns([time], frame)[time]
        table.insert(0, "forecast_for", forecast_times(inputs.timeline, series, given))
    outside = ~gaps & model.seen.outside(inputs.X[:, -len(names) :])
    table["out_of_range"] = flagged_names(outside, names)
    table["note"] = _notes(model, found)
    if model.gives_verdicts:
        cleared = Notice("verdict.clear", coverage=100 * model.conformal.level)
        limits = inputs.limits.beside(_measured_target(schema, frame))
        alarms = {**limits.alarms(schema.orders), **judged.alarms}
        columns = verdict_columns(len(table), alarms, judged.doubts, cleared)
        table = table.assign(**columns, over_limit=limits.names_reached())
    return table.set_axis(frame.index)


def forecast_columns(forecast: Forecast, levels: tuple[str, ...]) -> dict[str, Any]:
    """As users read it, in new predictions and in held-out ones alike."""
    if forecast.bounds is not None:
        lower, upper = np.where(np.isinf(forecast.bounds), np.nan, forecast.bounds).T
        chance = {} if forecast.chance is None else {"p_over_limit": forecast.chance}
        return {"prediction": forecast.predicted, "lower": lower, "upper": upper, **chance}
    assert forecast.probabilities is not None and forecast.sets is not None
    return {
        "prediction": pd.array(levels, dtype="str").take(forecast.predicted),
        **{f"p_{level}": own for level, own in zip(levels, forecast.probabilities.T, strict=True)},
        "prediction_set": flagged_names(forecast.sets, levels),
    }


def _measured_target(schema: Schema, frame: pd.DataFrame) -> LimitCheck:
    """A row may come with its target measured, and past its limit. Words there are let be."""
    target, limit = schema.target, schema.target_limit
    frame = frame.rename(columns=str)
    if limit is None or (name := find_column(target, list(frame.columns))) is None:
        return LimitCheck.of((), {}, len(frame))
    readings = read_numbers(arrow_column(frame[name]), name=name)
    return LimitCheck.of([limit], {target: readings}, len(frame))


def _notes(model: Judge, found: RowFindings) -> pd.api.extensions.ExtensionArray:
    answered = ~found.blank
    notes = found.doubts(model.schema.columns)
    if isinstance(model.conformal, ClassSets):
        for code in model.conformal.too_rare:
            notes[Notice("verdict.too_rare", level=model.schema.levels[code])] = answered
    elif np.isinf(model.conformal.above):
        notes[Notice("verdict.no_interval")] = answered
    return flagged_names(np.column_stack(list(notes.values())), list(notes))
