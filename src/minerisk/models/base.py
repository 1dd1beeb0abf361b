"""scikit-learn's contract for the models whose fitted state is a few plain arrays."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets

from minerisk.arrays import Floats
from minerisk.validation import checked_examples, checked_table


class ArrayModel(BaseEstimator, ABC):
    """Learns a matrix of targets: one column of values, or a one-hot column for each class."""

    @abstractmethod
    def _learn(self, X: Floats, Y: Floats) -> None: ...

    @abstractmethod
    def outputs(self, X: Floats) -> Floats:
        """Rows × (1 value, or each class's probability), from rows that are already checked."""

    def _checked_outputs(self, X: ArrayLike) -> Floats:
        return self.outputs(checked_table(self, X, reset=False))


class ArrayClassifier(ClassifierMixin, ArrayModel):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, labels = checked_examples(self, X, y)
        if labels.dtype.kind != "i":
            check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self._learn(table, np.eye(len(self.classes_))[codes])
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._checked_outputs(X)

    def predict(self, X: ArrayLike) -> NDArray:
        codes = self._checked_outputs(X).argmax(axis=1)
        return self.classes_[codes]


class ArrayRegressor(RegressorMixin, ArrayModel):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, values = checked_examples(self, X, y)
        self._learn(table, values.astype(float)[:, None])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._checked_outputs(X)[:, 0]
