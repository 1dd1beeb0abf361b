"""Random forests and extremely randomised trees that are cheap enough to cross-validate."""

import math

import numpy as np
from sklearn.utils import check_random_state

from minerisk.arrays import Floats
from minerisk.errors import SettingError
from minerisk.estimators import require_count
from minerisk.inference import convert
from minerisk.inference.functions import with_score
from minerisk.models.base import ArrayClassifier, ArrayModel, ArrayRegressor
from minerisk.models.linear import ridge
from minerisk.trees import Trees

# These cap the time and the stored size on long tables, where each tree sees its own sample.
ROWS_PER_TREE = 4000
LEAF_GROWTH_ROWS = 300
"""The smallest leaf grows by one row for each so many rows of the table."""


class _ForestModel(ArrayModel):
    def __init__(
        self,
        trees: int = 100,
        *,
        extra: bool = False,
        max_features: float | str = "sqrt",
        leaf_rows: int | None = None,
        linear_score: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.trees = trees
        self.extra = extra
        self.max_features = max_features
        self.leaf_rows = leaf_rows
        self.linear_score = linear_score
        self.random_state = random_state

    def _learn(self, X: Floats, Y: Floats) -> None:
        require_count("trees", self.trees)
        leaf_rows = self.leaf_rows
        if leaf_rows is None:
            leaf_rows = 1 + min(len(X), ROWS_PER_TREE) // LEAF_GROWTH_ROWS
        require_count("leaf_rows", leaf_rows)
        self.score_weights_ = None
        if self.linear_score:
            self.score_weights_ = ridge(X, Y[:, 0] if Y.shape[1] == 1 else Y.argmax(axis=1))
        inputs = with_score(X, self.score_weights_)
        self.forest_ = Trees.grow(
            inputs,
            Y,
            self.trees,
            np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1)),
            rows_per_tree=ROWS_PER_TREE,
            n_candidates=_n_candidates(self.max_features, inputs.shape[1]),
            leaf_rows=leaf_rows,
            extra=self.extra,
        )

    def outputs(self, X: Floats) -> Floats:
        return convert.forest(self)(X)


class ForestClassifier(_ForestModel, ArrayClassifier):
    """A random forest, grown as scikit-learn's is, and several times faster on small tables.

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
    linear_score : bool, default=False
        Add a column that holds a ridge regression's estimate of the target or the class's number,
        so that the trees can follow a trend across the columns.
    random_state : int or RandomState, optional
        Seeds the trees.

    Examples
    --------
    >>> X, y = [[0.2], [0.3], [0.4], [1.1], [1.2], [1.3]], ["low"] * 3 + ["high"] * 3
    >>> ForestClassifier(random_state=0).fit(X, y).predict([[0.25], [1.25]]).tolist()
    ['low', 'high']
    """


class ForestRegressor(_ForestModel, ArrayRegressor):
    """A random forest for regression.

    Parameters
    ----------
    trees, extra, max_features, leaf_rows, linear_score, random_state
        See `ForestClassifier`.

    Examples
    --------
    >>> X = np.linspace(0, 3, 31)[:, None]
    >>> ForestRegressor(random_state=0).fit(X, X[:, 0] ** 2).predict([[2.0]]).round()
    array([4.])
    """


def _n_candidates(max_features: object, width: int) -> int:
    match max_features:
        case None:
            return width
        case "sqrt":
            return math.isqrt(width)
        case "log2":
            return max(1, int(math.log2(width)))
        case int() | np.integer() if max_features >= 1:
            return int(max_features)
        case float() if 0 < max_features <= 1:
            return max(1, int(max_features * width))
    raise SettingError(
        f"max_features must be sqrt, log2, a count, or a share up to 1.0, not {max_features!r}."
    )
