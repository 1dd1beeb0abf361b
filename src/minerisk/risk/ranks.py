"""Sites' ranks, and how far they move when the weights are in doubt."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from minerisk.arrays import Bools, Floats, Ints

TIE = 1e-12
"""Scores this close differ only by rounding."""
# The ranks held at once. A large table gets fewer draws, but never under 100.
_MOST_RANKS = 10_000_000


@dataclass(frozen=True)
class RankStability:
    """Over `draws` sets of weights, each weight scaled by a factor within 1 ± `spread`."""

    spread: float
    draws: int
    highest: Ints
    """In at least 90% of the draws a site ranks between this, nearer to 1, and `lowest`."""
    lowest: Ints
    held: Floats
    """The share of draws in which the site keeps its rank."""
    first: Floats
    """The share of draws in which it is the most at risk, alone or jointly."""


def rank_sites(closeness: ArrayLike) -> Ints:
    """1 is the most at risk. Ties share a rank, and the next one is skipped: 1, 2, 2, 4.

    Parameters
    ----------
    closeness : each site's score.

    Examples
    --------
    >>> rank_sites([0.2, 0.9, 0.5, 0.5]).tolist()
    [4, 1, 2, 2]
    """
    scores = np.asarray(closeness, dtype=float)
    order = np.argsort(-scores)
    starts = np.diff(scores[order], prepend=np.inf) < -TIE
    ranks = np.empty(len(scores), dtype=np.intp)
    ranks[order] = np.maximum.accumulate(np.where(starts, np.arange(1, len(scores) + 1), 0))
    return ranks


def rank_stability(
    scaled: Floats,
    weights: Floats,
    gaps: Bools | None = None,
    *,
    spread: float = 0.3,
    draws: int = 1000,
    seed: int = 0,
) -> RankStability:
    """Rank the sites of `TopsisScorer.scale` again under randomly perturbed weights.

    Parameters
    ----------
    scaled, weights : sites × indicators from 0 to 1, and the indicators' weights.
    gaps : the cells that were filled. In each draw they take values measured at other sites: a
        rank that rests on a filled value must not look as firm as one that was measured.
    spread : each weight is multiplied by a random factor within 1 ± `spread`.
    draws, seed : how many sets of weights are drawn, and from which seed.

    Examples
    --------
    >>> scaled = np.array([[1.0, 1.0], [0.8, 0.2], [0.2, 0.8]])
    >>> stability = rank_stability(scaled, np.array([0.5, 0.5]))
    >>> stability.highest.tolist(), stability.lowest.tolist()
    ([1, 2, 2], [1, 3, 3])
    """
    draws = min(draws, max(_MOST_RANKS // len(scaled), 100))
    rng = np.random.default_rng(seed)
    factors = rng.uniform(1 - spread, 1 + spread, (draws, len(weights)))
    from_safe, from_dangerous = scaled**2, (1 - scaled) ** 2

    def ranks_under(trial: Floats) -> Ints:
        # The closeness does not depend on the weights' sum.
        safe = np.sqrt(from_safe @ trial)
        return rank_sites(safe / (safe + np.sqrt(from_dangerous @ trial)))

    stated, ranks = ranks_under(weights), np.empty((draws, len(scaled)), np.int32)
    holes = [
        (column, np.flatnonzero(missing), scaled[~missing, column])
        for column, missing in enumerate(() if gaps is None else gaps.T)
        if missing.any() and not missing.all()
    ]
    for draw, factor in enumerate(factors):
        for column, rows, known in holes:
            values = known[rng.integers(len(known), size=len(rows))]
            from_safe[rows, column], from_dangerous[rows, column] = values**2, (1 - values) ** 2
        ranks[draw] = ranks_under(weights * factor)
    held, first = (ranks == stated).mean(axis=0), (ranks == 1).mean(axis=0)
    ranks.sort(axis=0)
    tail = draws // 20
    highest, lowest = np.minimum(ranks[tail], stated), np.maximum(ranks[-1 - tail], stated)
    return RankStability(spread, draws, highest, lowest, held, first)
