"""Out-of-fold responses of many candidates at once: the contract, and the plain way to meet it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from minerisk.arrays import Floats, Ints
from minerisk.errors import InputError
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
    """Fits it in place. If `y` holds class codes, returns the class behind each of its scores."""
    if not type(estimator).__module__.startswith("minerisk."):
        # It may work in place, and other candidates are fitted to the same arrays.
        X, y = np.copy(X), np.copy(y)
        # An SVC can be set to score pairs of classes, and three pairs would pass for three classes.
        shapes = [key for key in estimator.get_params() if key.endswith("decision_function_shape")]
        estimator.set_params(**dict.fromkeys(shapes, "ovr"))
    if y.dtype.kind != "i":
        estimator.fit(X, y)
        return None
    # Some libraries refuse codes that skip a number. One that weighs classes by code keeps them.
    keeps_codes = isinstance(getattr(estimator, "class_weight", None), Mapping)
    present, codes = np.unique(y, return_inverse=True)
    estimator.fit(X, y if keeps_codes else codes)
    if not hasattr(estimator, "classes_"):
        return present
    own = np.asarray(estimator.classes_).astype(np.intp)
    return own if keeps_codes else present[own]


def responses(estimator: Any, X: Floats, n_classes: int, classes: Ints | None = None) -> Floats:
    """A regressor's predictions, or a score for each class code on a logit-like scale."""
    if not n_classes:
        return TiedRegressor(estimator)(X)[:, 0]
    classes, own = estimator.classes_ if classes is None else classes, TiedScores(estimator)(X)
    if own.shape[1] != len(classes):
        raise _not_by_class(estimator)
    scores = np.full((len(X), n_classes), ABSENT)
    scores[:, classes] = own
    return scores


def require_scores_by_class(estimator: Any, X: Floats) -> None:
    """A class's score must not be lower in the rows that the estimator itself gives that class."""
    scores, labels = TiedScores(estimator)(X), np.ravel(estimator.predict(np.copy(X)))
    ranks = scores.argsort(axis=1).argsort(axis=1)
    for place, label in enumerate(getattr(estimator, "classes_", range(scores.shape[1]))):
        own = labels == label
        # The allowance is for ties, and for a `predict` with thresholds of its own.
        if 1 < own.sum() < len(own) and ranks[own, place].mean() < ranks[~own, place].mean() - 0.25:
            raise _not_by_class(estimator)


def _not_by_class(estimator: Any) -> InputError:
    return InputError(
        f"the scores of {type(estimator).__name__} do not go with its classes. Its "
        "decision_function, or else predict_proba, must have a column for each of classes_, "
        "in that order."
    )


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
