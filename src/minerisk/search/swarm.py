"""What the population optimisers share: they minimise over the cube [-1, 1]^d, in stages."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats, Ints

Stage = tuple[Ints, Floats]
"""Agents that move together, and the point that each of them tries."""


@dataclass
class Swarm(ABC):
    """The base of a population optimiser. A subclass writes `generation`.

    An agent is one sparrow, particle or individual, and a point has one coordinate in [-1, 1] for
    each tuned parameter. Scores may be told late, in any order, or never. To give a subclass
    settings, make it a dataclass and add fields with defaults. `SwarmSampler` has an example.

    Parameters
    ----------
    size : int
        The number of agents.
    rng : numpy.random.Generator
        The source of every random draw, so that a seed repeats the search.
    generations : int, default=100
        The budget is `size` × `generations` evaluations.

    Attributes
    ----------
    points : ndarray of shape (size, n_parameters)
        The best point that each agent has tried.
    losses : ndarray of shape (size,)
        Their losses. Lower is better, and a failure is infinite.
    progress : float
        The share of the budget that is spent, from 0 to 1.
    """

    size: int
    rng: np.random.Generator
    generations: int = 100

    def __post_init__(self) -> None:
        self.points = np.empty((self.size, 0))
        self.losses = np.full(self.size, np.inf)
        self.evaluations = 0

    @property
    def progress(self) -> float:
        return min(1.0, self.evaluations / (self.size * self.generations))

    def widen(self, coordinates: int) -> None:
        """Add random coordinates: an Optuna study reveals its parameters only by running trials."""
        fresh = self.rng.uniform(-1, 1, (self.size, coordinates))
        self.points = np.hstack([self.points, fresh])

    def stages(self) -> Iterator[Stage]:
        """The first population, then moves for ever. Each uses the scores told before it."""
        self.evaluations = self.size
        yield np.arange(self.size), self.points.copy()
        while True:
            for agents, points in self.generation():
                if len(agents):
                    self.evaluations += len(agents)
                    yield agents, points.clip(-1.0, 1.0)

    def tell(self, agents: Ints, points: Floats, losses: Floats) -> None:
        """An agent keeps a point only if it is strictly better than its own best."""
        # One at a time, since a late score can put an agent in the same batch twice.
        for row in np.flatnonzero(losses < self.losses[agents]).tolist():
            agent = agents[row]
            if losses[row] < self.losses[agent]:
                self.points[agent] = points[row]
                self.losses[agent] = losses[row]

    @abstractmethod
    def generation(self) -> Iterator[Stage]:
        """Yield the next generation's stages, each as (agents' indices, the points they try).

        A stage is clipped to [-1, 1] and scored before the method goes on, so `points` and
        `losses` are up to date after each `yield`.
        """
