"""A model in service: which indicators have moved, and whether it errs more than it promised."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.metrics import describe, proportions
from minerisk.evaluation.sequential import Change, independent_step, watch

# The 5% chance of a false alert in a year, shared out. Errors get the most, since a row that is
# only right or wrong says less than a reading does.
VALUES_LEVEL, GAPS_LEVEL, ERRORS_LEVEL, COVERAGE_LEVEL = 0.012, 0.003, 0.03, 0.005
MOST_TESTED = 20_000
"""Of more rows than this, the latest are tested."""
OTHER_UNIT = 3
"""Readings that have grown or shrunk by this factor may be in another unit."""


@dataclass(frozen=True)
class Watched:
    """An indicator's values or gaps, or one kind of error, in training and in service."""

    name: str
    reference: Floats
    rows: Ints
    """Where each of `values` stands among the new rows."""
    values: Floats
    change: Change

    @property
    def alert(self) -> int | None:
        return None if self.change.alert is None else int(self.rows[self.change.alert])

    @property
    def start(self) -> int:
        return int(self.rows[self.change.start or 0])

    @property
    def before(self) -> Floats:
        """The training values, or failing those, the new ones before the change."""
        values = self.reference if len(self.reference) else self.values[: self.change.start]
        return values[~np.isnan(values)]

    @property
    def after(self) -> Floats:
        """The values since the change, or all the new ones if there was none."""
        values = self.values[self.change.start :]
        return values[~np.isnan(values)]

    @property
    def unit_factor(self) -> float | None:
        return None if self.alert is None else unit_factor(self.before, self.after)


