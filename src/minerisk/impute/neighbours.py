"""Nearest-neighbour imputation, as scikit-learn's but indifferent to the columns' units."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from minerisk.arrays import Floats, Ints
from minerisk.estimators import require_count
from minerisk.impute.base import Imputer
from minerisk.inference.columns import ColumnSummary
from minerisk.inference.fills import NeighbourFill, grid_scores

# Every gap is compared with every row that is kept, so keeping all would take quadratic time.
_MOST_ROWS, _LEAST_VALUES = 2000, 200


class NeighbourImputer(Imputer):
    """Fills a gap with the mean of the nearest rows, by distance in standard deviations.

    Of a long table it keeps about 2,000 evenly spaced rows, and more for scarce columns. Of
    equally near rows, the first are taken.

    Parameters
    ----------
    neighbours : int, default=5
        How many rows are averaged.

    Examples
    --------
    >>> X = [[1, 10], [2, 20], [8, 80], [9, 90]]
    >>> NeighbourImputer(neighbours=2).fit(X).transform([[8.4, np.nan]]).round(1)
    array([[ 8.4, 85. ]])
    """

    def __init__(self, *, neighbours: int = 5) -> None:
        self.neighbours = neighbours

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        table = self._read(X, reset=True)
        require_count("neighbours", self.neighbours)
        columns = ColumnSummary.of(table)
        donors = grid_scores(columns, table[_donors(table)])
        self.fill_ = NeighbourFill(columns, donors, int(self.neighbours))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        table = self._read(X)
        return self.fill_(table)


def _donors(table: Floats) -> Ints:
    kept = _evenly(np.arange(len(table)), _MOST_ROWS)
    for known in ~np.isnan(table.T):
        if known[kept].sum() < _LEAST_VALUES:
            kept = np.union1d(kept, _evenly(np.flatnonzero(known), _LEAST_VALUES))
    return kept


def _evenly(rows: Ints, most: int) -> Ints:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int)]
