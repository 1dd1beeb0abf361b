"""What a multivariate normal says about a row's gaps, given the rest of the row."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.inference.columns import standardise
from minerisk.tables.flags import row_patterns

_BLOCK_CELLS = 2**19
_FEW_GAPS = 64
"""Up to this many, looking for rows of one pattern costs more than it saves."""


@dataclass(frozen=True)
class Normal:
    """A column with no variance is a constant, and tells nothing about the others.

    Sums run through `einsum`: BLAS would round a row differently in batches of different sizes.
    """

    mean: Floats
    covariance: Floats

    def fill(self, table: Floats) -> Floats:
        """A copy of the table with each gap at its conditional mean."""
        filled = np.array(table, order="C")
        scale, precision = self._standardised
        for rows, columns, covariance in _blocks(np.isnan(filled), precision):
            known = standardise(filled[rows], self.mean, scale)
            np.put_along_axis(known, columns, 0.0, axis=1)
            pull = np.einsum("rmp,rp->rm", precision[columns], known)
            shift = np.einsum("rmk,rk->rm", covariance, pull)
            filled[rows[:, None], columns] = self.mean[columns] - scale[columns] * shift
        return filled

    def scatter(self, gaps: Bools, noise: Floats, *, exact: bool = False) -> Floats:
        """Departures from the conditional mean, as draws × rows × columns; zero in known cells.

        `noise` is standard normal, draws × (rows or 1) × columns. With `exact`, each gap's root
        mean square over the draws is its conditional standard deviation, however few they are.
        """
        departures = np.zeros((len(noise), *gaps.shape))
        noise = np.broadcast_to(noise, departures.shape)
        scale, precision = self._standardised
        for rows, columns, covariance in _blocks(gaps, precision):
            shocks = np.ascontiguousarray(noise[:, rows[:, None], columns])
            steps = np.einsum("rmk,drk->drm", np.linalg.cholesky(covariance), shocks)
            if exact:
                mean_square = np.square(steps).cumsum(axis=0)[-1] / len(steps)
                steps *= np.sqrt(np.einsum("rmm->rm", covariance) / mean_square)
            departures[:, rows[:, None], columns] = steps * scale[columns]
        return departures

    @cached_property
    def _standardised(self) -> tuple[Floats, Floats]:
        """The standard deviations, and the inverse of the correlation matrix."""
        scale = np.sqrt(np.diag(self.covariance))
        unit = np.where(scale > 0, scale, 1.0)
        correlation = self.covariance / np.outer(unit, unit)
        np.fill_diagonal(correlation, 1.0)
        precision = np.linalg.inv(correlation)
        return scale, (precision + precision.T) / 2


def _blocks(gaps: Bools, precision: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Rows with equally many gaps, each one's gap columns, and their conditional covariance.

    The matrices of a block are of one size, so one call inverts them, once for each pattern.
    """
    counts = np.count_nonzero(gaps, axis=1)
    for count in np.flatnonzero(np.bincount(counts)[1:]) + 1:
        alike = np.flatnonzero(counts == count)
        size = max(1, _BLOCK_CELLS // (count * gaps.shape[1]))
        for start in range(0, len(alike), size):
            rows = alike[start : start + size]
            patterns, which = gaps[rows], np.arange(len(rows))
            if len(rows) * count > _FEW_GAPS:
                patterns, which = row_patterns(patterns)
            columns = np.nonzero(patterns)[1].reshape(-1, count)
            covariance = np.linalg.inv(precision[columns[:, :, None], columns[:, None, :]])
            yield rows, columns[which], np.asarray(covariance[which], np.float64)
