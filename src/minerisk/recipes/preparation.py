"""Encode, impute, select and scale: the steps before the model, as they were learned."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.inference.fills import Completions

MOST_CATEGORIES = 30
GAP_FLAG = 2.0
"""About as far from zero as a standardised indicator gets."""


@dataclass(frozen=True)
class OneHot:
    """One-hot encodes the columns whose values are category codes.

    A gap, or a category that training did not see, leaves all of that column's outputs as gaps for
    the imputer. scikit-learn's encoder would report that the row is in none of the categories.
    """

    columns: Ints
    codes: Ints
    """For each output, its column, and the code that it marks or -1 for a number."""
    seen: dict[int, Floats]
    """By coded column, the codes that training saw."""

    @classmethod
    def of(cls, X: Floats, coded: tuple[int, ...]) -> Self:
        seen, outputs = {}, []
        for column in range(X.shape[1]):
            codes: list[int] = [-1]
            if column in coded:
                cells = X[:, column]
                seen[column], counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
                # Of two categories, one says it all. The rarest of very many share the zeros.
                kept = MOST_CATEGORIES if len(counts) > 2 else 1
                codes = sorted(seen[column][np.argsort(-counts, kind="stable")[:kept]]) or [0]
            outputs += [(column, code) for code in codes]
        columns, marked = np.array(outputs, dtype=np.intp).T
        return cls(columns, marked, seen)

    def __call__(self, X: Floats) -> Floats:
        encoded = X[:, self.columns]
        for column, seen in self.seen.items():
            cells, outputs = X[:, [column]], self.columns == column
            encoded[:, outputs] = np.where(
                np.isin(cells, seen), cells == self.codes[outputs], np.nan
            )
        return encoded

    def unseen(self, X: Floats) -> Bools:
        """The cells that hold a category which training did not see."""
        cells = np.zeros(X.shape, bool)
        for column, seen in self.seen.items():
            cells[:, column] = ~np.isnan(X[:, column]) & ~np.isin(X[:, column], seen)
        return cells


@dataclass(frozen=True)
class Preparation:
    """Learned from each row's newest step, and applied to every step of a window.

    A gap is of one of two kinds. If the training rows that lack a column differ in their target,
    as when only one laboratory measures it, its gaps are informative: the model is given the fill
    and a flag, in training and ever after. Any other gap is averaged over plausible values.
    """

    window: int
    one_hot: OneHot
    completions: Completions
    selected: Bools
    selector_grades: Floats | None
    """These two are by encoded column."""
    mean: Floats
    scale: Floats
    """These two are by selected column."""
    informative: Ints
    """The encoded columns whose gaps are informative."""

    def transform(self, X: Floats) -> Floats:
        """One row of features for each row, with its gaps filled."""
        encoded = self._encoded(X)
        return self._features(self.completions.fill(encoded), encoded, len(X))

    def complete(self, X: Floats, *, as_measured: bool = False) -> tuple[Floats, Ints]:
        """The features of each row's completions, end to end, and how many each row has.

        With `as_measured`, informative gaps are drawn too, and carry no flag: these are the rows
        as they might have been, had nothing been left out.
        """
        encoded, n_draws = self._encoded(X), len(self.completions.noise)
        to_draw, filled = self._to_draw(encoded, as_measured), self.completions.fill(encoded)
        counts = np.ones(len(X), np.intp)
        if to_draw.any():
            is_drawn = to_draw.reshape(len(X), -1).any(axis=1)
            counts[is_drawn] = n_draws
            steps = np.repeat(is_drawn, self.window)
            draws = self.completions.around(filled[steps], np.isnan(encoded[steps]))
            draws = np.where(to_draw[steps], draws, filled[steps])
            filled, encoded = (
                np.repeat(each.reshape(len(X), -1), counts, axis=0) for each in (filled, encoded)
            )
            # A row's draws lie together, which helps branch prediction in the trees.
            by_row = draws.reshape(n_draws, -1, filled.shape[1]).swapaxes(0, 1)
            filled[np.repeat(is_drawn, counts)] = by_row.reshape(-1, filled.shape[1])
            filled, encoded = (each.reshape(-1, to_draw.shape[1]) for each in (filled, encoded))
        return self._features(filled, filled if as_measured else encoded, counts.sum()), counts

    def n_completions(self, X: Floats) -> Ints:
        to_draw = self._to_draw(self._encoded(X), as_measured=False).reshape(len(X), -1)
        return np.where(to_draw.any(axis=1), len(self.completions.noise), 1)

    def has_informative_gap(self, X: Floats) -> Bools:
        if not len(self.informative):
            return np.zeros(len(X), bool)
        gaps = np.isnan(self._encoded(X)[:, self.informative])
        return np.any(gaps.reshape(len(X), -1), axis=1)

    def zeros(self) -> Floats:
        """Where each feature's own 0 lies after standardising. NaN for the flags of gaps."""
        flags = np.full(len(self.informative), np.nan)
        return np.tile(np.concatenate([-self.mean / self.scale, flags]), self.window)

    @cached_property
    def kept(self) -> Bools:
        """The table's columns that the model sees."""
        return np.bincount(self.one_hot.columns, self.selected) > 0

    def grades(self) -> tuple[Floats | None, Bools]:
        """Each of the table's columns' grade, if the selector gives any, and whether it is kept."""
        if self.selector_grades is None:
            return None, self.kept
        outputs = self.one_hot.columns == np.arange(len(self.kept))[:, None]
        return np.where(outputs, self.selector_grades, 0).max(axis=1), self.kept

    def _encoded(self, X: Floats) -> Floats:
        """A row for each step of each window."""
        return self.one_hot(X.reshape(len(X) * self.window, -1))

    def _to_draw(self, encoded: Floats, as_measured: bool) -> Bools:
        gaps = np.isnan(encoded) & self.selected
        if not as_measured:
            gaps[:, self.informative] = False
        return gaps

    def _features(self, filled: Floats, with_gaps: Floats, n_rows: int) -> Floats:
        features = (filled[:, self.selected] - self.mean) / self.scale
        if len(self.informative):
            features = np.hstack([features, GAP_FLAG * np.isnan(with_gaps[:, self.informative])])
        return features.reshape(n_rows, -1)


def row_means(outputs: Floats, counts: Ints) -> Floats:
    """Each row's mean output, from those of its `counts` completions."""
    if len(outputs) == len(counts):
        return outputs
    sums = np.add.reduceat(outputs, np.cumsum(counts) - counts)
    return (sums.T / counts).T
