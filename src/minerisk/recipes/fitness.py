"""The loss that a search minimises, for a whole batch of candidates at once."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Floats, Ints
from minerisk.inference.functions import softmax

# Accuracy has wide plateaus on a small table. A Brier score this faint orders the candidates on a
# plateau, and cannot outweigh one row's label.
TIE_BREAK = 1e-7

TUNABLE = {
    "classification": ("balanced_accuracy", "accuracy", "roc_auc", "brier"),
    "regression": ("rmse", "mae", "mse", "r2"),
}
"""The metrics that can be optimised for each task. The first is the default."""


def fitness(metric: str, y: NDArray) -> Callable[[Floats], Floats]:
    """Maps a `BatchScorer`'s responses for the rows `y` to each candidate's loss."""
    if metric == "mae":
        return lambda predicted: np.abs(predicted - y).mean(axis=1)
    if metric in TUNABLE["regression"]:
        return lambda predicted: np.sqrt(np.square(predicted - y).mean(axis=1))
    if metric == "roc_auc":
        return lambda scores: 1 - area_under_roc(scores[..., 1] - scores[..., 0], y)
    weights = class_weights(y, int(y.max()) + 1, metric == "balanced_accuracy")[y]
    loss = brier_loss if metric == "brier" else _error_rate
    return partial(loss, y=y, weights=weights / weights.sum())


def loss_as_metric(metric: str, losses: Floats) -> Floats:
    """Losses as fitness is usually shown. Regression's are in standard deviations of the target."""
    return 1 - losses if metric in ("accuracy", "balanced_accuracy", "roc_auc") else losses


def class_weights(y: Ints, n_classes: int, balanced: bool) -> Floats:
    """Ones, or weights under which every class counts equally."""
    if not balanced:
        return np.ones(n_classes)
    return len(y) / (n_classes * np.maximum(np.bincount(y, minlength=n_classes), 1))


def brier(probabilities: Floats, y: Ints) -> Floats:
    """Each row's squared distance from the truth, halved to lie in [0, 1]."""
    return np.square(probabilities - np.eye(probabilities.shape[-1])[y]).sum(axis=-1) / 2


def brier_loss(scores: Floats, y: Ints, weights: Floats) -> Floats:
    return brier(softmax(scores), y) @ weights


def area_under_roc(scores: Floats, y: Ints) -> Floats:
    """Along the last axis; NaN when the rows hold one class only."""
    from scipy.stats import rankdata  # Slow to import, and `compare` seldom needs it.

    positives, negatives = int((y == 1).sum()), int((y == 0).sum())
    wins = rankdata(scores, axis=-1) @ (y == 1) - positives * (positives + 1) / 2
    return wins / (positives * negatives or np.nan)


def _error_rate(scores: Floats, y: Ints, weights: Floats) -> Floats:
    return (scores.argmax(axis=-1) != y) @ weights + TIE_BREAK * brier_loss(scores, y, weights)
