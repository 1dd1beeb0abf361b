"""Sets and intervals that hold the truth at a chosen rate, sized on out-of-fold predictions."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist

import numpy as np

from minerisk.arrays import Bools, Floats, Ints

# How many times larger the error may be at the highest prediction than at the lowest, and the
# standard deviation of a prior on its logarithm, which keeps a few rows from following noise.
ERROR_RATIOS, LOG_RATIO_PRIOR = np.geomspace(1, 100, 41), 1.0
MOST_ERRORS_KEPT = 1999
MOST_BANDS = 5


@dataclass(frozen=True)
class ClassSets:
    """Each class has its own threshold, so a rare one is covered as often as a common one.

    Among ordered classes, a hazardous class that is too rare to calibrate shares the fate of the
    hazardous class below it, to which its probability is added.
    """

    level: float
    thresholds: Floats
    """The least probability that keeps each class in the set; -inf if it is too rare to tell."""
    ordered: bool = False

    def __call__(self, probabilities: Floats, gap_spread: Floats | float = 0.0) -> Bools:
        """A class also stays in if the row's gaps could plausibly lift it over its threshold."""
        highest = probabilities + normal_margin(self.level) * gap_spread
        for code in self.pooled[::-1]:
            highest[:, code - 1] += highest[:, code]
        sets = highest >= self.thresholds - 1e-12
        for code in self.pooled:
            sets[:, code] = sets[:, code - 1]
        return sets

    def around(self, sets: Bools, labels: Ints) -> Bools:
        """The sets with their labels, and for ordered classes with no holes."""
        sets = sets | (labels[:, None] == np.arange(sets.shape[1]))
        if not self.ordered:
            return sets
        for code in self.pooled:
            sets[:, code] |= sets[:, code - 1]
        from_below = np.logical_or.accumulate(sets, axis=1)
        return from_below & np.logical_or.accumulate(sets[:, ::-1], axis=1)[:, ::-1]

    @cached_property
    def pooled(self) -> list[int]:
        """The rare classes that are ruled out together with the hazardous class below."""
        rare = np.flatnonzero(np.isinf(self.thresholds)).tolist()
        return [code for code in rare if self.ordered and code >= 2]

    @cached_property
    def too_rare(self) -> Ints:
        """The classes that are never ruled out."""
        return np.flatnonzero(self(np.zeros((1, len(self.thresholds))) - 1)[0])


@dataclass(frozen=True)
class Intervals:
    """Errors are measured in a unit that grows with the size of the prediction."""

    level: float
    below: float
    above: float
    """The margins, in that unit. Infinite if there were too few rows to tell."""
    errors: Floats
    """The out-of-fold errors in that unit, ascending."""
    smallest: float = 0.0
    growth: float = 0.0
    """The unit is 1 for a prediction of size `smallest`, and grows at this rate."""
    support: tuple[float, float] = (-math.inf, math.inf)
    edges: Floats = field(default_factory=lambda: np.empty(0))
    widening: Floats = field(default_factory=lambda: np.ones((1, 2)))
    """For each band of predictions between `edges`, what its own errors ask of the two margins."""

    def __call__(self, values: Floats, gap_spread: Floats) -> Floats:
        """Rows × (lower, upper), wider where a row's completions disagree."""
        margins = self._units(values, gap_spread) * [-self.below, self.above]
        return np.clip(values[:, None] + margins, *self.support)

    def chance_outside(self, values: Floats, gap_spread: Floats, low: float, high: float) -> Floats:
        """Of reaching `low` or `high`. It is never zero: n rows cannot show less than 1/(n + 1)."""
        down, up = self._units(values, gap_spread).T
        under = np.searchsorted(self.errors, (low - values) / down, side="right")
        over = len(self.errors) - np.searchsorted(self.errors, (high - values) / up)
        return np.minimum((under + over + 1) / (len(self.errors) + 1), 1)

    def _units(self, values: Floats, gap_spread: Floats) -> Floats:
        """Rows × (below, above)."""
        unit = 1 + self.growth * np.maximum(np.abs(values) - self.smallest, 0)
        units = unit[:, None] * self.widening[np.searchsorted(self.edges, values)]
        margin = max((self.below + self.above) / 2, 1e-100)
        return np.hypot(units, normal_margin(self.level) * gap_spread[:, None] / margin)


