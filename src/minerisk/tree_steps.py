"""The compiled loops that grow and walk regression trees. `trees` describes the arrays."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from minerisk.arrays import Floats
from minerisk.compiled import cached_njit

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True}
_WALKING_ROWS = 256
_FEW_BINS = 24
"""Up to this many occupied bins are sorted. More are found faster by a scan."""


@cached_njit(**_OPTIONS)
def grow(
    columns: NDArray,
    bins: NDArray,
    Y: Floats,
    weights: NDArray,
    n_candidates: int,
    leaf_rows: int,
    seed: NDArray,
    roots: NDArray,
    feature: NDArray,
    threshold: NDArray,
    left: NDArray,
    value: Floats,
) -> int:
    """Grow a tree for each row of `weights` into the last five arrays, and count the nodes.

    With no `bins`, thresholds are drawn at random.
    """
    width, n = columns.shape
    outputs = Y.shape[1]
    rows, order = np.empty(n, np.intp), np.arange(width)
    spans = np.empty((2 * n, 2), np.intp)
    # The last column of these holds the weight, and the one after it in `histogram` the rows.
    total, part = np.empty(outputs + 1), np.empty(outputs + 1)
    histogram, occupied = np.zeros((n, outputs + 2)), np.empty(n, np.intp)
    n_nodes = 0
    for tree in range(len(weights)):
        weight, size = weights[tree], 0
        for row in range(n):
            rows[size] = row
            size += weight[row] > 0
        node = root = roots[tree] = n_nodes
        spans[0, 0], spans[0, 1] = 0, size
        n_nodes += 1
        while node < n_nodes:
            start, stop = spans[node - root, 0], spans[node - root, 1]
            own, mixed = rows[start:stop], False
            for k in range(outputs + 1):
                total[k] = 0.0
            for row in own:
                total[outputs] += weight[row]
                for k in range(outputs):
                    total[k] += weight[row] * Y[row, k]
                    mixed |= Y[row, k] != Y[own[0], k]
            for k in range(outputs):
                value[node, k] = total[k] / total[outputs]
            feature[node], threshold[node], left[node] = 0, np.inf, node

            best = -1.0
            for tried in range(width if mixed and len(own) >= 2 * leaf_rows else 0):
                if tried >= n_candidates and best >= 0:
                    break
                pick = tried + int(_uniform(seed) * (width - tried))
                j = order[pick]
                order[pick], order[tried] = order[tried], j
                if len(bins):
                    gain, cut = _best_cut(
                        columns[j],
                        bins[j],
                        Y,
                        weight,
                        own,
                        leaf_rows,
                        total,
                        part,
                        histogram,
                        occupied,
                    )
                else:
                    gain, cut = _random_cut(
                        columns[j], Y, weight, own, leaf_rows, total, part, seed
                    )
                if gain > best:
                    best, feature[node], threshold[node] = gain, j, cut

            if best >= 0:
                middle = start
                for at in range(start, stop):
                    row = rows[at]
                    rows[at], rows[middle] = rows[middle], row
                    middle += columns[feature[node], row] <= threshold[node]
                left[node] = n_nodes
                spans[n_nodes - root, 0], spans[n_nodes - root, 1] = start, middle
                spans[n_nodes - root + 1, 0], spans[n_nodes - root + 1, 1] = middle, stop
                n_nodes += 2
            node += 1
    return n_nodes


@cached_njit(**_OPTIONS)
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


@njit(inline="always", **_OPTIONS)
def _best_cut(
    x: NDArray,
    bins: NDArray,
    Y: Floats,
    weight: NDArray,
    rows: NDArray,
    leaf_rows: int,
    total: Floats,
    part: Floats,
    histogram: Floats,
    occupied: NDArray,
) -> tuple[float, float]:
    """The best gain of a cut between two bins, and its threshold. Leaves `histogram` empty."""
    outputs, n_bins = Y.shape[1], 0
    for row in rows:
        b = bins[row]
        occupied[n_bins] = b
        n_bins += histogram[b, outputs + 1] == 0
        histogram[b, outputs + 1] += 1
        histogram[b, outputs] += weight[row]
        for k in range(outputs):
            histogram[b, k] += weight[row] * Y[row, k]
    if n_bins <= _FEW_BINS:
        for i in range(1, n_bins):
            moved, at = occupied[i], i
            while at and occupied[at - 1] > moved:
                occupied[at] = occupied[at - 1]
                at -= 1
            occupied[at] = moved
    else:
        found, scanned = 0, 0
        while found < n_bins:
            occupied[found] = scanned
            found += histogram[scanned, outputs + 1] > 0
            scanned += 1

    best, last, n_left = -1.0, 0, 0.0
    for k in range(outputs + 1):
        part[k] = 0.0
    for i in range(n_bins):
        at = occupied[i]
        n_left += histogram[at, outputs + 1]
        histogram[at, outputs + 1] = 0.0
        for k in range(outputs + 1):
            part[k] += histogram[at, k]
            histogram[at, k] = 0.0
        if leaf_rows <= n_left <= len(rows) - leaf_rows:
            gain = _gain(part, total)
            if gain > best:
                best, last = gain, at
    below, above = -np.inf, np.inf
    for row in rows:
        below = max(below, x[row] if bins[row] <= last else -np.inf)
        above = min(above, x[row] if bins[row] > last else np.inf)
    return best, _between(below, above, 0.5)


@njit(inline="always", **_OPTIONS)
def _random_cut(
    x: NDArray,
    Y: Floats,
    weight: NDArray,
    rows: NDArray,
    leaf_rows: int,
    total: Floats,
    part: Floats,
    seed: NDArray,
) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for row in rows:
        low, high = min(low, x[row]), max(high, x[row])
    cut, outputs, n_left = _between(low, high, _uniform(seed)), Y.shape[1], 0
    for k in range(outputs + 1):
        part[k] = 0.0
    for row in rows:
        is_left = x[row] <= cut
        n_left += is_left
        part[outputs] += is_left * weight[row]
        for k in range(outputs):
            part[k] += is_left * weight[row] * Y[row, k]
    return _gain(part, total) if leaf_rows <= n_left <= len(rows) - leaf_rows else -1.0, cut


@njit(**_OPTIONS)
def _gain(part: Floats, total: Floats) -> float:
    """The fall in squared error from splitting `part` off, times the node's weight."""
    weight, whole, squares = part[-1], total[-1], 0.0
    for k in range(len(part) - 1):
        squares += (part[k] * whole - total[k] * weight) ** 2
    return squares / (weight * (whole - weight))


@njit(**_OPTIONS)
def _between(low: float, high: float, share: float) -> float:
    """A single-precision threshold that has `low` on its left and `high` on its right."""
    cut = np.float64(np.float32(low + share * (high - low)))
    return cut if cut < high else low


@njit(**_OPTIONS)
def _uniform(seed: NDArray) -> float:
    """Knuth's 64-bit linear congruential generator, of which only the high bits are used."""
    seed[0] = seed[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (seed[0] >> np.uint64(32)) / 2**32
