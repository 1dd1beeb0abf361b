"""Persistence: the latest known value of a series' target, which a forecast has to beat."""

from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.tables.cells.labels import code_labels
from minerisk.tables.cells.text import arrow_column
from minerisk.tables.indicators import column_for
from minerisk.tables.series import Timeline
from minerisk.tables.spec import DataSpec
from minerisk.tables.table import Table
from minerisk.tables.target import Target

_LONGEST_HORIZON = 120
"""How far ahead a target is looked for among the other columns."""


@dataclass(frozen=True)
class Persistence:
    column: str
    """The one that holds the target's latest known value: the target itself, or another."""
    horizon: int
    values: Floats
    """For each row of the table, that value or class code, or NaN."""


def find_persistence(
    table: Table, spec: DataSpec, target: Target, timeline: Timeline
) -> Persistence:
    """By `data.persistence` and `data.horizon`, or else from a column that the target foretells."""
    given = column_for(table, "persistence", spec.persistence)
    if given == target.name:
        raise InputError(
            "data.persistence cannot be the target, which is unknown when the forecast is made. "
            "Leave it out, and the target of data.horizon rows earlier is used."
        )
    horizons = range(spec.horizon or 1, (spec.horizon or _LONGEST_HORIZON) + 1)
    for name in [given] if given else table.frame.columns.drop(target.name):
        values = _on_target_scale(table, name, target)
        if values is not None:
            horizon = timeline.lead(target.values, values, horizons)
            if horizon or given:
                return Persistence(name, horizon or horizons.start, timeline.latest(values, 0))
    if given:
        raise InputError(
            f"data.persistence: '{given}' does not hold values of '{target.name}'. Name the column "
            "with the latest reading of the same quantity."
        )
    return Persistence(target.name, horizons.start, timeline.latest(target.values, horizons.start))


def _on_target_scale(table: Table, name: str, target: Target) -> Floats | None:
    """The column as values or class codes of the target; None if it holds anything else."""
    values = table.frame[name]
    if not target.levels:
        return values.to_numpy() if values.dtype == np.float64 else None
    if values.nunique() > len(target.levels):
        return None
    codes, unseen = code_labels(arrow_column(values), target.levels)
    return None if unseen.any() else np.where(codes < 0, np.nan, codes)
