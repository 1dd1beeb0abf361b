"""A model's answers for some rows, and how two readings of the same rows give the worse answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Forecast:
    predicted: NDArray
    """Class codes, or values."""
    probabilities: Floats | None = None
    sets: Bools | None = None
    bounds: Floats | None = None
    """Rows × (lower, upper). An open bound is infinite."""
    chance: Floats | None = None
    """Of reaching the limit on a numeric target."""

    def danger(self, direction: int) -> Floats:
        """A number that grows with the hazard: the expected class, or the signed value."""
        if self.probabilities is None:
            return direction * self.predicted
        return self.probabilities @ np.arange(self.probabilities.shape[1])

    def at_worst(self, rows: Ints, other: Self, direction: int) -> Self:
        """No safer, and no surer, than `other` is for these rows.

        `direction` is 1 if higher is more dangerous, -1 if lower is, and 0 if neither.
        """
        worst = self.no_surer_than(rows, other)
        if direction:
            worse = np.maximum if direction > 0 else np.minimum
            worst.predicted[rows] = worse(self.predicted[rows], other.predicted)
            if worst.probabilities is not None and other.probabilities is not None:
                # At every class, the greater chance of being above it.
                at_most = np.minimum(
                    worst.probabilities[rows].cumsum(axis=1), other.probabilities.cumsum(axis=1)
                )
                worst.probabilities[rows] = np.diff(at_most, axis=1, prepend=0)
        return worst

    def no_surer_than(self, rows: Ints, other: Self) -> Self:
        """The same predictions, ruling out only what `other` rules out too for these rows."""
        wider = self.copy()
        if wider.sets is not None and other.sets is not None:
            wider.sets[rows] |= other.sets
        if wider.bounds is not None and other.bounds is not None:
            wider.bounds[rows, 0] = np.minimum(wider.bounds[rows, 0], other.bounds[:, 0])
            wider.bounds[rows, 1] = np.maximum(wider.bounds[rows, 1], other.bounds[:, 1])
        if wider.chance is not None and other.chance is not None:
            wider.chance[rows] = np.maximum(wider.chance[rows], other.chance)
        return wider

    def opened(self, rows: Bools, direction: int) -> Self:
        """For these rows nothing more dangerous is ruled out; with no direction, nothing at all."""
        if not rows.any():
            return self
        opened = self.copy()
        if opened.sets is not None:
            upward = np.arange(opened.sets.shape[1]) >= opened.predicted[rows, None]
            opened.sets[rows] |= upward if direction else True
        if opened.bounds is not None and direction <= 0:
            opened.bounds[rows, 0] = -np.inf
        if opened.bounds is not None and direction >= 0:
            opened.bounds[rows, 1] = np.inf
        return opened

    def take(self, rows: Ints | slice) -> Self:
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})

    def copy(self) -> Self:
        return self.joined([self])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Their rows end to end, in new arrays."""
        names = parts[0]._arrays()
        return cls(**{name: np.concatenate([vars(p)[name] for p in parts]) for name in names})

    def _arrays(self) -> dict[str, NDArray]:
        return {name: array for name, array in vars(self).items() if array is not None}
