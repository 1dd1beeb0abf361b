"""A real-coded genetic algorithm: binary tournaments, SBX, polynomial mutation and elitism.

Deb and Agrawal (1995), Simulated binary crossover for continuous search space.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.estimators import require_between
from minerisk.search.swarm import Stage, Swarm


def tournament(losses: Floats, first: Ints, second: Ints) -> Ints:
    return np.where(losses[first] <= losses[second], first, second)


def crossover(mother: Floats, father: Floats, u: Floats, eta: float) -> Floats:
    """The SBX child on the mother's side, for u in [0, 1). A larger `eta` keeps it nearer her."""
    spread = np.where(u <= 0.5, 2 * u, 0.5 / (1 - u)) ** (1 / (eta + 1))
    return (mother + father + spread * (mother - father)) / 2


def mutate(x: Floats, u: Floats, eta: float) -> Floats:
    """A polynomial step of at most the cube's width, downwards for u below one half."""
    step = 1 - (1 - np.abs(2 * u - 1)) ** (1 / (eta + 1))
    return x + 2 * np.copysign(step, u - 0.5)


@dataclass
class GeneticAlgorithm(Swarm):
    """A generation is one stage of children. The best of parents and children survive."""

    crossover_rate: float = 0.9
    crossover_eta: float = 15.0
    mutation_eta: float = 20.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("crossover_rate", self.crossover_rate, 0, 1)
        require_between("crossover_eta", self.crossover_eta, 0)
        require_between("mutation_eta", self.mutation_eta, 0)

    def generation(self) -> Iterator[Stage]:
        rivals = self.rng.integers(self.size, size=(2, 2, self.size))
        mothers, fathers = self.points[tournament(self.losses, *rivals)]
        swap, spread, chance, step = self.rng.random((4, *mothers.shape))
        # Each gene of a child lies on the side of either parent, which is what mixes them.
        near, far = np.where(swap < 0.5, [mothers, fathers], [fathers, mothers])
        mated = self.rng.random((self.size, 1)) < self.crossover_rate
        children = np.where(mated, crossover(near, far, spread, self.crossover_eta), mothers)
        mutated = chance < 1 / max(mothers.shape[1], 2)
        children = np.where(mutated, mutate(children, step, self.mutation_eta), children)
        yield np.arange(self.size), children

    def tell(self, agents: Ints, points: Floats, losses: Floats) -> None:
        # Children come first and so win ties, which lets the population drift across a plateau.
        pooled = np.concatenate([losses, self.losses])
        survivors = pooled.argsort(kind="stable")[: self.size]
        self.points = np.concatenate([points, self.points])[survivors]
        self.losses = pooled[survivors]
