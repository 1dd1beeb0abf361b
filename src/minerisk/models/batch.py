"""Out-of-fold responses of many candidates at once: the contract, and the plain way to meet it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier

from minerisk.arrays import Floats, Ints
from minerisk.inference.functions import ABSENT
from minerisk.inference.tied import TiedRegressor, TiedScores

Params = Mapping[str, Any]


@dataclass(frozen=True)
class Fold:
    """One inner fold, already imputed, selected and scaled on its own training rows."""

    X_train: Floats
    y_train: NDArray
    X_test: Floats


class BatchScorer(Protocol):
    """Built as `Scorer(estimator, folds, n_classes)`, with `n_classes` 0 for regression.

    A call gives what `responses` would for each candidate, fitted on each fold, with the folds'
    test rows end to end: candidates × rows, or candidates × rows × classes.
    """

    def __call__(self, candidates: Sequence[Params]) -> Floats: ...


def fit_estimator(estimator: Any, X: Floats, y: NDArray) -> Ints | None:
    """Fits it in place. If a class is absent, returns those that it knows as 0, 1, and so on.

    Some libraries refuse class codes that skip a number. One that weighs classes by their codes
    keeps them.
    """
    # An SVC can be set to score each pair of classes, and three pairs would pass for three classes.
    shapes = (name for name in estimator.get_params() if name.endswith("decision_function_shape"))
    estimator.set_params(**dict.fromkeys(shapes, "ovr"))
    classes = None
    names_classes = isinstance(getattr(estimator, "class_weight", None), Mapping)
    if is_classifier(estimator) and not names_classes:
        present, codes = np.unique(y, return_inverse=True)
        if present[-1] >= len(present):
            classes, y = present, codes
    if not type(estimator).__module__.startswith("minerisk."):
        # It may work in place, and other candidates are fitted to the same arrays.
        X, y = np.copy(X), np.copy(y)
    estimator.fit(X, y)
    return classes


def responses(estimator: Any, X: Floats, n_classes: int, classes: Ints | None = None) -> Floats:
    """A regressor's predictions, or a score for each class code on a logit-like scale."""
    if not is_classifier(estimator):
        return TiedRegressor(estimator)(X)[:, 0]
    scores = np.full((len(X), n_classes), ABSENT)
    scores[:, estimator.classes_ if classes is None else classes] = TiedScores(estimator)(X)
    return scores


@dataclass(frozen=True)
class PlainScorer:
    """Fits a copy of any scikit-learn estimator for each candidate and fold."""

    estimator: BaseEstimator
    folds: Sequence[Fold]
    n_classes: int

    def __call__(self, candidates: Sequence[Params]) -> Floats:
        return np.stack(
            [np.concatenate([self._fold(c, fold) for fold in self.folds]) for c in candidates]
        )

    def _fold(self, params: Params, fold: Fold) -> Floats:
        estimator = clone(self.estimator).set_params(**params)
        classes = fit_estimator(estimator, fold.X_train, fold.y_train)
        return responses(estimator, fold.X_test, self.n_classes, classes)
