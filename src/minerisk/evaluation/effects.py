"""Which of a sweep's factors matter: their effects and interactions, with paired intervals.

An effect is a contrast: a weighted sum of the runs' scores, whose weights add up to zero. That is
the difference between two averages of runs, so it is tested as two single runs would be.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import inf, sqrt

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from minerisk.arrays import Bools, Floats
from minerisk.evaluation.leaderboard import Contender, best_first
from minerisk.evaluation.losses import Losses, row_differences
from minerisk.evaluation.pairs import ALPHA, difference
from minerisk.evaluation.significance import Significance

Levels = Mapping[str, str]
"""A job's value of each swept key."""


@dataclass(frozen=True)
class Effect:
    """What one level adds to the score, against the mean of its factor's levels.

    For a pair of levels, it is what they add together beyond their two separate effects.
    """

    levels: dict[str, str]
    effect: float
    low: float
    high: float

    @property
    def is_real(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Effects:
    """The intervals hold together at 95%: over one factor's levels, and over all interactions."""

    factors: dict[str, list[Effect]]
    """The factor with the widest range of effects first."""
    interactions: list[Effect]
    """The real ones, the largest first."""
    best: dict[str, str]
    """The levels of the best job. Each factor's best level, put together, may be a poor one."""


def factor_effects(jobs: Sequence[tuple[Levels, Contender]], metric: str) -> Effects:
    """The effects of every factor that varies between these jobs.

    Least squares allows for missing jobs. Factors that only vary together are left out.

    Parameters
    ----------
    jobs
        Each job's levels, and its run. All predicted the same held-out entries.
    metric
        The tunable metric of the runs' scores.
    """
    design = pd.DataFrame([levels for levels, _ in jobs]).fillna("default")
    levels = {name: list(design[name].unique()) for name in design if design[name].nunique() > 1}
    flags = {name: design[[name]].to_numpy() == np.array(own) for name, own in levels.items()}
    if not flags:
        return Effects({}, [], {})
    runs = _Runs([run for _, run in jobs], metric)

    factors = {}
    for name, own in levels.items():
        alpha = ALPHA / _n_tests(own)
        others = [flags[other] for other in flags if other != name]
        contrasts = _weights(flags[name], _centring(len(own)), others)
        if len(contrasts):
            factors[name] = [
                runs.effect({name: level}, weights, alpha)
                for level, weights in zip(own, contrasts, strict=True)
            ]

    crossed: list[tuple[dict[str, str], Floats]] = []
    for a, b in combinations(factors, 2):
        both = (flags[a][:, :, None] & flags[b][:, None, :]).reshape(len(design), -1)
        centring = np.kron(_centring(len(levels[a])), _centring(len(levels[b])))
        names = [{a: first, b: second} for first in levels[a] for second in levels[b]]
        others = [flags[other] for other in flags if other not in (a, b)]
        crossed += zip(names, _weights(both, centring, others), strict=False)
    n_tests = sum(_n_tests(levels[a]) * _n_tests(levels[b]) for a, b in combinations(factors, 2))
    found = (runs.effect(names, weights, ALPHA / n_tests) for names, weights in crossed)
    leader = best_first([run for _, run in jobs], metric)[0]
    best = design.iloc[[run.id for _, run in jobs].index(leader.id)]
    return Effects(
        dict(sorted(factors.items(), key=lambda item: -np.ptp([e.effect for e in item[1]]))),
        sorted((each for each in found if each.is_real), key=lambda each: -abs(each.effect)),
        {name: best[name] for name in levels},
    )


def _n_tests(levels: Sequence[str]) -> int:
    """The two effects of a factor with two levels mirror each other, and are one test."""
    return len(levels) if len(levels) > 2 else 1


def _centring(size: int) -> Floats:
    return np.eye(size) - 1 / size


def _weights(flags: Bools, contrasts: NDArray, others: Sequence[Bools]) -> Floats:
    """The runs' weights in each contrast of the columns `flags`; none if it cannot be estimated."""
    design = np.hstack([flags, *others]).astype(float)
    wanted = np.pad(contrasts, [(0, 0), (0, design.shape[1] - flags.shape[1])])
    weights = wanted @ np.linalg.pinv(design, rtol=1e-10)
    return weights if np.allclose(weights @ design, wanted) else weights[:0]


def _margin(mean: float, test: Significance, alpha: float) -> float:
    """Half the width of the interval that goes with a t test of this mean."""
    return stdtrit(test.df, 1 - alpha / 2) * abs(mean / test.statistic) if test.statistic else inf


@dataclass(frozen=True, kw_only=True)
class _Contrast(Losses):
    """Losses that are given, and not computed from predictions."""

    by_entry: Floats = field()
    by_split: Floats = field()


class _Runs:
    """The scores and losses of runs, as arrays that a contrast's weights can multiply."""

    def __init__(self, runs: Sequence[Contender], metric: str) -> None:
        self._held, self._metric = runs[0].held, metric
        self._scores = np.array([run.score.mean for run in runs])
        losses = [Losses(run.held, metric) for run in runs]
        self._by_split = np.array([each.by_split for each in losses])
        self._by_entry = np.array([each.by_entry for each in losses])
        # These two have squared errors for losses. The delta method gives them the metric's units.
        if metric == "rmse":
            self._by_entry /= 2 * (self._scores.mean() or 1)
        elif metric == "r2":
            self._by_entry /= np.var(self._held.actual)
        self._rounding = 1e-9 * (np.nanmean(self._by_entry) or 1)

    def effect(self, levels: dict[str, str], weights: Floats, alpha: float) -> Effect:
        """The interval is the wider of those of the two tests that decide between two runs."""
        # A test's standard error is its mean over its statistic, so the mean must not be zero.
        entries, splits = weights @ self._by_entry, weights @ self._by_split
        nudge = max(1e-6 * np.nanstd(entries), self._rounding)
        own = self._contrast(entries + nudge, splits + nudge)
        zero = self._contrast(0 * entries, 0 * splits)
        tests, row_mean = difference(own, zero), row_differences(own, zero).influence.mean()
        # Averaging runs does not average away the luck of the training rows, which they share. So
        # Diebold–Mariano gets Nadeau and Bengio's allowance for it too.
        margin = _margin(row_mean, tests.dm, alpha) * sqrt(1 + self._held.test_train_ratio)
        if tests.t and self._held.overlapping:
            margin = max(margin, _margin(float(np.nanmean(own.by_split)), tests.t, alpha))
        effect, margin = float(weights @ self._scores), float(margin + self._rounding)
        return Effect(levels, effect, effect - margin, effect + margin)

    def _contrast(self, by_entry: Floats, by_split: Floats) -> _Contrast:
        return _Contrast(self._held, self._metric, by_entry=by_entry, by_split=by_split)
