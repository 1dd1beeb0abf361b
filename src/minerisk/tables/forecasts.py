"""What a log is to forecast, and from how much of its past."""

import re
from dataclasses import dataclass, replace
from math import ceil, inf

import numpy as np
import pandas as pd

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.tables.cells.dates import looks_like_dates
from minerisk.tables.cells.text import arrow_column
from minerisk.tables.indicators import columns_for
from minerisk.tables.inputs import timeline_of
from minerisk.tables.leaks.look_ahead import LONGEST_HORIZON, alarm_lead, lead
from minerisk.tables.persistence import Persistence, find_persistence
from minerisk.tables.schema import Schema
from minerisk.tables.series import Series, Timeline
from minerisk.tables.spec import DataSpec
from minerisk.tables.table import Table
from minerisk.tables.target import Target

MOST_STEPS = 10
"""A longer window is thinned to this many of its rows, the more the further back they lie."""
_OUTAGE = 5
"""As a multiple of the interval that nine in ten intervals stay within."""
_UNITS = {"秒钟?": "s", "分钟?": "min", "个?小时": "h", "天|日|d$": "D"}


@dataclass(frozen=True)
class Plan:
    series: Series
    persistence: Persistence
    own_past: bool
    """Whether the target's column is also an indicator."""
    leaks: dict[str, str]
    notices: list[Notice]


def plan_forecast(table: Table, spec: DataSpec, schema: Schema, target: Target) -> Plan:
    """Read the log's pace, and settle what is forecast from which latest known value."""
    series, notices = _pace(table, spec, schema)
    timeline = timeline_of(replace(schema, series=series), table.with_ranges, table.row_numbers)
    roles = {target.name, schema.time, *replace(schema, series=series).groups}
    numbers = table.frame.select_dtypes("float64")
    readings = {name: numbers[name].to_numpy() for name in numbers if name not in roles}
    if spec.ahead:
        series, persistence = _ahead(spec, series, target, timeline)
        own_past = True
    else:
        persistence = find_persistence(table, spec, target, timeline, readings)
        own_past = persistence.column == target.name and _needs_own_past(
            table, spec, target, persistence.values, readings
        )
        if own_past:
            series = replace(series, delay=persistence.horizon)
            notices.append(Notice("columns.own_past", target=target.name))
    if not target.levels and (own_past or persistence.column != target.name):
        series = replace(series, anchor=persistence.column)

    leaks = {}
    if series.anchor or series.ahead:
        latest = readings.get(persistence.column, target.values)
        leaks = {
            name: "looks_ahead"
            for name, values in readings.items()
            if name != persistence.column and _looks_ahead(timeline, values, latest)
        }
    elif series.step:
        # Rows of an ordinary table may share a date, and are all kept.
        series = replace(series, step=0.0, regular=False)
    if (repeats := table.row_numbers[timeline.superseded].tolist()) and series.step:
        notices.append(Notice("columns.repeated_times", count=len(repeats), rows=repeats))
    return Plan(series, persistence, own_past, leaks, notices)


