"""Persistence: the latest known value of a series' target, which a forecast has to beat."""

from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.tables.cells.labels import code_labels
from minerisk.tables.cells.text import arrow_column
from minerisk.tables.indicators import column_for
from minerisk.tables.leaks.look_ahead import LONGEST_HORIZON, alarm_lead, lead
from minerisk.tables.series import Timeline
from minerisk.tables.spec import DataSpec
from minerisk.tables.table import Table
from minerisk.tables.target import Target


@dataclass(frozen=True)
class Persistence:
    column: str
    """The one that holds the target's latest known value: the target itself, or another."""
    horizon: int
    values: Floats
    """For each row of the table, that value or class code, or NaN."""
    notice: Notice


def find_persistence(
    table: Table, spec: DataSpec, target: Target, timeline: Timeline, readings: dict[str, Floats]
) -> Persistence:
    """By `data.persistence` and `data.horizon`, or else from a column that the target foretells.

    `readings` are the table's other columns of numbers.
    """
    given = column_for(table, "persistence", spec.persistence)
    if given == target.name:
        raise InputError(
            "data.persistence cannot be the target, which is unknown when the forecast is made. "
            "Leave it out, and the target of data.horizon rows earlier is used."
        )
    horizons = range(spec.horizon or 1, (spec.horizon or LONGEST_HORIZON) + 1)
    for name in [given] if given else table.frame.columns.drop(target.name):
        values = _on_target_scale(table, name, target)
        if values is not None and (
            (found := lead(timeline, target.values, values, horizons)) or given
        ):
            rows = found or horizons.start
            said = Notice("columns.other_persistence", column=name, target=target.name, rows=rows)
            return Persistence(name, rows, timeline.latest(values, 0), said)
    if given:
        raise InputError(
            f"data.persistence: '{given}' does not hold values of '{target.name}'. Name the column "
            "with the latest reading of the same quantity."
        )
    horizon = known_after = spec.horizon or 1
    facts = {"target": target.name, "rows": horizon}
    said = Notice(
        "columns.own_persistence_ahead" if horizon > 1 else "columns.own_persistence", **facts
    )
    for name, values in readings.items():
        if spec.horizon is None and target.levels:
            if found := alarm_lead(timeline, target.values, values):
                horizon = known_after = found
                said = Notice("columns.alarm_label", target=target.name, column=name, rows=found)
                break
        elif horizon > 1 and _move_together(timeline, target.values, values):
            known_after, said = 1, Notice("columns.not_ahead", column=name, **facts)
            break
    return Persistence(target.name, horizon, timeline.latest(target.values, known_after), said)


def _move_together(timeline: Timeline, target: Floats, column: Floats) -> bool:
    """Whether their changes from row to row agree, as a later value's could not."""
    changes = np.array([each - timeline.earlier(each, 1) for each in (target, column)])
    if not np.nanvar(changes[0]) < np.nanvar(target):
        # With no memory in the target, persistence is as poor at any lag.
        return False
    # Smooth series share a trend at any lag, and second differences take it out.
    changes = np.diff(changes[:, timeline.order])
    changes = changes[:, ~np.isnan(changes).any(axis=0)]
    if changes.shape[1] < 20 or not np.ptp(changes, axis=1).all():
        return False
    return bool(abs(np.corrcoef(changes)[0, 1]) > max(0.3, 5 / np.sqrt(changes.shape[1])))


def _on_target_scale(table: Table, name: str, target: Target) -> Floats | None:
    """The column as values or class codes of the target; None if it holds anything else."""
    values = table.frame[name]
    if not target.levels:
        return values.to_numpy() if values.dtype == np.float64 else None
    if values.nunique() > len(target.levels):
        return None
    codes, unseen = code_labels(arrow_column(values), target.levels)
    return None if unseen.any() else np.where(codes < 0, np.nan, codes)
