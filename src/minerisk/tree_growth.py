"""The compiled loops that grow regression trees. `trees` describes the arrays.

Indices are unsigned where it matters, which spares Numba's check for negative ones. Every sum adds
a node's rows in one order, so a seed gives the same trees on any processor.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from minerisk.arrays import Floats
from minerisk.compiled import cached_njit

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True}
_INNER: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}


@cached_njit(**_OPTIONS)
def grow(
    X: NDArray,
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

    `X` is rows × columns, and `bins` columns × rows. With no `bins`, thresholds are drawn at
    random, and each weight is 0 or 1.
    """
    n, width = X.shape
    outputs = Y.shape[1]
    rows, order = np.empty(n, np.uint32), np.arange(width)
    spans = np.empty((2 * n, 2), np.intp)
    # The first column of these holds the weight, and the others the weighted outputs.
    terms, total, part = np.empty((n, outputs + 1)), np.empty(outputs + 1), np.empty(outputs + 1)
    histogram, occupied = np.zeros((n, outputs + 2)), np.zeros(n // 64 + 1, np.uint64)
    cuts, parts = np.empty((2, width), np.float32), np.empty((outputs + 1, width))
    next_order, next_seed = np.empty(width, np.intp), np.empty(1, np.uint64)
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
            own = rows[start:stop]
            can_split = _weigh(Y, weight, own, terms, total) and len(own) >= 2 * leaf_rows
            for k in range(outputs):
                value[node, k] = total[k + 1] / total[0]
            feature[node], threshold[node], left[node] = 0, np.inf, node
            if can_split and not len(bins):
                # Copies look ahead to the draws that the loop below would make for each column.
                next_seed[0] = seed[0]
                for j in range(width):
                    next_order[j] = order[j]
                _random_cuts(X, own, terms, next_order, next_seed, cuts, parts)

            best, best_bin = -1.0, 0
            for tried in range(width if can_split else 0):
                if tried >= n_candidates and best >= 0:
                    break
                j, gain, last = _pick(order, tried, seed), -1.0, 0
                if len(bins):
                    gain, last = _best_bin(
                        bins[j], own, terms, leaf_rows, total, part, histogram, occupied
                    )
                else:
                    _uniform(seed)
                    if leaf_rows <= parts[0, j] <= len(own) - leaf_rows:
                        gain = _gain(parts[0, j], parts[1, j], parts[:, j], total)
                if gain > best:
                    best, best_bin, feature[node] = gain, last, j

            if best >= 0:
                j, middle = feature[node], start
                threshold[node] = _cut_after(X, bins, j, own, best_bin) if len(bins) else cuts[0, j]
                for at in range(start, stop):
                    moved = rows[at]
                    rows[at], rows[middle] = rows[middle], moved
                    middle += X[moved, j] <= threshold[node]
                left[node] = n_nodes
                spans[n_nodes - root, 0], spans[n_nodes - root, 1] = start, middle
                spans[n_nodes - root + 1, 0], spans[n_nodes - root + 1, 1] = middle, stop
                n_nodes += 2
            node += 1
    return n_nodes


@njit(**_INNER)
def _weigh(Y: Floats, weight: NDArray, rows: NDArray, terms: Floats, total: Floats) -> bool:
    """Fill `terms` with a line for each of the rows, and sum them. Whether their outputs differ."""
    mixed = False
    for k in range(len(total)):
        total[k] = 0.0
    for i in range(len(rows)):
        row = rows[i]
        terms[i, 0] = weight[row]
        total[0] += weight[row]
        for k in range(Y.shape[1]):
            terms[i, k + 1] = weight[row] * Y[row, k]
            total[k + 1] += terms[i, k + 1]
            mixed |= Y[row, k] != Y[rows[0], k]
    return mixed


@njit(**_INNER)
def _best_bin(
    bins: NDArray,
    rows: NDArray,
    terms: Floats,
    leaf_rows: int,
    total: Floats,
    part: Floats,
    histogram: Floats,
    occupied: NDArray,
) -> tuple[float, int]:
    """The best gain of a cut between two bins, and the bin before it.

    `histogram` gets each bin's terms and number of rows, and `occupied` a bit for each bin in use.
    Both are left empty. The first output stands apart from any others, to stay in a register.
    """
    count, one, words = np.uint64(len(total)), np.uint64(1), np.int64(0)
    for i in range(len(rows)):
        b = np.uint64(bins[rows[i]])
        occupied[b >> np.uint64(6)] |= one << (b & np.uint64(63))
        words = np.maximum(words, np.int64(b >> np.uint64(6)) + 1)
        histogram[b, count] += 1
        histogram[b, 0] += terms[i, 0]
        histogram[b, 1] += terms[i, 1]
        for k in range(np.uint64(2), count):
            histogram[b, k] += terms[i, k]

    best, last, n_left, weight, first = -1.0, np.int64(0), 0.0, 0.0, 0.0
    for k in range(np.uint64(2), count):
        part[k] = 0.0
    for word in range(words):
        bits, occupied[word] = occupied[word], 0
        while bits:
            rest = bits & (bits - one)
            # The lowest bit's place is its exponent as a float.
            b = np.uint64(64 * word + (np.float64(bits ^ rest).view(np.int64) >> 52) - 1023)
            bits = rest
            n_left += histogram[b, count]
            weight += histogram[b, 0]
            first += histogram[b, 1]
            histogram[b, count] = histogram[b, 0] = histogram[b, 1] = 0.0
            for k in range(np.uint64(2), count):
                part[k] += histogram[b, k]
                histogram[b, k] = 0.0
            if leaf_rows <= n_left <= len(rows) - leaf_rows:
                gain = _gain(weight, first, part, total)
                if gain > best:
                    best, last = gain, np.int64(b)
    return best, int(last)


@njit(**_INNER)
def _cut_after(X: NDArray, bins: NDArray, column: int, rows: NDArray, last: int) -> float:
    below, above = -np.inf, np.inf
    for row in rows:
        below = max(below, X[row, column] if bins[column, row] <= last else -np.inf)
        above = min(above, X[row, column] if bins[column, row] > last else np.inf)
    return _between(below, above, 0.5)


@njit(**_INNER)
def _random_cuts(
    X: NDArray,
    rows: NDArray,
    terms: Floats,
    order: NDArray,
    seed: NDArray,
    cuts: NDArray,
    parts: Floats,
) -> None:
    """Draw a cut in every column, into `cuts[0]`, and sum the terms on its left into `parts`.

    Taking all columns at once lets the compiler vectorise across them.
    """
    width, low, high = len(order), cuts[0], cuts[1]
    for j in range(width):
        low[j], high[j] = np.inf, -np.inf
    for row in rows:
        for j in range(width):
            x = X[row, j]
            low[j], high[j] = x if x < low[j] else low[j], x if x > high[j] else high[j]
    for tried in range(width):
        j = _pick(order, tried, seed)
        cuts[0, j] = _between(np.float64(low[j]), np.float64(high[j]), _uniform(seed))
    for k in range(len(parts)):
        for j in range(width):
            parts[k, j] = 0.0
        for i in range(len(rows)):
            row, term = rows[i], terms[i, k]
            for j in range(width):
                parts[k, j] += term if X[row, j] <= cuts[0, j] else 0.0


@njit(**_INNER)
def _gain(weight: float, first: float, part: Floats, total: Floats) -> float:
    """The fall in squared error from splitting a part off, times the node's weight.

    `weight` and `first` stand in for the first two entries of `part`.
    """
    whole = total[0]
    squares = (first * whole - total[1] * weight) ** 2
    for k in range(np.uint64(2), np.uint64(len(total))):
        squares += (part[k] * whole - total[k] * weight) ** 2
    return squares / (weight * (whole - weight))


@njit(**_INNER)
def _between(low: float, high: float, share: float) -> float:
    """A single-precision threshold that has `low` on its left and `high` on its right."""
    cut = np.float64(np.float32(low + share * (high - low)))
    return cut if cut < high else low


@njit(**_INNER)
def _pick(order: NDArray, tried: int, seed: NDArray) -> int:
    """A column that has not been tried, which then moves to place `tried` of `order`."""
    pick = tried + int(_uniform(seed) * (len(order) - tried))
    order[pick], order[tried] = order[tried], order[pick]
    return order[tried]


@njit(**_INNER)
def _uniform(seed: NDArray) -> float:
    """Knuth's 64-bit linear congruential generator, of which only the high bits are used."""
    seed[0] = seed[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (seed[0] >> np.uint64(32)) / 2**32
