"""Random forests and extremely randomised trees that are cheap enough to cross-validate."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.arrays import Floats
from minerisk.estimators import require_count
from minerisk.trees import Forest

# These cap the time and the stored size on long tables, where each tree sees its own sample.
ROWS_PER_TREE = 4000
LEAF_GROWTH_ROWS = 300
"""The smallest leaf grows by one row for each so many rows of the table."""


class _ForestModel(BaseEstimator):
    def __init__(
        self,
        trees: int = 100,
        *,
        extra: bool = False,
        max_features: float | str = "sqrt",
        leaf_rows: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.trees = trees
        self.extra = extra
        self.max_features = max_features
        self.leaf_rows = leaf_rows
        self.random_state = random_state

    def _grow(self, X: Floats, Y: Floats) -> Self:
        require_count("trees", self.trees)
        leaf_rows = self.leaf_rows
        if leaf_rows is None:
            leaf_rows = 1 + min(len(X), ROWS_PER_TREE) // LEAF_GROWTH_ROWS
        require_count("leaf_rows", leaf_rows)
        self.forest_ = Forest.grow(
            X,
            Y,
            self.trees,
            np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1)),
            rows_per_tree=ROWS_PER_TREE,
            bootstrap=not self.extra,
            splitter="random" if self.extra else "best",
            max_features=self.max_features,
            min_samples_leaf=leaf_rows,
        )
        return self

    def _average(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.forest_.predict(validate_data(self, X, reset=False))


class ForestClassifier(ClassifierMixin, _ForestModel):
    """A random forest of scikit-learn's trees, with less overhead on small tables.

    Parameters
    ----------
    trees : int, default=100
        The number of trees: scikit-learn's `n_estimators`.
    extra : bool, default=False
        Grow extremely randomised trees (Geurts et al., 2006): random thresholds, no bootstrap.
    max_features : float or str, default="sqrt"
        The columns that a split chooses from, as in scikit-learn.
    leaf_rows : int, optional
        The fewest rows in a leaf: `min_samples_leaf`. By default 1, and more from 300 rows up.
    random_state : int or RandomState, optional
        Seeds the trees.

    Examples
    --------
    >>> X, y = [[0.2], [0.3], [0.4], [1.1], [1.2], [1.3]], ["low"] * 3 + ["high"] * 3
    >>> ForestClassifier(random_state=0).fit(X, y).predict([[0.25], [1.25]]).tolist()
    ['low', 'high']
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        # Squared error on one-hot targets is the Gini impurity.
        return self._grow(table, np.eye(len(self.classes_))[codes])

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._average(X)

    def predict(self, X: ArrayLike) -> NDArray:
        votes = self._average(X)
        return self.classes_[votes.argmax(axis=1)]


class ForestRegressor(RegressorMixin, _ForestModel):
    """A random forest for regression.

    Parameters
    ----------
    trees, extra, max_features, leaf_rows, random_state
        See `ForestClassifier`.

    Examples
    --------
    >>> X = np.linspace(0, 3, 31)[:, None]
    >>> ForestRegressor(random_state=0).fit(X, X[:, 0] ** 2).predict([[2.0]]).round()
    array([4.])
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, values = validate_data(self, X, y, y_numeric=True)
        return self._grow(table, values.astype(float))

    def predict(self, X: ArrayLike) -> Floats:
        return self._average(X)[:, 0]
