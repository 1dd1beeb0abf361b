"""Early warnings, scored as an operator would score them, beside a threshold on the reading."""

from dataclasses import replace
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.evaluation.held_out import HeldOut
from minerisk.recipes.verdict import WARNING_MISS_COST
from minerisk.tables.dataset import Dataset
from minerisk.tables.schema import Schema
from minerisk.tables.verdicts import ALARM, CLEAR

_MINUTES_A_DAY = 1440


def gives_warnings(schema: Schema) -> bool:
    """Whether a model forecasts from a latest reading, and knows the limit on it."""
    return schema.anchor is not None and schema.target_limit is not None


def crossings(data: Dataset) -> dict[str, Any]:
    """The fields of `HeldOut` that warnings are scored by. None, unless the model gives any."""
    if not gives_warnings(data.schema):
        return {}
    assert data.times is not None
    below = _excess(data) < 0
    codes = data.series if data.groups is None else data.groups
    return {
        "hazardous": ~below | _reaches_limit(data),
        "below_limit": below,
        "series": np.zeros(len(below), np.intp) if codes is None else codes,
        "minutes": data.times / 60 if data.schema.reading.dated else None,
    }


def threshold_verdicts(data: Dataset, train: Ints, test: Ints) -> Ints:
    """Alarms from the threshold on the latest reading that cost least over the training rows."""
    excess, soon = _excess(data), _reaches_limit(data)
    pending = train[excess[train] < 0]
    levels, codes = np.unique(excess[pending], return_inverse=True)
    gains = np.bincount(codes, np.where(soon[pending], WARNING_MISS_COST, -1), len(levels))
    # Lowering the threshold from the limit itself takes in one level after another.
    thresholds = np.r_[0, levels[::-1]]
    threshold = thresholds[np.argmax(np.r_[0, np.cumsum(gains[::-1])])]
    return np.where(excess[test] >= threshold, ALARM, CLEAR)


def warning_scores(held: HeldOut) -> dict[str, float]:
    """The share of crossings caught, the mean warning that those gave, and the false alarms.

    A crossing is an unbroken run of rows that are still below the limit, and will reach it within
    the horizon. An alarm on other rows is false once for each horizon that it lasts, but one that
    runs on into a crossing may be a horizon early.
    """
    if held.below_limit is None or held.verdict is None:
        return {}
    warning, false_alarms, exposure = _tally(held)
    warned, rate = _names(held)
    caught = float(warning.notna().mean())
    return {
        "crossings_caught": caught,
        warned: float(warning.mean()),
        rate: false_alarms / exposure,
    }


def warning_bounds(held: HeldOut) -> dict[str, tuple[float, float]]:
    """The exact 95% intervals that so few crossings (binomial) and false alarms (Poisson) allow."""
    from scipy.special import betaincinv, gammaincinv

    if held.below_limit is None or held.verdict is None:
        return {}
    warning, false_alarms, exposure = _tally(held)
    caught, missed = warning.count(), warning.isna().sum()
    fewest = gammaincinv(false_alarms, 0.025) if false_alarms else 0.0
    return {
        "crossings_caught": (
            float(betaincinv(caught, missed + 1, 0.025)) if caught else 0.0,
            float(betaincinv(caught + 1, missed, 0.975)) if missed else 1.0,
        ),
        _names(held)[1]: (fewest / exposure, gammaincinv(false_alarms + 1, 0.975) / exposure),
    }


def as_alarms(held: HeldOut) -> HeldOut | None:
    """The rows below the limit as two classes, with the threshold's alarms as `threshold`."""
    if held.below_limit is None or not held.below_limit.any():
        return None
    held = held.take(held.below_limit)
    assert held.hazardous is not None
    labels = [
        np.asarray(verdict == ALARM, np.intp)
        for verdict in (held.verdict, held.references["persistence_verdict"])
    ]
    view = HeldOut(held.repeat, held.row, held.hazardous.astype(np.intp), labels[0])
    return replace(
        view,
        levels=("below", "crossing"),
        ordered=True,
        horizon=held.horizon,
        group=held.group,
        references={"threshold": labels[1]},
    )


def _names(held: HeldOut) -> tuple[str, str]:
    if held.minutes is None:
        return "warning_rows", "false_alarms_per_1000"
    return "warning_minutes", "false_alarms_a_day"


def _tally(held: HeldOut) -> tuple[pd.Series, float, float]:
    """Each crossing's warning or NaN, the false alarms, and the days or thousands of rows."""
    assert held.series is not None and held.hazardous is not None
    assert held.below_limit is not None and held.verdict is not None
    order = np.argsort(held.series, kind="stable")
    series, below = held.series[order], held.below_limit[order]
    soon, alarm = held.hazardous[order] & below, (held.verdict[order] == ALARM) & below
    clock = np.arange(len(order)) if held.minutes is None else held.minutes[order]
    steps = np.diff(clock)[np.diff(series) == 0]
    step = float(np.median(steps)) if len(steps) else nan

    rows = pd.DataFrame({"time": clock, "alarm_time": np.where(alarm, clock, nan)})
    runs = rows[soon].groupby(_runs(soon, series)[soon])
    # The reading after a run's last row is the one that crosses.
    warning = runs["time"].max() + step - runs["alarm_time"].min()
    horizon, alarms = held.horizon or 1, _runs(alarm, series)
    idle, apt = (np.bincount(alarms, alarm & rows) for rows in (~soon, soon))
    false_alarms = np.ceil(np.maximum(idle - horizon * (apt > 0), 0) / horizon).sum()
    exposure = len(order) / 1000 if held.minutes is None else len(order) * step / _MINUTES_A_DAY
    return warning, float(false_alarms), exposure or nan


def _excess(data: Dataset) -> Floats:
    """How far the latest reading is past the nearer side of the limit. Negative while short."""
    limit, latest = data.schema.target_limit, data.newest[:, data.schema.anchor]
    assert limit is not None
    return np.maximum(latest - limit.at_or_above, limit.at_or_below - latest)


def _reaches_limit(data: Dataset) -> Bools:
    limit = data.schema.target_limit
    assert limit is not None
    lowest, highest = (data.y, data.y) if data.extremes is None else data.extremes.T
    return (highest >= limit.at_or_above) | (lowest <= limit.at_or_below)


def _runs(flags: Bools, series: Ints) -> Ints:
    """A code for each unbroken run of equal flags."""
    return np.cumsum(np.r_[0, (flags[1:] != flags[:-1]) | (np.diff(series) != 0)])
