"""The compiled inner loops of EM and data augmentation, which run hundreds of times a fit.

They are plain loops because array expressions and `np.linalg` take Numba many seconds to compile.
A singular matrix shows as NaN or infinity in the result.
"""

import math

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.compiled import cached_njit

_compiled = cached_njit(error_model="numpy", fastmath={"reassoc", "contract"})


@_compiled
def _invert_root(matrix: Floats, size: int) -> None:
    """Overwrite the leading block's lower triangle with R, where RᵀR is the block's inverse."""
    for i in range(size):
        for j in range(i + 1):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = value * matrix[j, j] if j < i else 1 / math.sqrt(value)
    for i in range(size):
        for j in range(i):
            value = 0.0
            for k in range(j, i):
                value -= matrix[i, k] * matrix[k, j]
            matrix[i, j] = value * matrix[i, i]


@_compiled
def _gram(lower: Floats, out: Floats) -> None:
    for i in range(len(out)):
        for j in range(i + 1):
            value = 0.0
            for k in range(i, len(out)):
                value += lower[k, i] * lower[k, j]
            out[i, j] = out[j, i] = value


@_compiled
def complete(
    rows: Floats,
    patterns: Bools,
    ends: Ints,
    known: Floats,
    mean: Floats,
    precision: Floats,
    rng: np.random.Generator,
    draw: bool | np.bool_,
    centre: Floats,
    scatter: Floats,
) -> None:
    """Write the completed table's mean and centred cross-products: the I step, or the E step.

    `rows` have gaps, as zeros, and are sorted by pattern; `ends` closes each pattern's run.
    `known` holds the cross-products of the whole table, zeros included, and a column of ones.
    """
    width = len(mean)
    count = known[width, width]
    columns = np.empty(width, np.intp)
    root = np.empty((width, width))
    row, pull, offset = np.empty(width), np.empty(width), np.empty(width)
    for i in range(width):
        centre[i] = known[width, i]
        offset[i] = 0.0
        for j in range(width):
            scatter[i, j] = 0.0
            offset[i] += precision[i, j] * mean[j]

    start = 0
    for pattern in range(len(ends)):
        size = int(np.intp(0))  # Numba would compile `_invert_root` again for a literal
        for j in range(width):
            columns[size] = j
            size += patterns[pattern, j]
        for a in range(size):
            for b in range(a + 1):
                root[a, b] = precision[columns[a], columns[b]]
        _invert_root(root, size)
        for r in range(start, ends[pattern]):
            for j in range(width):
                row[j] = rows[r, j]
            for a in range(size):
                i = columns[a]
                value = offset[i]
                for j in range(width):
                    value -= precision[i, j] * rows[r, j]
                pull[a] = value
            for a in range(size):
                value = rng.standard_normal() if draw else 0.0
                for b in range(a + 1):
                    value += root[a, b] * pull[b]
                # Half, because adding the transpose below counts gap × gap products twice.
                for b in range(a + 1):
                    row[columns[b]] += 0.5 * root[a, b] * value
            for a in range(size):
                i = columns[a]
                value = 2 * row[i]
                centre[i] += value
                for j in range(width):
                    scatter[i, j] += value * row[j]
        if not draw:
            for k in range(size):
                for a in range(k + 1):
                    value = 0.5 * (ends[pattern] - start) * root[k, a]
                    for b in range(k + 1):
                        scatter[columns[a], columns[b]] += value * root[k, b]
        start = ends[pattern]

    for i in range(width):
        centre[i] /= count
        for j in range(i + 1):
            value = known[i, j] + scatter[i, j] + scatter[j, i] - count * centre[i] * centre[j]
            scatter[i, j] = scatter[j, i] = value


@_compiled
def augment(
    rows: Floats,
    patterns: Bools,
    ends: Ints,
    known: Floats,
    mean: Floats,
    precision: Floats,
    rng: np.random.Generator,
    ridge: float,
    freedom: float,
    centres: Floats,
    scatters: Floats,
    means: Floats,
    covariances: Floats,
) -> None:
    """Run one chain from `mean` and `precision`, writing each step into the last four arrays."""
    width = len(mean)
    root, factor = np.empty((width, width)), np.empty((width, width))
    for step in range(len(means)):
        centre, scatter = centres[step], scatters[step]
        complete(rows, patterns, ends, known, mean, precision, rng, np.bool_(True), centre, scatter)

        # The P step. The precision is Wishart, by Bartlett's decomposition.
        for i in range(width):
            for j in range(i + 1):
                root[i, j] = scatter[i, j]
                factor[i, j] = 0.0
            root[i, i] += ridge
        _invert_root(root, width)
        for i in range(width):
            for k in range(i + 1):
                if k < i:
                    value = rng.standard_normal()
                else:
                    value = math.sqrt(2 * rng.standard_gamma((freedom - (width - 1 - i)) / 2))
                for j in range(k + 1):
                    factor[i, j] += value * root[k, j]
        _gram(factor, precision)

        for i in range(width):
            mean[i] = centre[i]
            for j in range(i + 1):
                root[i, j] = precision[i, j]
        _invert_root(root, width)
        _gram(root, covariances[step])
        for i in range(width):
            value = rng.standard_normal() / math.sqrt(known[width, width])
            for j in range(i + 1):
                mean[j] += value * root[i, j]
        for i in range(width):
            means[step, i] = mean[i]
