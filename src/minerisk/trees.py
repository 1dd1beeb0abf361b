"""Forests of regression trees as plain arrays. Squared error on one-hot targets is Gini's."""

import sys
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Floats

MOST_BINS = 512
"""The best cut is exact up to this many rows, and is sought between quantiles beyond."""
COMPILED_FROM = 1_000_000
"""The rows × trees from which loading Numba is quicker than walking the trees in NumPy."""


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, end to end.

    From node i, a row goes to `left[i]` if `row[feature[i]] <= threshold[i]` in single precision,
    and else to the node after that. A leaf leads to itself, and has an infinite threshold.
    """

    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float32]
    left: NDArray[np.int32]
    value: Floats
    """Nodes × outputs."""

    @classmethod
    def grow(
        cls,
        X: Floats,
        Y: Floats,
        count: int,
        rng: np.random.Generator,
        *,
        rows_per_tree: int,
        n_candidates: int,
        leaf_rows: int,
        extra: bool = False,
    ) -> Self:
        """A random forest, or with `extra` extremely randomised trees, on one or more outputs.

        Each split chooses among `n_candidates` columns, and leaves `leaf_rows` rows on each side.
        """
        from minerisk.tree_steps import grow

        n, size = len(Y), min(len(Y), rows_per_tree)
        columns = np.ascontiguousarray(X.T, np.float32)
        targets = np.array(Y.reshape(n, -1), float, order="C")
        if extra:
            bins = np.empty((0, n), np.uint16)
            weights = np.tile((np.arange(n) < size).astype(np.uint8), (count, 1))
            if size < n:
                rng.permuted(weights, axis=1, out=weights)
        else:
            bins, weights = _bins(columns), np.empty((count, n), np.uint8)
            for tree, drawn in enumerate(rng.integers(n, size=(count, size))):
                weights[tree] = np.bincount(drawn, minlength=n)
        most = count * (2 * (size // leaf_rows) + 1)
        roots = np.empty(count, np.int32)
        nodes: list[NDArray] = [np.empty(most, kind) for kind in (np.int32, np.float32, np.int32)]
        nodes.append(np.empty((most, targets.shape[1])))
        seed = rng.integers(2**63, size=1, dtype=np.uint64)
        used = grow(columns, bins, targets, weights, n_candidates, leaf_rows, seed, roots, *nodes)
        return cls(roots, *(array[:used].copy() for array in nodes))

    def predict(self, X: Floats) -> Floats:
        """Rows × outputs. Both ways add the trees up in one order, and so agree to the last bit."""
        with np.errstate(over="ignore"):
            inputs = np.array(X, np.float32, order="C")
        total = np.zeros((len(X), self.value.shape[1]))
        if "minerisk.tree_steps" in sys.modules or len(X) * len(self.roots) >= COMPILED_FROM:
            from minerisk.tree_steps import add_leaves

            add_leaves(
                inputs, self.roots, self.feature, self.threshold, self.left, self.value, total
            )
        else:
            for leaves in self.leaves(inputs):
                total += self.value[leaves]
        return total / len(self.roots)

    def leaves(self, inputs: NDArray[np.float32]) -> NDArray:
        """Trees × rows: the node at which each row ends."""
        starts = np.arange(len(inputs)) * inputs.shape[1]
        nodes = np.repeat(self.roots[:, None], len(inputs), axis=1)
        while True:
            above = inputs.take(starts + self.feature.take(nodes)) > self.threshold.take(nodes)
            nodes, previous = self.left.take(nodes) + above, nodes
            if (nodes == previous).all():
                return nodes


def _bins(columns: NDArray) -> NDArray[np.uint16]:
    """Each cell's rank in its column, on a scale of at most `MOST_BINS`. Ties share one."""
    n = columns.shape[1]
    ranks = np.array([np.sort(column).searchsorted(column) for column in columns])
    return (ranks * min(n, MOST_BINS) // n).astype(np.uint16)


@dataclass(frozen=True)
class Forest:
    """scikit-learn's private `Tree` objects, as the first release stored a forest."""

    trees: tuple[Any, ...]

    def predict(self, X: Floats) -> Floats:
        inputs = np.ascontiguousarray(X, dtype=np.float32)
        total = sum(tree.predict(inputs) for tree in self.trees)
        return np.reshape(total, (len(X), -1)) / len(self.trees)
