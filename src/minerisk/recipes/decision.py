"""The one rule that turns class probabilities into a label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minerisk.arrays import Floats, Ints


@dataclass(frozen=True)
class DecisionRule:
    """The label with the least expected cost.

    A wrong label costs the true class's weight, times `miss_cost` if it is safer than the truth.
    """

    weights: Floats
    miss_cost: float = 1.0

    def __call__(self, probabilities: Floats) -> Ints:
        # Of equally good labels, the likelier is given.
        return (probabilities @ self._costs - 1e-5 * probabilities).argmin(axis=1)

    @cached_property
    def _costs(self) -> Floats:
        truth, label = np.indices((len(self.weights),) * 2)
        return self.weights[:, None] * np.where(label < truth, self.miss_cost, label != truth)
