"""Why a row alarms, and why it cannot be cleared."""

from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Bools, Ints
from minerisk.notices import Notice
from minerisk.recipes.forecast import Forecast
from minerisk.tables import Schema
from minerisk.tables.limits import LimitCheck
from minerisk.tables.verdicts import Reasons, verdicts

ALARM_CHANCE = 0.5


@dataclass(frozen=True)
class Findings:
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
    """The rows in which the hazard is possible if the gaps hide the worst values seen."""
    limits: LimitCheck | None

    def doubts(self, columns: tuple[str, ...]) -> dict[str, Bools]:
        doubts: dict[str, Bools] = {Notice("verdict.blank"): self.blank}
        for kind in ("no_data", "far", "open_ended", "unseen"):
            cells = getattr(self, kind)
            for column in np.flatnonzero(cells.any(axis=0)):
                doubts[Notice(f"verdict.{kind}", column=columns[column])] = cells[:, column]
        return doubts


@dataclass(frozen=True)
class Judgement:
    forecast: Forecast
    findings: Findings
    alarms: Reasons
    doubts: Reasons

    @property
    def verdicts(self) -> Ints:
        return verdicts(len(self.forecast.predicted), self.alarms, self.doubts)


def hazard_is_possible(schema: Schema, forecast: Forecast) -> Bools:
    """The rows whose set holds a hazardous class, or whose interval reaches the target's limit."""
    if forecast.sets is not None:
        return np.any(forecast.sets[:, 1:], axis=1)
    assert forecast.bounds is not None
    if (limit := schema.target_limit) is None:
        return np.zeros(len(forecast.bounds), bool)
    # An open bound reaches only a limit that lies on its side.
    lower, upper = np.nan_to_num(forecast.bounds).T
    return (lower <= limit.at_or_below) | (upper >= limit.at_or_above)


def judge(
    schema: Schema, forecast: Forecast, findings: Findings, own_labels: Ints, signed: set[str]
) -> Judgement:
    """`own_labels` are the model's, before the limits. `signed` columns can go below zero."""
    limits = findings.limits
    alarms = limits.alarms(schema.orders) if limits else {}
    doubts = findings.doubts(schema.columns) | (limits.doubts(signed) if limits else {})
    answered, possible = ~findings.blank, hazard_is_possible(schema, forecast)
    if schema.levels:
        for code, level in enumerate(schema.levels[1:], 1):
            alarms[Notice("verdict.hazard", level=level)] = answered & (own_labels == code)
        doubt = Notice("verdict.hazard_possible")
    elif (limit := schema.target_limit) is not None:
        assert forecast.chance is not None
        values = forecast.predicted
        reached = (values <= limit.at_or_below) | (values >= limit.at_or_above)
        likely = answered & (reached | (forecast.chance > ALARM_CHANCE))
        alarms[Notice("verdict.limit_likely", target=schema.target)] = likely
        doubt = Notice("verdict.limit_possible", target=schema.target)
    else:
        possible, doubt = answered, Notice("verdict.no_target_limit", target=schema.target)
    for reason, rows in (
        (Notice("verdict.gap_could_hide"), findings.could_hide),
        (doubt, possible),
    ):
        # Beside an alarm, or a fault in the row, it would go without saying.
        doubts[reason] = rows & ~np.any([*alarms.values(), *doubts.values()], axis=0)
    return Judgement(forecast, findings, alarms, doubts)
