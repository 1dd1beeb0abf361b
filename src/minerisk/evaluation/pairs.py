"""Whether one run is better than another on the same held-out entries.

Diebold–Mariano allows for which rows happened to be measured, and the corrected t test for which
of them happened to be trained on. Either alone raises too many false alarms, so "better" needs
both. Rows in time order are tested once each, and Diebold–Mariano decides alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Literal

import numpy as np
from scipy.special import stdtr

from minerisk.evaluation.intervals import corrected_error, degrees_of_freedom
from minerisk.evaluation.losses import Losses, row_differences, subtract
from minerisk.evaluation.significance import (
    Significance,
    covering_horizon,
    holm,
    mean_difference,
    student,
    wilcoxon,
)
from minerisk.notices import Notice

ALPHA = 0.05
REFERENCES = {name: Notice(f"gate.{name}") for name in ("baseline", "persistence")}
"""The simpler predictions that a model must beat."""

Verdict = Literal["a", "b", "tie"]


@dataclass(frozen=True)
class Difference:
    """Run a against run b. A negative statistic favours a, and every p-value is two-sided."""

    dm: Significance
    wilcoxon: Significance
    t: Significance | None
    """The corrected t test, or None for rows in time order."""

    @property
    def p_value(self) -> float:
        """The larger p-value of the tests that decide, or 1 if they point opposite ways."""
        t = self.t or self.dm
        return max(self.dm.p_value, t.p_value) if self.dm.statistic * t.statistic > 0 else 1.0

    @property
    def verdict(self) -> Verdict:
        if self.p_value >= ALPHA:
            return "tie"
        return "a" if self.dm.statistic < 0 else "b"

    @property
    def chance_a_is_better(self) -> float:
        """The posterior under a flat prior (Corani and Benavoli, 2015)."""
        test = self.t or self.dm
        return float(stdtr(test.df, -test.statistic))


def difference(a: Losses, b: Losses) -> Difference:
    """Tests whether two runs' losses differ.

    Parameters
    ----------
    a, b
        Losses under one metric, on the same held-out entries.

    Examples
    --------
    >>> from minerisk.evaluation.held_out import HeldOut
    >>> rows = np.arange(30)
    >>> a, b = (Losses(HeldOut(0 * rows, rows, rows, rows + rows % n), "mae") for n in (2, 5))
    >>> difference(a, b).verdict
    'a'
    """
    if a.held.splits_hash != b.held.splits_hash or a.metric != b.metric:
        raise ValueError("Only losses of one metric on the same held-out entries can be paired.")
    rows = row_differences(a, b)
    in_time = a.held.horizon is not None
    units, influence = rows.weighted, rows.influence
    # One face's series is all the evidence there is about that face, and it is tested as a series.
    by_group = rows.group is not None and (not in_time or rows.group.any())
    if rows.group is not None and by_group:
        units, influence = (
            np.bincount(rows.group, each).astype(float) for each in (units, influence)
        )
    tests = [mean_difference(influence)] if by_group or not in_time else []
    if a.held.horizon is not None:
        # Faces share their weather and shifts, so even several of them are also one series.
        horizon = covering_horizon(rows.influence, a.held.horizon)
        tests.append(mean_difference(rows.influence, horizon))
    dm = max(tests, key=lambda test: test.p_value)
    return Difference(dm, wilcoxon(units), None if in_time else _corrected_t(a, b, dm))


def holm_adjusted(differences: Sequence[Difference]) -> list[Difference]:
    """Each of the three tests adjusted over all these pairs."""
    adjusted = list(differences)
    for name in ("dm", "wilcoxon", "t"):
        tests = [getattr(found, name) for found in differences]
        if all(tests):
            for index, p_value in enumerate(holm([test.p_value for test in tests])):
                test = replace(tests[index], p_value=float(p_value))
                adjusted[index] = replace(adjusted[index], **{name: test})
    return adjusted


def _corrected_t(a: Losses, b: Losses, dm: Significance) -> Significance:
    ratio = a.held.test_train_ratio
    if a.held.overlapping:
        differences = subtract(a.by_split, b.by_split)
        differences = differences[np.isfinite(differences)]
        if df := max(degrees_of_freedom(a.held, len(differences)), 0):
            return student(float(differences.mean()), corrected_error(differences, ratio), df)
    # One split has no spread between splits. Its rows give that variance, and Nadeau and Bengio's
    # factor, 1 / splits + ratio, still allows for the luck of the training set.
    return student(dm.statistic, sqrt(1 + ratio), dm.df)
