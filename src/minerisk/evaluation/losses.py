"""Each tunable metric as a loss on single rows, so that a test can count a row or a group once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import split_scores
from minerisk.evaluation.metrics import describe, scores
from minerisk.recipes.fitness import brier

# With fewer rows or groups than this, a class's own spread is too poorly known to rely on.
LARGE_CLASS = 30
COST = "cost"


@dataclass(frozen=True)
class Losses:
    """One run's losses under one metric. Lower is better, whichever way the metric runs.

    Parameters
    ----------
    held
        The run's held-out predictions.
    metric
        A tunable metric, or `COST`: a wrong label costs 1, or `miss_cost` if it is too safe.
    """

    held: HeldOut
    metric: str
    miss_cost: float = 1.0

    @cached_property
    def score(self) -> float:
        """The metric as it is quoted."""
        if self.metric == COST:
            return float(self.by_entry.mean())
        by_split = self._split_scores[np.isfinite(self._split_scores)]
        if self.held.overlapping and len(by_split):
            return float(by_split.mean())
        return scores(self.held)[self.metric]

    @cached_property
    def by_split(self) -> Floats:
        if self.metric == COST:
            split = np.unique(self.held.repeat, return_inverse=True)[1]
            return np.bincount(split, self.by_entry) / np.bincount(split)
        return -self._split_scores if describe(self.metric).higher_is_better else self._split_scores

    @cached_property
    def _split_scores(self) -> Floats:
        return split_scores(self.held)[self.metric]

    @cached_property
    def by_entry(self) -> Floats:
        """NaN where the metric is undefined, as AUC is on a split that holds one class."""
        held = self.held
        if self.metric == COST:
            wrong = held.predicted != held.actual
            return np.where(held.predicted < held.actual, self.miss_cost, wrong)
        if self.metric in ("accuracy", "balanced_accuracy"):
            return (held.predicted != held.actual).astype(float)
        if held.probabilities is None:
            return np.abs(held.predicted - held.actual) ** (1 if self.metric == "mae" else 2)
        if self.metric == "brier":
            return brier(held.probabilities, held.actual)
        pools = held.repeat if held.overlapping else np.zeros_like(held.repeat)
        losses = np.empty(len(pools))
        for pool in np.unique(pools):
            among = pools == pool
            losses[among] = _misplaced(held.probabilities[among, 1], held.actual[among] == 1)
        return losses


@dataclass(frozen=True)
class RowDifferences:
    """How much more one run lost than another on each distinct row, in the entries' order."""

    weighted: Floats
    """Weighted by class when the metric is, so that their mean is the metric's difference."""
    influence: Floats
    """The same mean, with the spread that the metric's sampling error has."""
    group: Ints | None


def row_differences(a: Losses, b: Losses) -> RowDifferences:
    held, differences = a.held, subtract(a.by_entry, b.by_entry)
    defined = np.flatnonzero(np.isfinite(differences))
    _, first, row = np.unique(held.row[defined], return_index=True, return_inverse=True)
    order = np.argsort(first)
    means = (np.bincount(row, differences[defined]) / np.bincount(row))[order]
    entries = defined[first[order]]
    group = None if held.group is None else np.unique(held.group[entries], return_inverse=True)[1]
    if a.metric not in ("balanced_accuracy", "roc_auc") or not len(means):
        return RowDifferences(means, means, group)

    _, label, sizes = np.unique(held.actual[entries], return_inverse=True, return_counts=True)
    weights = (len(means) / (len(sizes) * sizes))[label]
    # Both metrics average within classes, so a gap between two classes' means is no noise. Left in
    # for a small class, it errs on the side of "no difference".
    units = np.arange(len(means)) if group is None or not group.any() else group
    large = [len(np.unique(units[label == code])) >= LARGE_CLASS for code in range(len(sizes))]
    spread = weights * (means - (np.bincount(label, means) / sizes * large)[label])
    # Either class's placements give the whole AUC, so their errors add up and do not average.
    spread *= 2 if a.metric == "roc_auc" else 1
    weighted = weights * means
    return RowDifferences(weighted, spread - spread.mean() + weighted.mean(), group)


def subtract(a: Floats, b: Floats) -> Floats:
    """The tests ignore scale, so they would take a steady rounding error for a difference."""
    return np.where(np.isclose(a, b, rtol=1e-10, atol=0), 0.0, a - b)


def _misplaced(chances: Floats, hazardous: Bools) -> Floats:
    """DeLong's placements: the share of the other class that a row is ranked wrongly against."""
    losses = np.full(len(chances), np.nan)
    if hazardous.any() and not hazardous.all():
        losses[hazardous] = 1 - _share_below(chances[hazardous], chances[~hazardous])
        losses[~hazardous] = _share_below(chances[~hazardous], chances[hazardous])
    return losses


def _share_below(own: Floats, others: Floats) -> Floats:
    ranked = np.sort(others)
    return (ranked.searchsorted(own) + ranked.searchsorted(own, "right")) / (2 * len(ranked))
