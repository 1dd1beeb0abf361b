"""The best rule that reads one indicator: the yardstick that an engineer can apply by eye."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.arrays import Floats

REGRESSION_STEPS = 4


@dataclass(frozen=True)
class ThresholdRule:
    """Cuts on one column, and the prediction for each step between them."""

    column: int
    cuts: Floats
    outcomes: NDArray
    """One more than `cuts`: the prediction up to the first cut, then above each."""
    on_gap: float

    def predict(self, X: Floats) -> NDArray:
        cells = X[:, self.column]
        return np.where(
            np.isnan(cells), self.on_gap, self.outcomes[np.searchsorted(self.cuts, cells)]
        )


class ThresholdClassifier(ClassifierMixin, BaseEstimator):
    """Cuts the one column that best separates the classes, into at most one step for each class.

    Parameters
    ----------
    class_weight : "balanced", dict or None
        How much each class counts when the column and its cuts are chosen.

    Attributes
    ----------
    column_, cuts_
        The column, and the ascending values at which the prediction changes.

    Examples
    --------
    >>> rule = ThresholdClassifier().fit([[5, 6], [1, 7], [4, 9], [2, 12]], [0, 0, 1, 1])
    >>> rule.column_, rule.cuts_, rule.predict([[0, 8.5]])
    (1, array([8.]), array([1]))
    """

    def __init__(self, class_weight: str | dict | None = "balanced") -> None:
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        cells, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=labels)
        rule = best_rule(cells, codes, list(range(cells.shape[1])), weights)
        assert rule is not None
        self.column_, self.cuts_ = rule.column, rule.cuts
        # One more row in each step, shared among the classes, so that none is ever ruled out.
        counts = np.full((len(rule.outcomes), len(weights)), 1 / len(weights))
        np.add.at(
            counts, (np.searchsorted(rule.cuts, cells[:, rule.column]), codes), weights[codes]
        )
        self.probabilities_ = counts / counts.sum(axis=1, keepdims=True)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The classes' weighted shares of the training rows in each row's step."""
        steps = _steps(self, X)
        return self.probabilities_[steps]

    def predict(self, X: ArrayLike) -> NDArray:
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


class ThresholdRegressor(RegressorMixin, BaseEstimator):
    """Cuts the one column that best explains the target into up to four steps, each with its mean.

    Attributes
    ----------
    column_, cuts_, means_
        The column, the ascending values at which the prediction changes, and the predictions.

    Examples
    --------
    >>> rule = ThresholdRegressor().fit([[6], [7], [9], [12]], [1, 3, 10, 12])
    >>> rule.cuts_, rule.means_
    (array([8.]), array([ 2., 11.]))
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        cells, values = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        rule = best_rule(cells, values.astype(float), list(range(cells.shape[1])), None)
        assert rule is not None
        self.column_, self.cuts_, self.means_ = rule.column, rule.cuts, rule.outcomes
        return self

    def predict(self, X: ArrayLike) -> Floats:
        steps = _steps(self, X)
        return self.means_[steps]


def best_rule(
    X: Floats, y: NDArray, columns: list[int], weights: Floats | None
) -> ThresholdRule | None:
    """The rule with the least training error, or None if no column has a measurement.

    Parameters
    ----------
    X, y
        The rows, which may have gaps, and their class codes or values.
    columns
        The positions of the columns to choose from.
    weights
        Each class's weight, or None for regression.
    """
    row_weights = np.ones(len(y)) if weights is None else weights[y]

    def error(rule: ThresholdRule) -> float:
        wrong = rule.predict(X) - y
        return float(row_weights @ (wrong**2 if weights is None else wrong != 0))

    measured = (column for column in columns if not np.isnan(X[:, column]).all())
    return min((_rule(X, y, column, weights) for column in measured), key=error, default=None)


def _rule(X: Floats, y: NDArray, column: int, weights: Floats | None) -> ThresholdRule:
    known = ~np.isnan(X[:, column])
    # Trees work in single precision, so they are given ranks and the cuts are placed afterwards.
    values, ranks = np.unique(X[known, column], return_inverse=True)
    column_of_ranks = ranks[:, None].astype(np.float32)
    if weights is None:
        tree = DecisionTreeRegressor(max_leaf_nodes=REGRESSION_STEPS, min_samples_leaf=2)
        # A tree takes a tiny variance for none, so the target's units are set aside.
        centre, spread = y.mean(), y.std() or 1.0
        tree.fit(column_of_ranks, (y[known] - centre) / spread, check_input=False)
    else:
        tree = DecisionTreeClassifier(max_leaf_nodes=max(len(weights), 2))
        tree.fit(column_of_ranks, y[known], weights[y[known]], check_input=False)
    outcomes = tree.predict(np.arange(len(values), dtype=np.float32)[:, None], check_input=False)
    changes = np.flatnonzero(np.diff(outcomes))
    if weights is None:
        outcomes = centre + spread * outcomes
    cuts = (values[changes] + values[changes + 1]) / 2
    return ThresholdRule(column, cuts, outcomes[[*changes, -1]], outcomes[int(np.median(ranks))])


def _steps(rule: ThresholdClassifier | ThresholdRegressor, X: ArrayLike) -> NDArray:
    check_is_fitted(rule)
    cells = validate_data(rule, X, dtype=np.float64, reset=False)
    return np.searchsorted(rule.cuts_, cells[:, rule.column_])
