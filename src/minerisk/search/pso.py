"""Particle swarm optimisation with a constriction factor and one global best.

Clerc and Kennedy (2002), The particle swarm: explosion, stability, and convergence in a
multidimensional complex space.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.estimators import require_between
from minerisk.search.swarm import Stage, Swarm


def constriction(phi: float) -> float:
    """The damping χ that keeps a swarm stable when its two pulls add up to `phi` > 4."""
    if phi <= 4:
        raise InputError(f"cognitive + social must exceed 4 for the swarm to settle, not {phi:g}.")
    return 2 / (phi - 2 + math.sqrt(phi * (phi - 4)))


def accelerate(
    velocity: Floats, x: Floats, own: Floats, best: Floats, pulls: Floats, chi: float
) -> Floats:
    """χ·(v + c₁r₁·(own best − x) + c₂r₂·(swarm's best − x)); `pulls` stacks c₁r₁ and c₂r₂."""
    return chi * (velocity + pulls[0] * (own - x) + pulls[1] * (best - x))


@dataclass
class ParticleSwarm(Swarm):
    """A generation is one stage in which every particle moves."""

    cognitive: float = 2.5
    social: float = 1.7

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("cognitive", self.cognitive, 0)
        require_between("social", self.social, 0)
        self.weights = np.array([self.cognitive, self.social])[:, None, None]
        self.chi = constriction(self.cognitive + self.social)
        self.positions = np.empty((self.size, 0))
        self.velocities = np.empty((self.size, 0))

    def generation(self) -> Iterator[Stage]:
        self._launch()
        pulls = self.weights * self.rng.random((2, *self.positions.shape))
        best = self.points[self.losses.argmin()]
        velocities = accelerate(self.velocities, self.positions, self.points, best, pulls, self.chi)
        moved = self.positions + velocities
        self.positions = moved.clip(-1.0, 1.0)
        # A particle that kept its speed at a wall would press against it for generations.
        self.velocities = np.where(moved == self.positions, velocities, -0.5 * velocities)
        yield np.arange(self.size), self.positions

    def _launch(self) -> None:
        """Along a new coordinate, a particle starts at its best and heads for a random point."""
        start = self.points[:, self.positions.shape[1] :]
        if start.size:
            heading = (self.rng.uniform(-1, 1, start.shape) - start) / 2
            self.positions = np.hstack([self.positions, start])
            self.velocities = np.hstack([self.velocities, heading])
