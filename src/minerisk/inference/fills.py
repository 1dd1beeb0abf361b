"""What a fitted imputer computes. Each record maps a table with gaps to a filled copy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Bools, Floats
from minerisk.inference.columns import ColumnSummary
from minerisk.inference.normal import Normal
from minerisk.trees import Trees

Fill = Callable[[Floats], Floats]

# On this grid distances are exact. Otherwise rounding, which varies with the size of the batch,
# would decide between equally near rows.
_GRID = 2.0**-20
_DISTANCE_CELLS = 2**18


@dataclass(frozen=True)
class ConstantFill:
    values: Floats

    def __call__(self, table: Floats) -> Floats:
        return np.where(np.isnan(table), self.values, table)


@dataclass(frozen=True)
class NormalFill:
    """The conditional mean, within `bounds`: 2 × columns."""

    normal: Normal
    bounds: Floats

    def __call__(self, table: Floats) -> Floats:
        if not (gaps := np.isnan(table)).any():
            return np.array(table, order="C")
        filled = self.normal.fill(table)
        return np.clip(filled, *self.bounds, out=filled, where=gaps)


@dataclass(frozen=True)
class ForestFill:
    """Gaps start at the mean. Each forest then predicts its column's z-score from the others."""

    columns: ColumnSummary
    forests: list[tuple[int, Trees]]
    rounds: int

    def __call__(self, table: Floats) -> Floats:
        gaps, filled = np.isnan(table), np.nan_to_num(self.columns.scores(table))
        for j, forest in self.forests * self.rounds:
            if (holes := gaps[:, j]).any():
                filled[holes, j] = forest.predict(np.delete(filled[holes], j, axis=1))[:, 0]
        return self.columns.restore(table, filled)


@dataclass(frozen=True)
class NeighbourFill:
    """The mean of the nearest `donors` that have the column, over the columns that both have."""

    columns: ColumnSummary
    donors: Floats
    """As `grid_scores` gives them."""
    neighbours: int
    ties_by_order: bool = True
    """Of equally near donors the first are taken. If not, NumPy's partition picks among them."""

    def __call__(self, table: Floats) -> Floats:
        scores = grid_scores(self.columns, table)
        gappy = np.flatnonzero(np.isnan(table).any(axis=1))
        size = 1 + _DISTANCE_CELLS // len(self.donors)
        for start in range(0, len(gappy), size):
            rows = gappy[start : start + size]
            scores[rows] = self._filled(scores[rows])
        return self.columns.restore(table, scores)

    def _filled(self, scores: Floats) -> Floats:
        gaps, known = np.isnan(scores), ~np.isnan(self.donors)
        own, theirs = np.nan_to_num(scores), np.nan_to_num(self.donors)
        squares = np.square(own) @ known.T - 2 * own @ theirs.T + ~gaps @ np.square(theirs).T
        shared = (~gaps).astype(float) @ known.T
        distances = np.sqrt(np.maximum(squares, 0) / np.maximum(shared, 1) * scores.shape[1])
        distances[shared == 0] = np.nan
        for j in np.flatnonzero(gaps.any(axis=0) & known.any(axis=0)):
            values = self.donors[known[:, j], j]
            nearest = self._nearest(distances[gaps[:, j]][:, known[:, j]])
            # A row that shares no column with any donor gets the mean of them all.
            nearest[~nearest.any(axis=1)] = True
            own[gaps[:, j], j] = nearest @ values / nearest.sum(axis=1)
        return own

    def _nearest(self, distances: Floats) -> Bools:
        count = min(self.neighbours, distances.shape[1])
        picks = np.argpartition(distances, count - 1, axis=1)[:, :count]
        nearest = np.zeros(distances.shape, bool)
        np.put_along_axis(nearest, picks, True, axis=1)
        if self.ties_by_order:
            tied = distances == np.take_along_axis(distances, picks[:, -1:], axis=1)
            places = (nearest & tied).sum(axis=1, keepdims=True)
            nearest = np.where(tied, tied.cumsum(axis=1) <= places, nearest)
        return nearest & ~np.isnan(distances)


@dataclass(frozen=True)
class Completions:
    """Spreads plausible completions around a fill, the same whatever comes with a row."""

    fill: Fill
    normal: Normal
    bounds: Floats
    noise: Floats
    """Standard normal: draws × 1 × columns."""

    def around(self, filled: Floats, gaps: Bools) -> Floats:
        """Completed tables, draws × rows × columns. Known cells are the same in all of them."""
        tables = self.normal.scatter(gaps, self.noise, exact=len(self.noise) > 1)
        tables += filled
        return np.clip(tables, *self.bounds, out=tables, where=gaps)


def grid_scores(columns: ColumnSummary, table: Floats) -> Floats:
    return np.rint(columns.scores(table) / _GRID) * _GRID
