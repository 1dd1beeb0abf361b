"""A window of readings as its newest levels, and how far each earlier step lay from them."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from minerisk.arrays import Bools, Floats
from minerisk.recipes.preparation import Preparation

_MOST_ROWS = 20_000
_PERIODS = 10
_FURTHEST = 1000
"""In standard deviations. Further out, the models' arithmetic could overflow."""


@dataclass(frozen=True)
class ChangePreparation(Preparation):
    """Beyond the training range a level fades to the mean, and only the changes speak.

    A level that wanders, as the barometer's does, is not shown at all. It would only tell the
    models which period a row came from.
    """

    ends: Floats
    """2 × features: the least and greatest of each level."""
    spreads: Floats

    @classmethod
    def of(cls, plain: Preparation, X: Floats) -> Self:
        sample = X[:: 1 + len(X) // _MOST_ROWS]
        steps = plain.transform(sample).reshape(len(sample), plain.window, -1)
        ends = np.stack([steps[:, -1].min(axis=0), steps[:, -1].max(axis=0)])
        ends[:, wander(steps[:, -1])] = 0
        spreads = (steps[:, :-1] - steps[:, -1:]).std(axis=0)
        learned = {field.name: getattr(plain, field.name) for field in fields(plain)}
        return cls(**learned, ends=ends, spreads=np.where(spreads > 1e-9, spreads, 1.0))

    def zeros(self) -> Floats:
        """A change has no logarithm."""
        return np.full_like(super().zeros(), np.nan)

    def _features(self, filled: Floats, with_gaps: Floats, n_rows: int) -> Floats:
        features = super()._features(filled, with_gaps, n_rows)
        steps = features.reshape(n_rows, self.window, -1)
        steps[:, :-1] = np.clip(
            (steps[:, :-1] - steps[:, -1:]) / self.spreads, -_FURTHEST, _FURTHEST
        )
        edge, width = np.clip(steps[:, -1], *self.ends), np.ptp(self.ends, axis=0) + 1e-9
        steps[:, -1] = edge * np.maximum(1 - np.abs(steps[:, -1] - edge) / width, 0)
        return steps.reshape(n_rows, -1)


def wander(levels: Floats) -> Bools:
    """The columns that owe a third of their variance to differences between long periods."""
    periods = np.array_split(levels, min(_PERIODS, len(levels)))
    between = np.var([period.mean(axis=0) for period in periods], axis=0)
    return between > levels.var(axis=0) / 3
