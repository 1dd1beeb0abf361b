"""The compiled loop that walks regression trees. `trees` describes the arrays."""

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Floats
from minerisk.compiled import cached_njit

_WALKING_ROWS = 256


@cached_njit(error_model="numpy", nogil=True)
def add_leaves(
    X: NDArray,
    roots: NDArray,
    feature: NDArray,
    threshold: NDArray,
    left: NDArray,
    value: Floats,
    out: Floats,
) -> None:
    """Add to `out` the value of each row's leaf in each tree."""
    # Rows walk in step, so that the processor overlaps them and has no branch to predict.
    # Unsigned indices spare Numba's check for negative ones.
    index, (n, width), cells = np.uint32, X.shape, X.ravel()
    rows, nodes, reached = np.empty((3, _WALKING_ROWS), index)
    for first in range(0, n, _WALKING_ROWS):
        size, block = min(_WALKING_ROWS, n - first), cells[first * width :]
        for root in roots:
            for i in range(size):
                rows[i], nodes[i] = i, root
            walking = index(size)
            while walking:
                still = index(0)
                for i in range(walking):
                    row, node = rows[i], nodes[i]
                    for _ in range(3):
                        cell = block[index(row * index(width) + index(feature[node]))]
                        node = index(left[node] + (cell > threshold[node]))
                    reached[row], rows[still], nodes[still] = node, row, node
                    still = index(still + (index(left[node]) != node))
                walking = still
            for i in range(size):
                for k in range(out.shape[1]):
                    out[index(first + i), k] += value[reached[i], k]
