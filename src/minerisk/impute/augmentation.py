"""EM and data augmentation for a standardised multivariate normal table with gaps.

J. L. Schafer, Analysis of Incomplete Multivariate Data (1997), chapter 5.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.tables.flags import row_patterns

_EM_LIMIT = 500


class GappyTable(NamedTuple):
    """A table reduced to what each step needs: complete rows are summed once and set aside."""

    rows: Floats
    patterns: Bools
    ends: Ints
    known: Floats

    @classmethod
    def of(cls, table: Floats) -> "GappyTable":
        gaps = np.isnan(table)
        padded = np.column_stack([np.where(gaps, 0.0, table), np.ones(len(table))])
        gappy = np.flatnonzero(gaps.any(axis=1))
        patterns, which = row_patterns(gaps[gappy]) if len(gappy) else (gaps[:0], gappy)
        return cls(
            np.ascontiguousarray(padded[gappy[np.argsort(which, kind="stable")], :-1]),
            np.ascontiguousarray(patterns),
            np.cumsum(np.bincount(which)),
            padded.T @ padded,
        )


@dataclass(frozen=True)
class Chains:
    """Every array starts with chains × steps."""

    centres: Floats
    scatters: Floats
    """With `centres`, the means and centred cross-products of each completed table."""
    means: Floats
    covariances: Floats
    """With `means`, the parameters drawn from each completed table."""


def expectation_maximisation(
    table: GappyTable, ridge: float, tolerance: float
) -> tuple[Floats, Floats]:
    """The mean and expected centred cross-products at the mode."""
    width, count = len(table.known) - 1, table.known[-1, -1]
    centre = table.known[-1, :-1] / count
    if not len(table.rows):
        return centre, table.known[:-1, :-1] - count * np.outer(centre, centre)

    from minerisk.impute.augmentation_steps import complete

    # The E step shares its loop with the I step, and draws nothing.
    rng = np.random.default_rng(0)
    scatter = count * np.eye(width)
    for _ in range(_EM_LIMIT):
        mean, previous = centre, scatter
        centre, scatter = np.empty(width), np.empty((width, width))
        start = (mean, _precision(previous, count, ridge))
        complete(*table, *start, rng, False, centre, scatter)
        change = max(np.abs(centre - mean).max(), np.abs(scatter - previous).max() / count)
        if not change > tolerance:
            break
    return centre, scatter


def choose_ridge(scatter: Floats, count: int, observed: Ints) -> float:
    """The ridge under which the columns best predict one another, by generalised cross-validation.

    Tightly linked columns get almost none, and a few noisy rows get a lot.
    """
    eigenvalues, vectors = np.linalg.eigh(scatter)
    ridges = np.geomspace(0.01, count, 24)[:, None]
    inverse = 1 / (eigenvalues + ridges)
    weights = (vectors**2).T
    # Row i, column j describes the regression of column j on the others under ridge i.
    diagonal = inverse @ weights
    residual = (eigenvalues * inverse**2) @ weights / diagonal**2 / count
    trace = inverse.sum(axis=1, keepdims=True) - inverse**2 @ weights / diagonal
    spare = 1 - (len(scatter) - ridges * trace) / observed
    # A column with too few values to be predicted under any ridge must not decide for the rest.
    error = np.where(spare > 0, np.minimum(residual / np.maximum(spare, 1e-9) ** 2, 2.0), 2.0)
    return float(ridges[error.sum(axis=1).argmin(), 0])


def find_start(
    table: GappyTable, observed: Ints, ridge: float | None
) -> tuple[float, tuple[Floats, Floats]]:
    """The ridge, chosen here if it is None, and EM's result from which the chains start."""
    count = int(table.known[-1, -1])
    # EM's steps shrink with the share of a column that is known, so its tolerance does too.
    tolerance = 2e-3 * observed.min(initial=count) / count
    pilot = 1.0 if ridge is None else float(ridge)
    if ridge is not None or not len(observed):
        return pilot, expectation_maximisation(table, pilot, tolerance)
    while True:
        start = expectation_maximisation(table, pilot, tolerance)
        ridge = choose_ridge(start[1], count, observed)
        # A pilot far above the choice has blurred EM's fills, and hidden how tight the links are.
        if ridge > pilot / 2 or not len(table.rows):
            return ridge, start
        pilot = ridge


def default_steps(table: GappyTable) -> int:
    """Below 50 steps R-hat raises false alarms."""
    rows, width = table.rows.shape
    return min(100, max(50, 10**7 // (rows * width**2)))


def run_chains(
    table: GappyTable,
    start: tuple[Floats, Floats],
    ridge: float,
    freedom: float,
    *,
    chains: int,
    steps: int,
    rng: np.random.Generator,
) -> Chains:
    """Alternate drawing the gaps and the parameters, from EM's result.

    Given a completed table the covariance is inverse Wishart, with `freedom` degrees and scale
    scatter + ridge · I. Each chain first takes a quarter as many steps again, which are dropped.
    """
    from minerisk.impute.augmentation_steps import augment

    centre, scatter = start
    burn_in = steps // 4
    shapes = (centre.shape, scatter.shape) * 2
    arrays = [np.empty((chains, burn_in + steps, *shape)) for shape in shapes]
    precision = _precision(scatter, table.known[-1, -1], ridge)
    for chain in zip(*arrays, strict=True):
        augment(*table, centre.copy(), precision.copy(), rng, ridge, freedom, *chain)
    return Chains(*(array[:, burn_in:] for array in arrays))


def split_r_hat(trace: Floats) -> Floats:
    """Gelman and Rubin's ratio over half chains, for a trace of chains × steps × ...

    It is near 1 when all halves describe one distribution, and 1 for a constant.
    """
    half = trace.shape[1] // 2
    halves = np.concatenate([trace[:, :half], trace[:, -half:]]) - trace[0, 0]
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    pooled = (half - 1) / half * within + halves.mean(axis=1).var(axis=0, ddof=1)
    return np.sqrt(np.divide(pooled, within, out=np.ones_like(within), where=within > 0))


def _precision(scatter: Floats, count: float, ridge: float) -> Floats:
    return np.asarray(np.linalg.inv(scatter + ridge * np.eye(len(scatter))) * (count + ridge))
