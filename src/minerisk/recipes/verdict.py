"""Why a row alarms, and why it cannot be cleared."""

from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Bools, Ints
from minerisk.notices import Notice
from minerisk.recipes.forecast import Forecast
from minerisk.tables import Schema
from minerisk.tables.limits import LimitCheck, written
from minerisk.tables.verdicts import Reasons, verdicts

ALARM_CHANCE = 0.5
WARNING_MISS_COST = 3
"""In a forecast, a missed crossing counts for this many false alarms."""


@dataclass(frozen=True)
class RowFindings:
    """What is amiss with some rows. The first four arrays are rows × columns."""

    no_data: Bools
    far: Bools
    open_ended: Bools
    """Cells such as `>10`, which give no more than a lower bound."""
    unseen: Bools
    """Labels that training never saw."""
    blank: Bools
    """The rows in which none of the model's indicators was measured."""
    could_hide: Bools
    """Rows × columns: the gaps that allow the hazard if they hide the worst values seen."""
    limits: LimitCheck | None
    past: dict[str, Bools]
    """In a log, the doubts about what came before each row."""

    def doubts(self, columns: tuple[str, ...]) -> dict[str, Bools]:
        doubts: dict[str, Bools] = {Notice("verdict.blank"): self.blank}
        for kind in ("no_data", "far", "open_ended", "unseen"):
            cells = getattr(self, kind)
            for column in np.flatnonzero(cells.any(axis=0)):
                doubts[Notice(f"verdict.{kind}", column=columns[column])] = cells[:, column]
        return doubts | self.past


@dataclass(frozen=True)
class Judgement:
    forecast: Forecast
    findings: RowFindings
    alarms: Reasons
    doubts: Reasons

    @property
    def verdicts(self) -> Ints:
        return verdicts(len(self.forecast.predicted), self.alarms, self.doubts)


def hazard_is_possible(schema: Schema, forecast: Forecast, coverage: float) -> Bools:
    """The rows whose set holds a hazardous class, or whose interval reaches the target's limit."""
    if forecast.sets is not None:
        return np.any(forecast.sets[:, 1:], axis=1)
    assert forecast.bounds is not None
    if (limit := schema.target_limit) is None:
        return np.zeros(len(forecast.bounds), bool)
    # An open bound reaches only a limit that lies on its side.
    lower, upper = np.nan_to_num(forecast.bounds).T
    possible = (lower <= limit.at_or_below) | (upper >= limit.at_or_above)
    if schema.anchor is not None and forecast.chance is not None:
        # The limit may be passed on the way to the value that the interval is for.
        possible |= forecast.chance > (1 - coverage) / 2
    return possible


def judge(
    schema: Schema,
    forecast: Forecast,
    findings: RowFindings,
    own_labels: Ints,
    signed: set[str],
    coverage: float,
) -> Judgement:
    """`own_labels` are the model's, before the limits. `signed` columns can go below zero."""
    limits = findings.limits
    alarms = limits.alarms(schema.orders) if limits else {}
    doubts = findings.doubts(schema.columns) | (limits.doubts(signed) if limits else {})
    answered, possible = ~findings.blank, hazard_is_possible(schema, forecast, coverage)
    if schema.levels:
        for code, level in enumerate(schema.levels[1:], 1):
            alarms[Notice("verdict.hazard", level=level)] = answered & (own_labels == code)
        doubt = Notice("verdict.hazard_possible")
    elif (limit := schema.target_limit) is not None:
        assert forecast.chance is not None
        values = forecast.predicted
        reached = (values <= limit.at_or_below) | (values >= limit.at_or_above)
        kind, chance = "limit_likely", ALARM_CHANCE
        if schema.anchor is not None:
            kind, chance = "limit_soon", 1 / (1 + WARNING_MISS_COST)
        likely = answered & (reached | (forecast.chance > chance))
        ends = [written(end) for end in (limit.at_or_below, limit.at_or_above) if np.isfinite(end)]
        alarms[Notice(f"verdict.{kind}", target=schema.target, limit=ends)] = likely
        doubt = Notice("verdict.limit_possible", target=schema.target, limit=ends)
    else:
        possible, doubt = answered, Notice("verdict.no_target_limit", target=schema.target)
    # Beside an alarm, or a fault in the row, these would go without saying.
    unexplained = ~np.any([*alarms.values(), *doubts.values()], axis=0)
    for column in np.flatnonzero(findings.could_hide.any(axis=0)):
        hiding = Notice("verdict.gap_could_hide", column=schema.columns[column])
        doubts[hiding] = findings.could_hide[:, column] & unexplained
    doubts[doubt] = possible & unexplained & ~findings.could_hide.any(axis=1)
    return Judgement(forecast, findings, alarms, doubts)
