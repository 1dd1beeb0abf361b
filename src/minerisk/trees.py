"""Forests of regression trees as plain arrays. Squared error on one-hot targets is Gini's."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Floats

MOST_BINS = 512
"""The best cut is exact up to this many rows, and is sought between quantiles beyond."""
COMPILED_FROM = 3_000_000
"""Rows × trees. Once NumPy has walked this many, it has taken about as long as loading Numba."""
_WALKED_AT_ONCE = 2**15

_walked = 0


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
        # With Numba loaded, the compiled walk costs nothing more.
        import minerisk.tree_steps  # noqa: F401
        from minerisk.tree_growth import grow

        n, size = len(Y), min(len(Y), rows_per_tree)
        cells = np.array(X, np.float32, order="C")
        targets = np.array(Y.reshape(n, -1), float, order="C")
        if extra:
            bins = np.empty((0, n), np.uint16)
            weights = np.tile((np.arange(n) < size).astype(np.uint8), (count, 1))
            if size < n:
                rng.permuted(weights, axis=1, out=weights)
        else:
            bins, weights = _bins(np.ascontiguousarray(cells.T)), np.empty((count, n), np.uint8)
            for tree, drawn in enumerate(rng.integers(n, size=(count, size))):
                weights[tree] = np.bincount(drawn, minlength=n)
        most = count * (2 * (size // leaf_rows) + 1)
        roots = np.empty(count, np.int32)
        nodes: list[NDArray] = [np.empty(most, kind) for kind in (np.int32, np.float32, np.int32)]
        nodes.append(np.empty((most, targets.shape[1])))
        seed = rng.integers(2**63, size=1, dtype=np.uint64)
        used = grow(cells, bins, targets, weights, n_candidates, leaf_rows, seed, roots, *nodes)
        return cls(roots, *(array[:used].copy() for array in nodes))

    @classmethod
    def from_scikit_learn(cls, trees: Sequence[Any]) -> Self:
        """From the `tree_` of each of its fitted trees."""
        parts, roots = [], [0]
        for tree in trees:
            # Numbered afresh, so that each right child follows its left one.
            splits = np.flatnonzero(tree.children_left >= 0)
            children = np.column_stack([tree.children_left[splits], tree.children_right[splits]])
            order = np.r_[0, children.ravel()]
            is_leaf, place = tree.children_left[order] < 0, roots[-1] + np.argsort(order)
            cuts = np.where(is_leaf, np.inf, tree.threshold[order])
            single = cuts.astype(np.float32)
            parts.append(
                (
                    np.where(is_leaf, 0, tree.feature[order]).astype(np.int32),
                    # Rounded down, a threshold parts the single-precision values as it did.
                    np.where(single > cuts, np.nextafter(single, -np.inf), single),
                    place[np.where(is_leaf, order, tree.children_left[order])].astype(np.int32),
                    tree.value[order].reshape(len(order), -1),
                )
            )
            roots.append(roots[-1] + len(order))
        return cls(np.array(roots[:-1], np.int32), *map(np.concatenate, zip(*parts, strict=True)))

    def predict(self, X: Floats) -> Floats:
        """Rows × outputs. Both ways add the trees up in one order, and so agree to the last bit."""
        with np.errstate(over="ignore"):
            inputs = np.array(X, np.float32, order="C")
        total = np.zeros((len(X), self.value.shape[1]))
        if _is_compiling_worthwhile(len(X) * len(self.roots)):
            from minerisk.tree_steps import add_leaves

            add_leaves(
                inputs, self.roots, self.feature, self.threshold, self.left, self.value, total
            )
        else:
            size = 1 + _WALKED_AT_ONCE // len(self.roots)
            for start in range(0, len(X), size):
                values = self.value.take(self.leaves(inputs[start : start + size]), axis=0)
                total[start : start + size] = values.cumsum(axis=0)[-1]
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


def prepare_for_many_calls() -> None:
    """Use the compiled walk from now on, if Numba is installed. Loading it takes half a second."""
    global _walked
    _walked = COMPILED_FROM


def _is_compiling_worthwhile(work: int) -> bool:
    global _walked
    if "minerisk.tree_steps" in sys.modules:
        return True
    _walked += work
    return _walked >= COMPILED_FROM and find_spec("numba") is not None


def _bins(columns: NDArray) -> NDArray[np.uint16]:
    """Each cell's rank in its column, on a scale of at most `MOST_BINS`. Ties share one."""
    n = columns.shape[1]
    ranks = np.array([np.sort(column).searchsorted(column) for column in columns])
    return (ranks * min(n, MOST_BINS) // n).astype(np.uint16)
