"""Permutation importance: how much worse held-out predictions get when one column is shuffled."""

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Floats
from minerisk.recipes.fitness import brier
from minerisk.recipes.model import HazardModel

FEWEST_ROWS, MOST_ROWS = 45, 500


def permutation_importance(model: HazardModel, X: Floats, y: NDArray, seed: int) -> Floats:
    """For each column, the rise in RMSE, or in the Brier score with the rule's class weights."""
    rng, window = np.random.default_rng(seed), model.schema.window
    rows = np.tile(rng.permutation(len(y))[:MOST_ROWS], -(-FEWEST_ROWS // len(y)))
    steps = X[rows].reshape(len(rows), window, -1)
    donors = steps[rng.permutation(len(rows))]
    n_columns = steps.shape[-1]
    # The first copy is left as it is. A column moves with all of its steps in time.
    shuffled = np.arange(-1, n_columns)[:, None] == np.arange(n_columns)
    batch = max(1, 2_000_000 // steps.size)
    losses = []
    for start in range(0, len(shuffled), batch):
        copies = np.where(shuffled[start : start + batch, None, None], donors, steps)
        outputs = model.blend(copies.reshape(-1, X.shape[1]))[0]
        losses += [_loss(model, own, y[rows]) for own in np.split(outputs, len(copies))]
    return np.array(losses[1:]) - losses[0]


def _loss(model: HazardModel, outputs: Floats, y: NDArray) -> float:
    if model.rule is None:
        return float(np.sqrt(np.mean(np.square(outputs - y))))
    return float(np.average(brier(outputs, y), weights=model.rule.weights[y]))
