"""TOPSIS closeness on a frozen scale, with frozen weights and bands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from minerisk.arrays import Bools, Floats, Ints
from minerisk.risk.ranks import TIE
from minerisk.risk.scale import Scale


@dataclass(frozen=True)
class Topsis:
    """What a `TopsisScorer` learned. Its methods take sites × indicators, with no gaps."""

    indicators: tuple[str, ...]
    scale: Scale
    weights: Floats
    grades: tuple[str, ...]
    cuts: Floats
    has_standards: bool

    def closeness(self, values: Floats) -> Floats:
        return closeness_of(self.scale.apply(values), self.weights)

    def contributions(self, values: Floats) -> Floats:
        scaled = self.scale.apply(values)
        safe, dangerous = distances(scaled, self.weights)
        factor = np.divide(1, safe * (safe + dangerous), out=np.zeros_like(safe), where=safe > 0)
        return self.weights * scaled**2 * factor[:, None]

    def out_of_range(self, values: Floats) -> Bools:
        return (values < self.scale.low) | (values > self.scale.high)

    def level(self, closeness: ArrayLike) -> Ints:
        return np.searchsorted(self.cuts - TIE, np.asarray(closeness), "right")


def distances(scaled: Floats, weights: Floats) -> tuple[Floats, Floats]:
    # A matrix product would round differently for one row than for many.
    safe, dangerous, term = np.zeros((3, len(scaled)))
    for column, weight in zip(scaled.T, weights, strict=True):
        safe += np.multiply(np.square(column, out=term), weight, out=term)
        np.subtract(1, column, out=term)
        dangerous += np.multiply(np.square(term, out=term), weight, out=term)
    return np.sqrt(safe, out=safe), np.sqrt(dangerous, out=dangerous)


def closeness_of(scaled: Floats, weights: Floats) -> Floats:
    """The closeness of sites that `TopsisScorer.scale` has scaled, under any weights."""
    safe, dangerous = distances(scaled, weights)
    return safe / (safe + dangerous)