@dataclass(frozen=True)
class InServiceTests:
    n_rows: int
    values: list[Watched]
    gaps: list[Watched]
    errors: list[Watched]
    """Each is named after its metric, and is 1 for a wrong row, or the size of the error."""
    outcome_factor: float | None = None
    """Set if the errors have grown, and a numeric outcome looks to be in another unit since."""
    off_scale: dict[str, float] = field(default_factory=dict)
    """See the function `off_scale`."""

    @property
    def drifted(self) -> list[str]:
        pairs = zip(self.values, self.gaps, strict=True)
        return [a.name for a, b in pairs if _alerts(a, b) or a.name in self.off_scale]

    @property
    def faulty(self) -> list[str]:
        """The indicators that have gone missing, or look to be in another unit."""
        pairs = zip(self.values, self.gaps, strict=True)
        return [a.name for a, b in pairs if a.unit_factor or _alerts(b) or a.name in self.off_scale]

    @property
    def degraded(self) -> list[str]:
        return [each.name for each in self.errors if _alerts(each)]

    @property
    def status(self) -> Literal["ok", "drift", "degraded"]:
        if self.degraded:
            return "degraded"
        return "drift" if self.drifted else "ok"

    @property
    def advice(self) -> Literal["carry_on", "check_instrument", "retrain"]:
        """Instruments fail one at a time, and a new seam moves many readings together.

        A model must not be retrained on a faulty instrument, so the check comes first.
        """
        if self.status == "ok":
            return "carry_on"
        few = 0 < len(self.drifted) <= max(1, min(2, len(self.values) // 2))
        return "check_instrument" if few or self.faulty or self.outcome_factor else "retrain"


def assess(
    columns: tuple[str, ...],
    trained: Floats,
    new: Floats,
    promised: HeldOut | None = None,
    served: HeldOut | None = None,
    *,
    series: bool = False,
    anchor: int | None = None,
) -> InServiceTests:
    """Tests new rows against the training rows, and their errors against the held-out ones.

    Parameters
    ----------
    columns, trained, new
        The indicators' names, and their values, rows × columns. `trained` may have no rows.
    promised, served
        The run's held-out predictions, and the answers for the new rows whose outcome is known.
    series
        Whether neighbouring rows resemble each other, as a sensor's do.
    anchor
        The column that is being forecast. A new level of it is the hazard, and no fault.

    Examples
    --------
    >>> trained, new = np.random.default_rng(0).normal(5, 1, size=(2, 100, 2))
    >>> found = assess(("K1", "S"), trained, new * [1, 10])
    >>> found.status, found.drifted, found.advice
    ('drift', ['S'], 'check_instrument')
    """

    def watched(
        name: str, old: Floats, rows: Ints, values: Floats, level: float, rise: bool
    ) -> Watched:
        rows, values = rows[-MOST_TESTED:], values[-MOST_TESTED:].astype(float)
        step = independent_step(old if len(old) else values) if series else 1
        change = watch(old[-MOST_TESTED:], values, level, rise_only=rise, step=step)
        return Watched(name, old, rows, values, change)

    rows, values, gaps, errors = np.arange(len(new)), [], [], []
    for name, old, cells in zip(columns, trained.T, new.T, strict=True):
        tested = slice(0) if anchor is not None and name == columns[anchor] else slice(None)
        values.append(
            watched(name, old, rows[tested], cells[tested], VALUES_LEVEL / len(columns), False)
        )
        gap_level = GAPS_LEVEL / len(columns)
        gaps.append(watched(name, np.isnan(old) * 1.0, rows, np.isnan(cells), gap_level, True))
    if promised and served:
        # A row was held out many times, but it is one piece of evidence.
        once = promised.take(np.sort(np.unique(promised.row, return_index=True)[1]))
        then, now = _errors(once), _errors(served)
        for name in (name for name in now if name in then):
            level = COVERAGE_LEVEL if name == "coverage" else ERRORS_LEVEL / (len(now) - 1)
            errors.append(watched(name, then[name], served.row, now[name], level, True))
    factor = None
    if promised and served and not served.levels and _alerts(errors[0]):
        factor = unit_factor(promised.actual, served.actual[served.row >= errors[0].start])
    return InServiceTests(len(new), values, gaps, errors, factor)


def unit_factor(before: Floats, after: Floats) -> float | None:
    """The ratio of their medians, if another unit or sign would explain it."""
    if not len(before) or not len(after):
        return None
    old, new = (np.quantile(values, [0.25, 0.5, 0.75]) for values in (before, after))
    # Around zero, a ratio says nothing.
    if old[0] * old[2] <= 0 or new[0] * new[2] <= 0:
        return None
    factor = float(new[1] / old[1])
    return None if 1 / OTHER_UNIT < factor < OTHER_UNIT else factor


def off_scale(values: list[Watched], usual: Floats) -> dict[str, float]:
    """With no training rows to rank among, a wrong unit still shows against their range.

    `usual` has rows that span that range. The result is each such indicator's factor.
    """
    found = {}
    for each, ends in zip(values, usual.T, strict=True):
        latest, low, high = each.after[-30:], np.nanmin(ends), np.nanmax(ends)
        if len(latest) >= 5 and low >= 0 and high > 0:
            middle = np.median(latest)
            if middle > OTHER_UNIT * high or 0 < middle < low / OTHER_UNIT:
                found[each.name] = float(middle / np.nanmedian(ends))
    return found


def _errors(held: HeldOut) -> dict[str, Floats]:
    """For each entry. It is NaN where the error cannot occur, as a miss on a safe row."""
    shares, errors = proportions(held), {}
    if held.ordered:
        names = ["missed_hazard_rate", "false_alarm_rate"]
    elif held.levels:
        names = ["accuracy"]
    else:
        names = ["hazards_alarmed", "safe_alarmed"]
        errors["mae"] = np.abs(held.predicted - held.actual)
    for name in (*names, "coverage"):
        if name in shares:
            hits, among = shares[name]
            errors[name] = np.where(among, hits != describe(name).higher_is_better, np.nan)
    return errors


def _alerts(*watched: Watched) -> bool:
    return any(each.alert is not None for each in watched)
