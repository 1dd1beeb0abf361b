"""What every imputer here shares: scikit-learn's contract."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from minerisk.arrays import Floats
from minerisk.validation import checked_table


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Takes numbers with NaN for a gap, and returns as many columns as it was given."""

    def _read(self, X: ArrayLike, *, reset: bool = False) -> Floats:
        return checked_table(self, X, reset=reset, gaps=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def generator(random_state: int | np.random.RandomState | None) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    return np.random.default_rng(random_state)