def class_sets(
    probabilities: Floats, y: Ints, level: float, periods: Ints, *, ordered: bool = False
) -> ClassSets:
    thresholds = np.empty(probabilities.shape[1])
    pool: list[int] = []
    for code in reversed(range(len(thresholds))):
        pool.append(code)
        scores = -probabilities[:, pool].sum(axis=1)
        together, own = (
            _worst_quantile(scores[rows], level, periods[rows])
            for rows in (np.isin(y, pool), y == code)
        )
        thresholds[code] = -max(together, own) if math.isfinite(own) else -together
        if math.isfinite(together) or not ordered or code < 2:
            pool = []
    return ClassSets(level, thresholds, ordered)


def support_of(y: Floats) -> tuple[float, float]:
    """A target that never crossed zero in training is taken not to."""
    return 0.0 if y.min() >= 0 else -math.inf, 0.0 if y.max() <= 0 < -y.min() else math.inf


def intervals(predicted: Floats, y: Floats, level: float, periods: Ints) -> Intervals:
    support = support_of(y)
    predicted = np.clip(predicted, *support)
    sizes = np.abs(predicted)
    growth = _error_growth(sizes - sizes.min(), np.abs(y - predicted))
    errors = (y - predicted) / (1 + growth * (sizes - sizes.min()))
    below, above = (_worst_quantile(tail, (1 + level) / 2, periods) for tail in (-errors, errors))
    if math.isinf(above):
        # Too few rows to judge each tail on its own may still do for both together.
        below = above = _worst_quantile(np.abs(errors), level, periods)
    kept = np.linspace(0, len(y) - 1, min(len(y), MOST_ERRORS_KEPT)).round().astype(int)
    return Intervals(
        level,
        max(below, 0.0),
        max(above, 0.0),
        np.sort(errors)[kept],
        float(sizes.min()),
        growth,
        support,
        *_bands(predicted, errors, np.array([below, above]), (1 + level) / 2),
    )


def _bands(
    predicted: Floats, errors: Floats, margins: Floats, level: float
) -> tuple[Floats, Floats]:
    """A model can be biased at some levels only, so each tail must also hold band by band."""
    n_bands = min(len(errors) // (2 * rows_needed(level) + 1), MOST_BANDS)
    if n_bands < 2:
        return np.empty(0), np.ones((1, 2))
    edges = np.quantile(predicted, np.arange(1, n_bands) / n_bands)
    bands = np.searchsorted(edges, predicted)
    own = np.array(
        [
            [_conformal_quantile(tail[bands == band], level) for tail in (-errors, errors)]
            for band in range(n_bands)
        ]
    )
    # Equal predictions can leave a band with too few rows to tell.
    known = np.isfinite(own) & (margins > 0)
    return edges, np.maximum(np.divide(own, margins, out=np.ones_like(own), where=known), 1)


def rows_needed(level: float) -> int:
    """The fewest calibration rows that can support `level`."""
    return math.ceil(round(level / (1 - level), 9))


def _error_growth(rises: Floats, errors: Floats) -> float:
    """The likeliest slope of the errors' size against the prediction's, for Laplace errors."""
    if not rises.any() or not errors.any():
        return 0.0
    slopes = (ERROR_RATIOS - 1) / rises.max()
    costs = []
    for slope, ratio in zip(slopes, ERROR_RATIOS, strict=True):
        units = 1 + slope * rises
        misfit = len(errors) * np.log(np.mean(errors / units)) + np.log(units).sum()
        costs.append(misfit + (np.log(ratio) / LOG_RATIO_PRIOR) ** 2 / 2)
    return float(slopes[np.argmin(costs)])


def normal_margin(level: float) -> float:
    """The standard deviations, either side of the mean, that hold `level` of a normal."""
    return NormalDist().inv_cdf((1 + level) / 2)


def _worst_quantile(scores: Floats, level: float, periods: Ints) -> float:
    """Conditions change with time, so the level must also have held in each past period."""
    own = (_conformal_quantile(scores[periods == period], level) for period in np.unique(periods))
    return max([_conformal_quantile(scores, level), *filter(math.isfinite, own)])


def _conformal_quantile(scores: Floats, level: float) -> float:
    """A new exchangeable score stays at or below this with probability `level` or more."""
    rank = math.ceil(round((len(scores) + 1) * level, 9))
    return float(np.sort(scores)[rank - 1]) if rank <= len(scores) else math.inf
