"""Partial dependence: how a model's mean output follows one indicator, the others as they are."""

from collections.abc import Sequence

import numpy as np

from minerisk.arrays import Floats
from minerisk.recipes.model import HazardModel

POINTS, MOST_ROWS = 12, 40


def responses(model: HazardModel, X: Floats, columns: Sequence[int]) -> tuple[Floats, Floats]:
    """The values tried, as columns × points, and the mean output at each.

    The values span the middle 90% of a column's, and are held through a whole window. For classes,
    the outputs have a last axis of probabilities.
    """
    steps = X.reshape(len(X), model.schema.window, -1)
    low, high = np.nanquantile(steps[:, -1, columns], [0.05, 0.95], axis=0)
    values = np.linspace(low, high, POINTS, axis=1)
    rows = steps[np.random.default_rng(0).permutation(len(X))[:MOST_ROWS]]
    copies = np.tile(rows, (len(columns), POINTS, 1, 1, 1))
    for own, column, tried in zip(copies, columns, values, strict=True):
        own[..., column] = tried[:, None, None]
    outputs = model.blend(copies.reshape(-1, X.shape[1]))[0]
    return values, outputs.reshape(*values.shape, len(rows), *outputs.shape[1:]).mean(axis=2)
