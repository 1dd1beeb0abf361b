"""A table's known cells in brief, and its z-scores."""

from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats, Ints


@dataclass(frozen=True)
class ColumnSummary:
    """Each column's known cells. A constant one has a scale of exactly 0; an empty one is all 0."""

    count: Ints
    mean: Floats
    scale: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, table: Floats) -> "ColumnSummary":
        columns = np.ascontiguousarray(table.T)
        known = ~np.isnan(columns)
        count = np.count_nonzero(known, axis=1)
        low, high = np.where(count, [np.fmin.reduce(columns, 1), np.fmax.reduce(columns, 1)], 0.0)
        shifted = np.where(known, columns - low[:, None], 0.0)
        mean = shifted.sum(axis=1) / np.maximum(count, 1)
        variance = (((shifted - mean[:, None]) * known) ** 2).sum(axis=1) / np.maximum(count, 1)
        return cls(count, low + mean, np.sqrt(variance), low, high)

    def scores(self, table: Floats) -> Floats:
        return standardise(table, self.mean, self.scale)

    def restore(self, table: Floats, scores: Floats) -> Floats:
        """The table with its gaps taken from z-scores. Rounding cannot take them out of range."""
        fills = np.clip(self.mean + self.scale * scores, self.low, self.high)
        return np.where(np.isnan(table), fills, table)


def standardise(table: Floats, mean: Floats, scale: Floats) -> Floats:
    """Z-scores, with zeros for the known cells of a column whose scale is 0."""
    return (table - mean) / np.where(scale > 0, scale, np.inf)
