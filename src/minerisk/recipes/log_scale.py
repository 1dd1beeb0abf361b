"""Logarithms of standardised columns. Mine quantities are often skewed, or follow power laws."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from minerisk.arrays import Floats, Ints

Logs = Literal["none", "skewed", "all"]
"""Which columns a model sees as logarithms. `all` takes the target too. None is ever negative."""

LEAST_SKEWNESS = 0.5
HEADROOM = 10.0
"""An estimate grows exponentially up to this many times the largest value, and then linearly."""
_ZERO = 1e-9


@dataclass(frozen=True)
class LogScale:
    """Replaces `columns` by (log(x − origin) − centre) / spread, which is always finite."""

    columns: Ints
    origin: Floats
    floor: Floats
    """The least x − origin, half of the least seen. Lower values count as this."""
    ceiling: Floats
    centre: Floats
    spread: Floats
    lift: float = 0.0
    """Added to a logarithm by `inverse` alone."""

    @classmethod
    def of(cls, X: Floats, zeros: Floats, logs: Logs) -> Self | None:
        """`zeros` says where each column's own 0 lies after standardising, or is NaN."""
        if logs == "none":
            return None
        low, high = X.min(axis=0), X.max(axis=0)
        graded = ((low < X) & (high > X)).any(axis=0)
        columns = np.flatnonzero(graded & (low - zeros > -_ZERO))
        origin = zeros[columns]
        for at in np.flatnonzero(low[columns] - origin < _ZERO):
            # A column with zeros is shifted by one of its smaller values.
            sizes = np.sort(X[:, columns[at]] - origin[at])
            sizes = sizes[sizes >= _ZERO]
            origin[at] -= sizes[len(sizes) // 10] if len(sizes) else 1.0
        sizes = X[:, columns] - origin
        values = np.log(sizes)
        kept = values.std(axis=0) > _ZERO
        if logs == "skewed":
            before = _skewness(sizes)
            kept &= (before > LEAST_SKEWNESS) & (np.abs(_skewness(values)) < before)
        if not kept.any():
            return None
        sizes, values = sizes[:, kept], values[:, kept]
        limits = sizes.min(axis=0) / 2, sizes.max(axis=0) * HEADROOM
        return cls(columns[kept], origin[kept], *limits, values.mean(axis=0), values.std(axis=0))

    def __call__(self, X: Floats) -> Floats:
        scaled = X.copy()
        sizes = np.maximum(X[:, self.columns] - self.origin, self.floor)
        scaled[:, self.columns] = (np.log(sizes) - self.centre) / self.spread
        return scaled

    def inverse(self, values: Floats) -> Floats:
        """For a scale of one column."""
        excess = self.centre + self.spread * values + self.lift - np.log(self.ceiling)
        growth = np.exp(np.minimum(excess, 0)) + np.maximum(excess, 0)
        return self.origin + self.ceiling * growth

    def unbiased(self, errors: Floats) -> Self:
        """A scale whose `inverse` gives the mean and not the median, for log-normal errors."""
        variance = min(np.mean(np.square(errors)), 1.0) * self.spread[0] ** 2
        return replace(self, lift=float(variance / 2))


def _skewness(X: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    squares = np.square(centred)
    return (squares * centred).mean(axis=0) / (squares.mean(axis=0) ** 1.5 + 1e-300)
