"""A test for change that stays valid however often one looks: a conformal test martingale.

While nothing changes, each new value's rank among all earlier ones is uniform. The test bets
against that, starting anew at every row, and its winnings are the evidence. By Ville's inequality
they ever reach 1 / level with a chance of at most that level (Vovk, Gammerman and Shafer, 2022).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp, ndtri

from minerisk.arrays import Floats, Ints

YEAR = 365
"""A test spends its level on this many rows, and no more than as much again on all the rest."""
# The share that is staked on the first row, since a model may disappoint from the start.
_AT_ONCE = 0.2
# What is bet on: values that have shifted by so many standard deviations, or whose spread has
# changed by such a factor, or errors of such a rate whose odds have grown by `_ODDS`.
_SHIFTS, _SPREADS, _RATES, _ODDS = (0.5, 1.0, 2.0), (0.25, 3.0), (0.04, 0.15, 0.35), 6.0


@dataclass(frozen=True)
class Change:
    """What a test found. Positions count the new values, gaps included, from 0."""

    tested: Ints
    evidence: Floats
    """At each tested position. It stays low while nothing changes, and 1 raises the alert."""
    alert: int | None = None
    """The position at which the evidence first reached 1."""
    start: int | None = None
    """Where the change most likely began."""


def watch(
    reference: Floats, new: Floats, level: float, *, rise_only: bool = False, step: int = 1
) -> Change:
    """Tests whether the new values, in order, are like the reference and like each other.

    Parameters
    ----------
    reference, new
        Gaps are skipped. With no reference, the later values are set against the earlier ones.
    level
        The most that the chance of a false alert may be, in the first `YEAR` values.
    rise_only
        For errors, which may well become fewer or smaller.
    step
        Test only every so many values, if neighbours resemble each other.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> old, new = rng.normal(5, 1, size=(2, 100))
    >>> watch(old, new, 0.05).alert is None
    True
    >>> watch(old, np.r_[new[:50], 10 * new[50:]], 0.05).alert < 60
    True
    """
    tested = np.flatnonzero(~np.isnan(new))[::step]
    if not len(tested):
        return Change(tested, np.zeros(0))
    gains = _log_gains(_p_values(reference[~np.isnan(reference)][::step], new[tested]), rise_only)
    total = gains.cumsum(axis=1)
    stakes = (1 - _AT_ONCE) * np.minimum(1, (YEAR / np.arange(1, len(tested) + 1)) ** 2) / YEAR
    stakes[0] += _AT_ONCE
    # A bet begun at row s is worth stake[s] * exp(total[t] - total[s - 1]) at row t.
    begun = np.log(stakes / len(gains)) - (total - gains)
    winnings = logsumexp(total + np.logaddexp.accumulate(begun, axis=1), axis=0)
    evidence = 1 + (winnings + np.log(level)) / np.log(YEAR / level)
    if not (evidence >= 1).any():
        return Change(tested, evidence)
    alert = int(np.argmax(evidence >= 1))
    start = (total[:, [alert]] + begun[:, : alert + 1]).max(axis=0).argmax()
    return Change(tested, evidence, int(tested[alert]), int(tested[start]))


def independent_step(values: Floats) -> int:
    """How many rows apart two values of a series are about independent."""
    series = pd.Series(values).dropna().rank().to_numpy()
    if len(series) < 20 or not np.ptp(series):
        return 1
    centred = series - series.mean()
    spectrum = np.fft.rfft(centred, 2 * len(series))
    covariances = np.fft.irfft(np.abs(spectrum) ** 2)[: len(series)]
    lag = int(np.argmax(covariances < max(0.1, 2.5 / len(series) ** 0.5) * covariances[0]))
    # The estimate from a short series falls short, and too many rows must not be skipped.
    return 1 if lag <= 1 else min(2 * lag, len(series) // 10)


def _p_values(reference: Floats, new: Floats) -> Floats:
    """The same draws break the ties at every look, so that an earlier row's p-value never moves."""
    values = np.concatenate([reference, new])
    tie_break, smoothing = np.random.default_rng(0).random((len(values), 2)).T
    order = np.lexsort((tie_break, values)).argsort()
    ranks = pd.Series(order).expanding().rank().to_numpy()
    return ((ranks - smoothing) / np.arange(1, len(values) + 1))[len(reference) :]


def _log_gains(p_values: Floats, rise_only: bool) -> Floats:
    """Bets × rows. Each bet is a density on (0, 1), so that it is fair while nothing changes."""
    if rise_only:
        rates = np.array(_RATES)[:, None]
        return np.log(np.where(p_values > 1 - rates, _ODDS, 1) / (1 + rates * (_ODDS - 1)))
    z = ndtri(p_values)
    shifted = [sign * shift * z - shift**2 / 2 for shift in _SHIFTS for sign in (1, -1)]
    spread = [z**2 * (1 - factor**-2) / 2 - np.log(factor) for factor in _SPREADS]
    return np.array(shifted + spread)
