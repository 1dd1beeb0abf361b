"""A window of readings as its newest levels, and how far each earlier step lay from them."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Bools, Floats
from minerisk.recipes.preparation import Preparation

_MOST_ROWS = 20_000
_PERIODS = 10
_FURTHEST = 1000
"""In standard deviations. Further out, the models' arithmetic could overflow."""


class ChangePreparation(Preparation):
    """Beyond the training range a level fades to the mean, and only the changes speak.

    A level that wanders, as the barometer's does, is not shown at all. It would only tell the
    models which period a row came from.
    """

    ends_: Floats | None = None
    """2 × features: the least and greatest of each level."""
    spreads_: Floats | None = None

    def fit(self, X: Floats, y: NDArray) -> Self:
        super().fit(X, y)
        self.ends_ = self.spreads_ = None
        sample = X[:: 1 + len(X) // _MOST_ROWS]
        steps = self.transform(sample).reshape(len(sample), self.window, -1)
        self.ends_ = np.stack([steps[:, -1].min(axis=0), steps[:, -1].max(axis=0)])
        self.ends_[:, wander(steps[:, -1])] = 0
        spreads = (steps[:, :-1] - steps[:, -1:]).std(axis=0)
        self.spreads_ = np.where(spreads > 1e-9, spreads, 1.0)
        return self

    def zeros(self) -> Floats:
        """A change has no logarithm."""
        return np.full_like(super().zeros(), np.nan)

    def _features(self, filled: Floats, with_gaps: Floats, n_rows: int) -> Floats:
        features = super()._features(filled, with_gaps, n_rows)
        if self.ends_ is None or self.spreads_ is None:
            return features
        steps = features.reshape(n_rows, self.window, -1)
        steps[:, :-1] = np.clip(
            (steps[:, :-1] - steps[:, -1:]) / self.spreads_, -_FURTHEST, _FURTHEST
        )
        edge, width = np.clip(steps[:, -1], *self.ends_), np.ptp(self.ends_, axis=0) + 1e-9
        steps[:, -1] = edge * np.maximum(1 - np.abs(steps[:, -1] - edge) / width, 0)
        return steps.reshape(n_rows, -1)


def wander(levels: Floats) -> Bools:
    """The columns that owe a third of their variance to differences between long periods."""
    periods = np.array_split(levels, min(_PERIODS, len(levels)))
    between = np.var([period.mean(axis=0) for period in periods], axis=0)
    return between > levels.var(axis=0) / 3