def with_window(series: Series, asked: int | None, horizon: int, n_rows: int) -> Series:
    """A forecast's window is four horizons by default, within 12 to 60 rows."""
    if not (series.anchor or series.ahead):
        return replace(series, lags=tuple(reversed(range(asked or 1))))
    window = asked or max(2, min(max(4 * horizon, 12), 60, n_rows // 10))
    lags = [0]
    for steps_left in range(min(window, MOST_STEPS) - 1, 0, -1):
        # The even step, on a logarithmic scale, that would end at the window's first row.
        growth = (window / (lags[-1] + 1)) ** (1 / steps_left)
        lags.append(max(lags[-1] + 1, round((lags[-1] + 1) * growth) - 1))
    return replace(series, lags=tuple(reversed(lags)))


def _pace(table: Table, spec: DataSpec, schema: Schema) -> tuple[Series, list[Notice]]:
    more_groups = tuple(columns_for(table, "group", spec.group_columns[1:]))
    dated = schema.time != "row" and looks_like_dates(arrow_column(table.frame[schema.time]))
    series = Series(more_groups=more_groups, dated=dated)
    timeline = timeline_of(replace(schema, series=series), table.with_ranges, table.row_numbers)
    if np.ptp(timeline.times) == 0:
        raise InputError(f"data.time: '{spec.time}' is the same in every row. Name another column.")
    intervals = timeline.intervals()
    if not len(pauses := intervals[intervals > 0]):
        return series, []
    series = replace(series, outage=_OUTAGE * float(np.quantile(pauses, 0.9)))
    notices = []
    if outages := int((pauses > series.outage).sum()):
        notices.append(Notice("columns.outages", count=outages, pause=_span(series.outage, dated)))
    if len(pauses) <= len(intervals) / 2:
        if schema.group is None:
            notices.append(Notice("columns.shared_times", column=schema.time))
        return series, notices
    step = float(np.median(pauses))
    regular = bool(np.mean(np.abs(pauses - step) <= step / 4) >= 0.8)
    # Rows in file order have no pauses.
    outage = inf if schema.time == "row" else series.outage
    return replace(series, step=step, regular=regular, outage=outage), notices


def _ahead(
    spec: DataSpec, series: Series, target: Target, timeline: Timeline
) -> tuple[Series, Persistence]:
    if not series.step:
        raise InputError(
            f"data.ahead needs one reading a moment, but most rows share their '{spec.time}'."
            " Name the columns that tell the sensors apart in data.group, or set data.time=row."
        )
    asked = str(spec.ahead).strip()
    if asked.isdecimal() and int(asked):
        steps = int(asked)
        series = replace(
            series, ahead=steps * series.step, ahead_rows=0 if series.regular else steps
        )
    else:
        seconds = _seconds(asked, series)
        steps = ceil(seconds / series.step - 0.05)
        series = replace(series, ahead=steps * series.step if series.regular else seconds)
    if series.ahead_rows or not series.dated:
        later = Notice("columns.readings", count=steps)
    else:
        later = _span(series.ahead, dated=True)
    said = Notice("columns.ahead", target=target.name, later=later)
    return series, Persistence(target.name, steps, timeline.latest(target.values, 0), said)


def _seconds(duration: str, series: Series) -> float:
    text = duration
    for pattern, unit in _UNITS.items():
        text = re.sub(f"(?<![a-z])({pattern})", unit, text)
    seconds = np.nan
    if re.search("[a-zA-Z]", text):
        seconds = pd.to_timedelta([text], errors="coerce").total_seconds()[0]
    if not seconds > 0:
        raise InputError(
            "data.ahead must be a number of steps from 1 up, or a duration such as 30min, 2h or "
            f"1d, not '{duration}'."
        )
    if not series.dated:
        raise InputError(f"data.ahead={duration} needs dates in data.time. Give a number of steps.")
    if seconds < series.step * 0.75:
        raise InputError(
            f"data.ahead={duration} is less than the {_span(series.step, True)} between readings."
        )
    return float(seconds)


def _span(length: float, dated: bool) -> Notice:
    if dated:
        for unit, seconds in (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 0)):
            if length >= 2 * seconds:
                return Notice(f"columns.{unit}", count=round(length / (seconds or 1), 1))
    return Notice("columns.time_units", count=length)


def _needs_own_past(
    table: Table, spec: DataSpec, target: Target, latest: Floats, readings: dict[str, Floats]
) -> bool:
    """Whether the target's past halves the error that a linear fit on the other columns leaves.

    Otherwise it is not worth asking for the target's column with every prediction.
    """
    if target.levels or target.name in columns_for(table, "ignore", spec.ignore):
        return False
    if spec.columns:
        return target.name in columns_for(table, "columns", spec.columns)
    ignored = columns_for(table, "ignore", spec.ignore)
    known = ~np.isnan(target.values + latest)
    others = pd.DataFrame(readings, range(len(known))).drop(columns=ignored, errors="ignore")[known]
    others = others.fillna(others.mean()).fillna(0).assign(**{"": 1.0}).to_numpy()
    if len(others) < max(20, 2 * others.shape[1]):
        return False
    both = np.column_stack([target.values[known], latest[known]])
    residuals = both - others @ np.linalg.lstsq(others, both, rcond=None)[0]
    return bool(residuals.std(axis=0).all() and np.corrcoef(residuals.T)[0, 1] ** 2 >= 0.5)


def _looks_ahead(timeline: Timeline, column: Floats, latest: Floats) -> bool:
    horizons = range(1, LONGEST_HORIZON + 1)
    return bool(lead(timeline, column, latest, horizons) or alarm_lead(timeline, column, latest))
