"""What every imputer here shares: scikit-learn's contract, and a summary of the known cells."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from minerisk.arrays import Floats, Ints
from minerisk.validation import checked_table


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Takes numbers with NaN for a gap, and returns as many columns as it was given."""

    def _read(self, X: ArrayLike, *, reset: bool = False) -> Floats:
        return checked_table(self, X, reset=reset, gaps=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@dataclass(frozen=True)
class ColumnSummary:
    """Each column's known cells. A constant one has a scale of exactly 0; an empty one is all 0."""

    count: Ints
    mean: Floats
    scale: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, table: Floats) -> "ColumnSummary":
        columns = np.ascontiguousarray(table.T)
        known = ~np.isnan(columns)
        count = np.count_nonzero(known, axis=1)
        low, high = np.where(count, [np.fmin.reduce(columns, 1), np.fmax.reduce(columns, 1)], 0.0)
        shifted = np.where(known, columns - low[:, None], 0.0)
        mean = shifted.sum(axis=1) / np.maximum(count, 1)
        variance = (((shifted - mean[:, None]) * known) ** 2).sum(axis=1) / np.maximum(count, 1)
        return cls(count, low + mean, np.sqrt(variance), low, high)

    def restore(self, table: Floats, scores: Floats) -> Floats:
        """The table with its gaps taken from z-scores. Rounding cannot take them out of range."""
        fills = np.clip(self.mean + self.scale * scores, self.low, self.high)
        return np.where(np.isnan(table), fills, table)


def standardise(table: Floats, mean: Floats, scale: Floats) -> Floats:
    """Z-scores, with zeros for the known cells of a column whose scale is 0."""
    return (table - mean) / np.where(scale > 0, scale, np.inf)


def generator(random_state: int | np.random.RandomState | None) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    return np.random.default_rng(random_state)
