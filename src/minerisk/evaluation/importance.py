"""Permutation importance: how much worse held-out predictions get when one column is shuffled."""

import math

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Bools, Floats, Ints
from minerisk.recipes.fitness import brier
from minerisk.recipes.model import HazardModel

FEWEST_ROWS, MOST_ROWS = 45, 500
MOST_COLUMNS = 60
"""A wider table's columns are shuffled in groups, and only the groups that matter are split."""
GROUPS_A_ROUND, GROUPS_SPLIT = 25, 5


def permutation_importance(model: HazardModel, X: Floats, y: NDArray, seed: int) -> Floats:
    """For each column, the rise in RMSE, or in the Brier score with the rule's class weights.

    Columns that were only shuffled together share their group's rise equally.
    """
    rng, window = np.random.default_rng(seed), model.schema.window
    rows = np.tile(rng.permutation(len(y))[:MOST_ROWS], math.ceil(FEWEST_ROWS / len(y)))
    steps = X[rows].reshape(len(rows), window, -1)
    donors = steps[rng.permutation(len(rows))]
    columns = np.arange(steps.shape[-1])
    rises = np.zeros(len(columns))
    groups = _split([columns], len(columns) if len(columns) <= MOST_COLUMNS else GROUPS_A_ROUND)
    while groups:
        # The first copy is left as it is. A column moves with all of its steps in time.
        shuffled = np.array([np.isin(columns, group) for group in (columns[:0], *groups)])
        before, *after = _outputs(model, steps, donors, shuffled)
        base = _loss(model, before, y[rows])
        for group, outputs in zip(groups, after, strict=True):
            rises[group] = (_loss(model, outputs, y[rows]) - base) / len(group)
        # How far the outputs move is less noisy than the loss.
        moves = [np.square(outputs - before).sum() for outputs in after]
        leading = [groups[i] for i in np.argsort(moves)[::-1] if len(groups[i]) > 1]
        groups = _split(leading[:GROUPS_SPLIT], GROUPS_A_ROUND // GROUPS_SPLIT)
    return rises


def _split(groups: list[Ints], parts: int) -> list[Ints]:
    return [part for group in groups for part in np.array_split(group, min(parts, len(group)))]


def _outputs(model: HazardModel, steps: Floats, donors: Floats, shuffled: Bools) -> list[Floats]:
    """For each row of `shuffled`, the model's outputs with those columns taken from `donors`."""
    batch, outputs = max(1, 2_000_000 // steps.size), []
    for start in range(0, len(shuffled), batch):
        copies = np.where(shuffled[start : start + batch, None, None], donors, steps)
        outputs += np.split(model.blend(copies.reshape(-1, steps[0].size))[0], len(copies))
    return outputs


def _loss(model: HazardModel, outputs: Floats, y: NDArray) -> float:
    if model.rule is None:
        return float(np.sqrt(np.mean(np.square(outputs - y))))
    return float(np.average(brier(outputs, y), weights=model.rule.weights[y]))
