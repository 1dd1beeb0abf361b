"""Sparrow search.

Xue and Shen (2020), A novel swarm intelligence optimization approach: sparrow search algorithm.
In each move, `x` holds a row for each sparrow, and `ranks` counts from 1 for the best.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.estimators import require_between
from minerisk.search.swarm import Stage, Swarm

EPSILON = 1e-50


def forage(x: Floats, ranks: Ints, alpha: Floats, horizon: int) -> Floats:
    """Producers that feel safe: x·exp(−i/(α·T))."""
    return x * np.exp(ranks / (alpha * -horizon))[:, None]


def flee(x: Floats, q: Floats) -> Floats:
    """Producers after an alarm: x + Q, with one Q for all of a sparrow's coordinates."""
    return x + q[:, None]


def follow(x: Floats, leader: Floats, signs: Floats) -> Floats:
    """The better followers: x_P + mean_j(a_j·|x_j − x_P,j|)."""
    return leader + (signs * np.abs(x - leader)).sum(axis=1, keepdims=True) / max(len(leader), 1)


def scatter(x: Floats, ranks: Ints, worst: Floats, q: Floats) -> Floats:
    """The worse followers: Q·exp((x_worst − x)/i²)."""
    return q[:, None] * np.exp((worst - x) / (ranks * ranks)[:, None])


def regroup(x: Floats, best: Floats, beta: Floats) -> Floats:
    """Scouts that are not the best: x_best + β·|x − x_best|."""
    return best + beta * np.abs(x - best)


def sidestep(x: Floats, worst: Floats, gap: float, k: Floats) -> Floats:
    """The best scout: x + K·|x − x_worst|/(f − f_worst + ε), where `gap` is f − f_worst."""
    divisor = gap + EPSILON
    if divisor == 0:
        divisor = EPSILON
    return x + k[:, None] * np.abs(x - worst) / divisor


@dataclass
class SparrowSearch(Swarm):
    """A generation is three stages: producers, followers, then scouts drawn from the whole flock.

    `producers` and `scouts` are shares of the flock, and `safety` is the threshold ST.
    """

    producers: float = 0.7
    scouts: float = 0.2
    safety: float = 0.6

    extra_evaluations = 0.0
    """What a variant's own stages add to a generation, on average."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("producers", "scouts", "safety"):
            require_between(name, getattr(self, name), 0, 1)
        self.n_producers = max(1, round(self.producers * self.size))
        self.n_scouts = round(self.scouts * self.size)
        # Scouts move twice, so fewer generations fit into the budget than for GA or PSO.
        cost = self.size + self.n_scouts + self.extra_evaluations
        self.horizon = max(1, math.ceil(self.size * (self.generations - 1) / cost))

    def generation(self) -> Iterator[Stage]:
        order = self.losses.argsort(kind="stable")
        yield self._producers(order[: self.n_producers])
        yield self._followers(order[self.n_producers :], worst=order[-1])
        yield self._scouts(self.rng.permutation(self.size)[: self.n_scouts])

    def best_scout(self, x: Floats, best: int, worst: int) -> Floats:
        low, high = float(self.losses[best]), float(self.losses[worst])
        gap = low - high if low < high else 0.0  # Two failures differ by 0, not by NaN.
        return sidestep(x, self.points[worst], gap, self.rng.uniform(-1, 1, len(x)))

    def _producers(self, agents: Ints) -> Stage:
        x, count = self.points[agents], len(agents)
        if self.rng.random() < self.safety:
            alpha = 1 - self.rng.random(count)
            return agents, forage(x, np.arange(1, count + 1), alpha, self.horizon)
        return agents, flee(x, self.rng.standard_normal(count))

    def _followers(self, agents: Ints, worst: int) -> Stage:
        x, half = self.points[agents], (len(agents) + 1) // 2
        signs = np.copysign(1.0, self.rng.standard_normal(x[:half].shape))
        x[:half] = follow(x[:half], self.points[self.losses.argmin()], signs)
        ranks = np.arange(self.n_producers + half + 1, self.size + 1)
        q = self.rng.standard_normal(len(ranks))
        x[half:] = scatter(x[half:], ranks, self.points[worst], q)
        return agents, x

    def _scouts(self, agents: Ints) -> Stage:
        x, best = self.points[agents], int(self.losses.argmin())
        moved = regroup(x, self.points[best], self.rng.standard_normal(x.shape))
        leading = self.losses[agents] == self.losses[best]
        if leading.any():
            moved[leading] = self.best_scout(x[leading], best, int(self.losses.argmax()))
        return agents, moved
