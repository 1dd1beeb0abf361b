"""Improved sparrow search, from the outburst paper (eqs. 12-22).

It differs from sparrow search in the best scout's move, and in a t-distributed mutation of the
best sparrow whose tails thin out as the generations pass.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats
from minerisk.errors import SettingError
from minerisk.search.ssa import SparrowSearch
from minerisk.search.swarm import Stage


def leap(x: Floats, best: Floats, worst: Floats, beta: Floats) -> Floats:
    """The best scout: x + β·(x_worst − x_best)."""
    return x + beta * (worst - best)


def mutation_chance(generation: int, horizon: int) -> float:
    """p = (1 − r/T)²⁰ + 0.05."""
    return (1 - generation / horizon) ** 20 + 0.05


def mutate(x: Floats, generation: int, horizon: int, t: Floats) -> Floats:
    """x + λ·t·x, with λ = 1 − (r − 1)/(T − 1). The paper's λ, as printed, would be negative."""
    return x + (1 - (generation - 1) / (horizon - 1)) * t * x


@dataclass
class ImprovedSparrowSearch(SparrowSearch):
    """With both of its improvements switched off, it is sparrow search, draw for draw."""

    scout_leap: bool = True
    mutation: bool = True

    def __post_init__(self) -> None:
        for name in ("scout_leap", "mutation"):
            if not isinstance(value := getattr(self, name), bool):
                raise SettingError(f"{name} must be true or false, not {value!r}.")
        self.age = 0
        if self.mutation:
            self.extra_evaluations = 1 / 21 + 0.05  # The mean of `mutation_chance` over a run.
        super().__post_init__()

    def generation(self) -> Iterator[Stage]:
        self.age += 1
        yield from super().generation()
        # From generation T on, λ is 0 and the mutant would repeat a known point.
        can_mutate = self.mutation and self.age < self.horizon
        if can_mutate and self.rng.random() < mutation_chance(self.age, self.horizon):
            best = np.array([self.losses.argmin()])
            x = self.points[best]
            yield best, mutate(x, self.age, self.horizon, self.rng.standard_t(self.age, x.shape))

    def best_scout(self, x: Floats, best: int, worst: int) -> Floats:
        if not self.scout_leap:
            return super().best_scout(x, best, worst)
        return leap(x, self.points[best], self.points[worst], self.rng.standard_normal(x.shape))
