"""Tests of whether two models' losses differ, on plain arrays.

Diebold and Mariano (1995), with the small-sample factor of Harvey, Leybourne and Newbold (1997);
Wilcoxon (1945); Nadeau and Bengio (2003); Holm (1979); Benjamini and Hochberg (1995).
"""

import logging
from dataclasses import dataclass
from math import ceil, copysign, inf, sqrt
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.estimators import require_count, require_positive

Alternative = Literal["two-sided", "less", "greater"]
Variance = Literal["acf", "bartlett"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Significance:
    statistic: float
    """Negative when the first model has the smaller loss."""
    p_value: float
    df: float
    """Of Student's t; infinite for a normal statistic."""
    horizon: int = 1
    """The horizon that was used, which is 1 if a longer one gave a negative variance."""


def diebold_mariano(
    e1: ArrayLike,
    e2: ArrayLike,
    horizon: int = 1,
    power: float = 2,
    alternative: Alternative = "two-sided",
    variance: Variance = "acf",
) -> Significance:
    """Tests two models' errors on the same rows for equal mean loss, |error| ** power.

    Parameters
    ----------
    e1, e2
        Each model's error on each row.
    horizon
        For rows in time order, a number of rows that covers their autocorrelation.
    power
        1 for absolute errors, 2 for squared ones.
    alternative
        `less` is the hypothesis that the first has the smaller loss.
    variance
        `acf` sums the autocovariances, and `bartlett` discounts them, so it is never negative.

    Examples
    --------
    >>> result = diebold_mariano([1, 0, 1, 2, 1, 0], [2, 2, 3, 2, 2, 1], power=1)
    >>> round(result.statistic, 2), round(result.p_value, 3)
    (-3.8, 0.013)
    """
    first, second = np.asarray(e1, dtype=float), np.asarray(e2, dtype=float)
    if first.ndim != 1 or first.shape != second.shape or len(first) < 2:
        raise InputError(
            "e1 and e2 must hold one error for each of the same two or more rows, "
            f"but their shapes are {first.shape} and {second.shape}."
        )
    if not np.isfinite([first, second]).all():
        raise InputError("e1 and e2 must be finite. Leave out the rows that either one lacks.")
    require_count("horizon", horizon)
    require_positive("power", power)
    if horizon >= len(first):
        raise InputError(f"horizon must be less than the number of rows, {len(first)}.")
    for value, kind in ((alternative, Alternative), (variance, Variance)):
        if value not in get_args(kind):
            raise InputError(f"{value!r} is not one of {', '.join(get_args(kind))}.")
    differences = np.abs(first) ** power - np.abs(second) ** power
    return mean_difference(differences, int(horizon), alternative, variance)


def mean_difference(
    differences: Floats,
    horizon: int = 1,
    alternative: Alternative = "two-sided",
    variance: Variance = "bartlett",
) -> Significance:
    """The Diebold–Mariano test on differences of any loss."""
    n = len(differences)
    if n < 2 or not differences.any():
        return Significance(0.0, 1.0, max(n - 1, 1), horizon)
    scaled = differences / np.abs(differences).max()
    if np.ptp(scaled) < 1e-12:
        return _same_on_every_row(float(scaled[0]), n, alternative)
    weights = 1 - np.arange(horizon) / horizon if variance == "bartlett" else np.ones(horizon)
    covariances = _autocovariances(scaled)[:horizon]
    long_run = 2 * covariances @ weights - covariances[0]
    if long_run <= 1e-12 * covariances[0]:
        logger.warning(
            "The variance at horizon %d is negative or zero, so horizon 1 was used. "
            "The Bartlett variance is never negative.",
            horizon,
        )
        return mean_difference(differences, 1, alternative)
    small_sample = (n + 1 - 2 * horizon + horizon * (horizon - 1) / n) / n
    statistic = float(scaled.mean() * sqrt(small_sample * n / long_run))
    return Significance(statistic, _tail(statistic, n - 1, alternative), n - 1, horizon)


def covering_horizon(differences: Floats, rows_ahead: int) -> int:
    """A Bartlett horizon long enough for the autocorrelation of these differences.

    The kernel discounts every lag, so it must reach well past the last one that matters. The floor
    of 1.3 √n is that of Lazarus, Lewis, Stock and Watson (2018).
    """
    n = len(differences)
    if n < 2 or not np.ptp(differences):
        return 1
    covariances = _autocovariances(differences)
    positive = covariances[: np.argmax(covariances <= 0)]
    correlation_time = 2 * positive.sum() / covariances[0] - 1
    return min(ceil(max(1.3 * sqrt(n), 16 * correlation_time, 3 * rows_ahead)), n // 2)


def wilcoxon(differences: Floats, alternative: Alternative = "two-sided") -> Significance:
    """The signed-rank z, without zeros and corrected for ties. It is paper 2's eq. 41."""
    nonzero = differences[differences != 0]
    if not len(nonzero):
        return Significance(0.0, 1.0, inf)
    _, size, ties = np.unique(np.abs(nonzero), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[size]
    z = float(np.sign(nonzero) @ ranks / np.linalg.norm(ranks))
    return Significance(z, _tail(z, inf, alternative), inf)


def student(mean: float, error: float, df: float) -> Significance:
    """The two-sided t test of a mean difference whose standard error is known."""
    statistic = mean / error if error else copysign(inf, mean) if mean else 0.0
    return Significance(statistic, _tail(statistic, df, "two-sided"), df)


def holm(p_values: ArrayLike) -> Floats:
    """P-values that hold the chance of even one false finding among them at their level."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p_values: ArrayLike) -> Floats:
    """As SciPy's `false_discovery_control`, whose import takes longer than a whole comparison."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)[::-1]
    adjusted = np.empty_like(raw)
    adjusted[order] = np.minimum.accumulate(raw[order] * (len(raw) / np.arange(len(raw), 0, -1)))
    return adjusted


def _same_on_every_row(sign: float, n: int, alternative: Alternative) -> Significance:
    # With no spread, t would call two rows conclusive. Their signs are all the evidence there is.
    agrees = alternative == ("greater" if sign > 0 else "less")
    p_value = 0.5 ** (n - 1) if alternative == "two-sided" else 0.5**n if agrees else 1.0
    return Significance(copysign(inf, sign), p_value, n - 1)


def _autocovariances(values: Floats) -> Floats:
    n = len(values)
    spectrum = np.fft.rfft(values - values.mean(), 2 * n)
    return np.fft.irfft(np.square(np.abs(spectrum)))[:n] / n


def _tail(statistic: float, df: float, alternative: Alternative) -> float:
    if alternative == "two-sided":
        return float(2 * stdtr(df, -abs(statistic)))
    return float(stdtr(df, statistic if alternative == "less" else -statistic))
