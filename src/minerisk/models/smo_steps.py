"""The compiled steps of sequential minimal optimisation. `smo` states the problem.

The long loops are written for the compiler to vectorise. Points are the columns of a
features × points matrix, and indices are unsigned or come from `range`, which spares the check
for negative ones. All compiled code stays in this file, as Numba's cache watches no other.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from minerisk.arrays import Floats, Ints
from minerisk.compiled import cached_njit

# The rows of a state matrix, which has a column for each training point. RESIDUAL is
# target − Kβ. Adding RISE to it gives the gain from raising β, and adding FALL the loss from
# lowering it; both are infinite at a bound.
LOW, HIGH, COEF, RESIDUAL, RISE, FALL = range(6)
# The rows of a report, which has a column for each machine.
INTERCEPT, STEPS, GAP, PAUSED = range(4)

LANES = 8
"""The doubles in the widest vector register. A scratch row is best longer by this many."""

Singles = NDArray[np.float32]

# Fused multiply-add is the only liberty taken: the solver relies on infinities and on exact bounds.
_SHARED = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
# Only compiled code calls these, and leaving out their Python wrappers shortens the first run.
# On a small table a call costs as much as its loop, so they are inlined.
_INNER: dict[str, Any] = {**_SHARED, "no_cpython_wrapper": True, "forceinline": True}

_LN2 = math.log(2)
_TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
# Adding this rounds to a whole number, and leaves its biased exponent in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023
_MAGNITUDE = 2**63 - 1
# Every so many steps, a machine this large pauses if under half of its points can still move.
_SHRINK_FROM = 200
_SHRINK_EVERY = 100


@cached_njit(**_SHARED)
def descend(
    points: Floats,
    edges: Ints,
    state: Floats,
    gamma: Floats,
    epsilon: float,
    tol: float,
    budget: int,
    cache: Singles,
    slots: Ints,
    scratch: Floats,
    report: Floats,
) -> None:
    """Step each machine until it converges, spends `budget` steps, or pauses to be shrunk."""
    for m in range(len(gamma)):
        start, stop = edges[m], edges[m + 1]
        n = stop - start
        coef, residual = state[COEF, start:stop], state[RESIDUAL, start:stop]
        low, high = state[LOW, start:stop], state[HIGH, start:stop]
        rise, fall = state[RISE, start:stop], state[FALL, start:stop]
        row = scratch[: _rounded_up(n, points.shape[1] - start, len(scratch))]
        n_slots = min(len(cache) // n, n)
        for t in range(n):
            rise[t], fall[t] = _margins(coef[t], low[t], high[t], epsilon)
            slots[0, t] = slots[1, t] = -1
        mask, steps, cursor, paused = np.int64(1), 0, np.int64(0), False
        while mask < n:
            mask = 2 * mask + 1

        while True:
            i, gain, loss = _extremes(residual, rise, fall, mask)
            if not gain - loss >= tol or steps >= budget:
                break
            if n >= _SHRINK_FROM and steps % _SHRINK_EVERY == 0:
                live = 0
                for t in range(n):
                    live += (residual[t] + rise[t] >= loss) | (residual[t] + fall[t] <= gain)
                if 2 * live < n:
                    paused = True
                    break

            # In one function, these three steps would make Numba count references to its arrays.
            if slots[0, i] < 0:
                _kernel_row(points, start + i, points, start, gamma[m], row)
                cursor = _claim_slot(slots, i, i, cursor, n_slots)
                _store(row, n, cache, slots[0, i] * n)
            at_i = slots[0, i] * n
            j = _partner(residual, fall, gain, cache, at_i, mask)
            if slots[0, j] < 0:
                _kernel_row(points, start + j, points, start, gamma[m], row)
                cursor = _claim_slot(slots, j, i, cursor, n_slots)
                _store(row, n, cache, slots[0, j] * n)
            at_j = slots[0, j] * n

            step = (gain - (residual[j] + fall[j])) / _curvature(cache[at_i + j])
            new_i, new_j = _move(coef[i], coef[j], step, high[i], low[j])
            moved_i, moved_j = new_i - coef[i], new_j - coef[j]
            coef[i], coef[j] = new_i, new_j
            rise[i], fall[i] = _margins(new_i, low[i], high[i], epsilon)
            rise[j], fall[j] = _margins(new_j, low[j], high[j], epsilon)
            for t in range(n):
                k_i, k_j = cache[np.uint64(at_i + t)], cache[np.uint64(at_j + t)]
                residual[t] -= k_i * moved_i + k_j * moved_j
            steps += 1

        total, free = 0.0, 0
        for t in range(n):
            if coef[t] != 0.0 and low[t] < coef[t] < high[t]:
                total += residual[t] + rise[t]
                free += 1
        report[INTERCEPT, m] = total / free if free else (gain + loss) / 2
        report[STEPS, m], report[GAP, m], report[PAUSED, m] = steps, gain - loss, paused


@cached_njit(**_SHARED)
def add_expansions(
    sources: Floats,
    coef: Floats,
    points: Floats,
    blocks: Ints,
    gamma: Floats,
    scratch: Floats,
    out: Floats,
) -> None:
    """Add Σ coef · kernel(source, point) to `out`, block by block.

    A block is (first source, end of sources, first point, number of points, place in `out`).
    """
    for block in range(len(blocks)):
        count, place = blocks[block, 3], blocks[block, 4]
        row = scratch[: _rounded_up(count, points.shape[1] - blocks[block, 2], len(scratch))]
        for source in range(blocks[block, 0], blocks[block, 1]):
            weight = coef[source]
            if weight != 0.0:
                _kernel_row(sources, source, points, blocks[block, 2], gamma[block], row)
                for t in range(count):
                    out[np.uint64(place + t)] += weight * row[t]


@njit(**_INNER)
def _rounded_up(count: int, points_left: int, room: int) -> int:
    """A kernel row's length. A few values too many cost less than a last, partial vector."""
    return min(-(-count // LANES) * LANES, points_left, room)


@njit(**_INNER)
def _kernel_row(
    sources: Floats, source: int, points: Floats, start: int, gamma: float, out: Floats
) -> None:
    """Fill `out` with the kernel between one source and the points from `start` on."""
    # On a small table, starting a loop costs as much as running it. So each takes four features,
    # and the first also clears `out`.
    spare = len(points) % 4
    for f in range(0, len(points) - spare, 4):
        a, b = sources[f, source], sources[f + 1, source]
        c, d = sources[f + 2, source], sources[f + 3, source]
        for t in range(len(out)):
            at = np.uint64(start + t)
            total = (out[t] if f else 0.0) + (points[f, at] - a) ** 2
            total += (points[f + 1, at] - b) ** 2
            total += (points[f + 2, at] - c) ** 2
            out[t] = total + (points[f + 3, at] - d) ** 2
    for feature in range(len(points) - spare, len(points)):
        centre = sources[feature, source]
        for t in range(len(out)):
            offset = points[feature, np.uint64(start + t)] - centre
            out[t] = (out[t] if feature else 0.0) + offset * offset
    # The C library's exp takes one value at a time. This is 2^k exp(r), with |r| <= ln(2) / 2.
    for t in range(len(out)):
        x = -gamma * out[t]
        x = x if x > -600.0 else -600.0
        rounded = x * (1 / _LN2) + _ROUNDER
        r = x - (rounded - _ROUNDER) * _LN2
        series = 0.0
        for coefficient in _TAYLOR:
            series = series * r + coefficient
        out[t] = series * np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)


@njit(**_INNER)
def _extremes(residual: Floats, rise: Floats, fall: Floats, mask: int) -> tuple[int, float, float]:
    """The point that gains most by rising, its gain, and the least loss from any fall."""
    top = bottom = -_MAGNITUDE
    for t in range(len(residual)):
        key = _key(residual[t] + rise[t], t, mask)
        top = key if key > top else top
        key = _key(-(residual[t] + fall[t]), t, mask)
        bottom = key if key > bottom else bottom
    i, k = top & mask, bottom & mask
    return i, residual[i] + rise[i], residual[k] + fall[k]


@njit(**_INNER)
def _partner(
    residual: Floats, fall: Floats, gain: float, cache: Singles, at: int, mask: int
) -> int:
    """The point whose fall, against the chosen point's rise, lowers the objective most."""
    best = 0
    for t in range(len(residual)):
        slope = gain - (residual[t] + fall[t])
        slope = slope if slope > 0.0 else 0.0
        key = _key(slope * slope / _curvature(cache[np.uint64(at + t)]), t, mask)
        best = key if key > best else best
    return best & mask


@njit(**_INNER)
def _claim_slot(slots: Ints, point: int, pinned: int, cursor: int, n_slots: int) -> int:
    """Give a point the oldest slot in the cache but `pinned`'s, and return the next one.

    `slots[0]` maps points to slots and `slots[1]` maps them back.
    """
    cursor = cursor if cursor < n_slots else 0
    if slots[1, cursor] == pinned:
        cursor = cursor + 1 if cursor + 1 < n_slots else 0
    if slots[1, cursor] >= 0:
        slots[0, slots[1, cursor]] = -1
    slots[0, point], slots[1, cursor] = cursor, point
    return cursor + 1


@njit(**_INNER)
def _store(row: Floats, n: int, cache: Singles, at: int) -> None:
    for t in range(n):
        # Subnormal numbers are slow on many processors.
        cache[np.uint64(at + t)] = row[t] if row[t] > 1e-30 else 0.0


@njit(**_INNER)
def _move(up: float, down: float, step: float, high: float, low: float) -> tuple[float, float]:
    """Raise one coefficient and lower another, stopping exactly on a bound or on zero."""
    ceiling = 0.0 if up < 0.0 else high
    floor = 0.0 if down > 0.0 else low
    total = up + down
    if total > ceiling + floor:
        if up + step > ceiling:
            return ceiling, total - ceiling
    elif down - step < floor:
        return total - floor, floor
    return up + step, down - step


@njit(**_INNER)
def _margins(coef: float, low: float, high: float, epsilon: float) -> tuple[float, float]:
    rise = -np.inf if coef >= high else epsilon if coef < 0.0 else -epsilon
    fall = np.inf if coef <= low else -epsilon if coef > 0.0 else epsilon
    return rise, fall


@njit(**_INNER)
def _key(value: float, index: int, mask: int) -> Any:
    """An integer that sorts as `value` does, with `index` in its lowest bits.

    The maximum of integers vectorises, which an argmax of floats does not. The last tie wins.
    """
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & _MAGNITUDE)) & ~mask) | index


@njit(**_INNER)
def _curvature(kernel: float) -> float:
    curvature = 2.0 - 2.0 * kernel
    return curvature if curvature > 0.0 else 1e-12
