"""What a fitted model computes. Each record maps rows × features to rows × outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from minerisk.arrays import Floats
from minerisk.trees import Trees

Function = Callable[[Floats], Floats]

ABSENT = -30.0
"""The score of a class that the training rows lack."""
LEAST_PROBABILITY = 1e-9
_KERNEL_CELLS = 2**14
"""Of the kernel matrix at a time, so that it stays in the processor's cache."""


@dataclass(frozen=True)
class Linear:
    weights: Floats
    """Features × outputs."""
    intercept: Floats

    def __call__(self, X: Floats) -> Floats:
        # NumPy sums over a few outputs many times faster when each one's values lie together.
        return (self.weights.T @ X.T).T + self.intercept


@dataclass(frozen=True)
class Steps:
    """A row of `outputs` up to the first cut on one feature, and another above each cut."""

    column: int
    cuts: Floats
    outputs: Floats

    def __call__(self, X: Floats) -> Floats:
        return self.outputs[np.searchsorted(self.cuts, X[:, self.column])]


@dataclass(frozen=True)
class Forest:
    trees: Trees
    score_weights: Floats | None = None
    """If given, the trees see one more feature: this weighted sum of the others."""

    def __call__(self, X: Floats) -> Floats:
        return self.trees.predict(with_score(X, self.score_weights))


@dataclass(frozen=True)
class KernelExpansion:
    """A weighted sum of Matérn kernels, plus a trend: a Gaussian process's mean, or an SVM."""

    points: Floats
    """The kernels' centres, already divided by `lengths`."""
    lengths: Floats
    nu: float
    """0.5, 2.5, or infinite for the Gaussian (RBF) kernel."""
    dual: Floats
    """Points × outputs."""
    trend: Linear

    def __call__(self, X: Floats) -> Floats:
        outputs, rows = self.trend(X), _as_left_factor(X / self.lengths)
        size = max(16, _KERNEL_CELLS // max(len(self.points), 1))
        for start in range(0, len(X), size):
            apart = _roots(rows[start : start + size] @ self._right_factor)
            outputs[start : start + size] += matern(apart, self.nu) @ self.dual
        return outputs

    @cached_property
    def _right_factor(self) -> Floats:
        return _as_right_factor(self.points)


@dataclass(frozen=True)
class OneVsOne:
    """Each class's votes, from a decision for each pair. Confidence only breaks ties."""

    decisions: Function
    """Positive for the first class of the pairs (0, 1), (0, 2), ..., (1, 2), ..."""
    n_classes: int

    def __call__(self, X: Floats) -> Floats:
        decisions, (first, second) = self.decisions(X), self._sides
        votes = (decisions >= 0) @ first + (decisions < 0) @ second
        return with_ties_broken(votes, decisions @ (first - second))

    @cached_property
    def _sides(self) -> Floats:
        pairs = np.array(list(combinations(range(self.n_classes), 2)))
        return np.eye(self.n_classes)[pairs.T]


@dataclass(frozen=True)
class Softmax:
    """Probabilities from a score for each class."""

    scores: Function
    slope: float = 1.0

    def __call__(self, X: Floats) -> Floats:
        return softmax(np.multiply(self.slope, self.scores(X), order="F"))


@dataclass(frozen=True)
class Smoothed:
    """The same probabilities, with none of them quite zero."""

    probabilities: Function

    def __call__(self, X: Floats) -> Floats:
        lifted = np.add(self.probabilities(X), LEAST_PROBABILITY, order="F")
        return lifted / (1 + lifted.shape[1] * LEAST_PROBABILITY)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def with_ties_broken(votes: Floats, confidence: Floats) -> Floats:
    """`SVC`'s score for each class. Confidence counts for less than a third of a vote."""
    return votes + confidence / (3 * (np.abs(confidence) + 1))


def with_score(X: Floats, weights: Floats | None) -> Floats:
    if weights is None:
        return X
    # BLAS would round a row differently in batches of different sizes.
    return np.concatenate([X, np.einsum("rc,c->r", X, weights)[:, None]], axis=1)


def matern(distances: Floats, nu: float) -> Floats:
    if nu == 0.5:
        kernel = -distances
        return np.exp(kernel, out=kernel)
    if nu == np.inf:
        return np.exp(-0.5 * np.square(distances))
    r = np.sqrt(5) * distances
    return (1 + r * (1 + r / 3)) * np.exp(-r)


def distances(A: Floats, B: Floats) -> Floats:
    return _roots(_as_left_factor(A) @ _as_right_factor(B))


def _as_left_factor(A: Floats) -> Floats:
    """With the square expanded, one matrix product gives every |a − b|²."""
    # Rounding leaves equal rows a little apart, and the square root would magnify that.
    sizes = np.einsum("rc,rc->r", A, A)[:, None] - 1e-12
    return np.concatenate([A, sizes, np.ones_like(sizes)], axis=1)


def _as_right_factor(B: Floats) -> Floats:
    sizes = np.einsum("rc,rc->r", B, B)[None]
    return np.concatenate([-2 * B.T, np.ones_like(sizes), sizes]).copy(order="C")


def _roots(squares: Floats) -> Floats:
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
