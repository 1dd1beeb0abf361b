"""Random-forest imputation (missForest; Stekhoven and Bühlmann 2012)."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from minerisk.arrays import Floats
from minerisk.estimators import require_count
from minerisk.impute.base import Imputer, generator
from minerisk.inference import convert
from minerisk.inference.columns import ColumnSummary
from minerisk.trees import Trees

# Caps the time and the stored size on long tables, where each tree sees a different sample.
_ROWS_PER_TREE = 1000


class ForestImputer(Imputer):
    """Fills each column from a forest on the others, going round the columns `rounds` times.

    Gaps start at the column's mean. Every column gets a forest, so new rows may have gaps
    anywhere. Unlike `IterativeImputer`, it keeps only the last forest of each column, and grows
    that of a complete column only once.

    Parameters
    ----------
    trees : int, default=30
        The trees in each column's forest.
    rounds : int, default=2
        Passes over the columns.
    random_state : int or RandomState, optional
        Seeds the forests.

    Examples
    --------
    >>> X = np.array([[1, 10], [1, 10], [1, 10], [9, 90], [9, 90], [9, 90]] * 5, dtype=float)
    >>> ForestImputer(random_state=0).fit(X).transform([[9, np.nan]]).round()
    array([[ 9., 90.]])
    """

    def __init__(
        self,
        *,
        trees: int = 30,
        rounds: int = 2,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.trees = trees
        self.rounds = rounds
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        table = self._read(X, reset=True)
        require_count("trees", self.trees)
        require_count("rounds", self.rounds)
        self.columns_ = ColumnSummary.of(table)
        gaps, filled = np.isnan(table), np.nan_to_num(self.columns_.scores(table))
        rng = generator(self.random_state)
        counts = gaps.sum(axis=0)
        varied = [int(j) for j in np.argsort(counts, kind="stable") if self.columns_.scale[j] > 0]
        gappy = [j for j in varied if counts[j]]
        complete = [j for j in varied if not counts[j]]
        # Early rounds only improve the next one's predictors, for which a few trees are enough.
        turns = [(j, math.ceil(self.trees / 6)) for _ in range(self.rounds - 1) for j in gappy]
        turns += [(j, self.trees) for j in gappy + complete]
        if len(varied) < 2:
            turns = []  # No column has another to be predicted from.
        forests = {}
        for j, trees in turns:
            others, holes = np.delete(filled, j, axis=1), gaps[:, j]
            forests[j] = Trees.grow(
                others[~holes],
                filled[~holes, j],
                trees,
                rng,
                rows_per_tree=_ROWS_PER_TREE,
                n_candidates=max(1, others.shape[1] // 2),
                leaf_rows=min(3, 1 + int((~holes).sum()) // 12),
            )
            if holes.any():
                filled[holes, j] = forests[j].predict(others[holes])[:, 0]
        self.forests_ = list(forests.items())
        return self

    def transform(self, X: ArrayLike) -> Floats:
        table = self._read(X)
        return convert.forest_fill(self)(table)
