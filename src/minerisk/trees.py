"""Forests of scikit-learn's trees, grown without the checks that dominate on small tables.

This is the one place that calls scikit-learn's private `Tree`, the `tree_` of a fitted estimator.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from minerisk.arrays import Floats


@dataclass(frozen=True)
class Forest:
    trees: tuple[Any, ...]

    @classmethod
    def grow(
        cls,
        X: Floats,
        Y: Floats,
        count: int,
        rng: np.random.Generator,
        *,
        rows_per_tree: int,
        bootstrap: bool = True,
        **settings: Any,
    ) -> Self:
        """`Y` has one or more outputs, and `settings` are `DecisionTreeRegressor`'s."""
        inputs = X.astype(np.float32)
        grower = DecisionTreeRegressor(
            random_state=np.random.RandomState(rng.integers(2**31)), **settings
        )
        size = min(len(Y), rows_per_tree)
        draws = (rng.choice(len(Y), size, bootstrap) for _ in range(count))
        # Checking a tree's weights takes as long as growing it, so weights of one are left out.
        samples = (np.unique_counts(rows) if bootstrap else (np.sort(rows), None) for rows in draws)
        with config_context(skip_parameter_validation=True, assume_finite=True):
            return cls(
                tuple(
                    grower.fit(inputs[rows], Y[rows], weights, check_input=False).tree_
                    for rows, weights in samples
                )
            )

    def predict(self, X: Floats) -> Floats:
        """Rows × outputs."""
        inputs = np.ascontiguousarray(X, dtype=np.float32)
        total = sum(tree.predict(inputs) for tree in self.trees)
        return np.reshape(total, (len(X), -1)) / len(self.trees)
