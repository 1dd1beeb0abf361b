"""What the population optimisers share: they minimise over the cube [-1, 1]^d, in stages."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats, Ints

Stage = tuple[Ints, Floats]
"""Members that move together, and the point that each of them tries."""


@dataclass
class Swarm(ABC):
    """Each member's best point and its loss. Scores may be told late, in any order, or never.

    A swarm starts with no coordinates and is widened as they become known, because an Optuna
    study reveals its parameters only by running trials.
    """

    size: int
    rng: np.random.Generator
    generations: int = 100

    def __post_init__(self) -> None:
        self.points = np.empty((self.size, 0))
        self.losses = np.full(self.size, np.inf)

    def widen(self, coordinates: int) -> None:
        fresh = self.rng.uniform(-1, 1, (self.size, coordinates))
        self.points = np.hstack([self.points, fresh])

    def stages(self) -> Iterator[Stage]:
        """The first population, then moves for ever. Each uses the scores told before it."""
        yield np.arange(self.size), self.points.copy()
        while True:
            for members, points in self.generation():
                if len(members):
                    yield members, points.clip(-1.0, 1.0)

    def tell(self, members: Ints, points: Floats, losses: Floats) -> None:
        """A member keeps a point only if it is strictly better than its own best."""
        # One at a time, since a late score can put a member in the same batch twice.
        for row in np.flatnonzero(losses < self.losses[members]).tolist():
            member = members[row]
            if losses[row] < self.losses[member]:
                self.points[member] = points[row]
                self.losses[member] = losses[row]

    @abstractmethod
    def generation(self) -> Iterator[Stage]:
        """The stages of the next generation, not yet clipped to the cube."""
