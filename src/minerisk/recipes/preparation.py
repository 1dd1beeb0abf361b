"""Encode, impute, select and scale: the steps before the model, learned from training rows only."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from minerisk.arrays import Bools, Floats, Ints
from minerisk.impute import GapSampler

MOST_CATEGORIES = 30
FEWEST_GAPS_TO_LEARN_FROM = 8
INFORMATIVE_P_VALUE = 0.05
GAP_FLAG = 2.0
"""About as far from zero as a standardised indicator gets."""


class CategoryEncoder(TransformerMixin, BaseEstimator):
    """One-hot encodes the columns `coded`, whose values are category codes.

    A gap, or a category that `fit` did not see, leaves all of that column's outputs as gaps for
    the imputer. scikit-learn's encoder would report that the row is in none of the categories.
    """

    def __init__(self, coded: tuple[int, ...] = ()) -> None:
        self.coded = coded

    def fit(self, X: Floats, y: object = None) -> Self:
        self.seen_, outputs = {}, []
        for column in range(X.shape[1]):
            codes: list[int] = [-1]
            if column in self.coded:
                cells = X[:, column]
                seen, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
                self.seen_[column] = seen
                # Of two categories, one says it all. The rarest of very many share the zeros.
                kept = MOST_CATEGORIES if len(seen) > 2 else 1
                codes = sorted(seen[np.argsort(-counts, kind="stable")[:kept]]) or [0]
            outputs += [(column, code) for code in codes]
        # For each output, its column, and the code that it marks or -1 for a number.
        self.columns_, self.codes_ = np.array(outputs, dtype=np.intp).T
        return self

    def transform(self, X: Floats) -> Floats:
        encoded = X[:, self.columns_]
        for column, seen in self.seen_.items():
            cells, outputs = X[:, [column]], self.columns_ == column
            encoded[:, outputs] = np.where(
                np.isin(cells, seen), cells == self.codes_[outputs], np.nan
            )
        return encoded

    def unseen(self, X: Floats) -> Bools:
        """The cells that hold a category which `fit` did not see."""
        cells = np.zeros(X.shape, bool)
        for column, seen in self.seen_.items():
            cells[:, column] = ~np.isnan(X[:, column]) & ~np.isin(X[:, column], seen)
        return cells


class Preparation(TransformerMixin, BaseEstimator):
    """Learns its pipeline from each row's newest step, and applies it to every step of a window.

    A gap is of one of two kinds. If the training rows that lack a column differ in their target,
    as when only one laboratory measures it, its gaps are informative: the model is given the fill
    and a flag, in training and ever after. Any other gap is averaged over plausible values.
    """

    informative_: Ints = np.empty(0, np.intp)
    """The encoded columns whose gaps are informative."""

    def __init__(
        self,
        imputer: BaseEstimator,
        selector: BaseEstimator,
        coded: tuple[int, ...] = (),
        window: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.imputer = imputer
        self.selector = selector
        self.coded = coded
        self.window = window
        self.random_state = random_state

    def fit(self, X: Floats, y: NDArray) -> Self:
        newest = X[:, -(X.shape[1] // self.window) :]
        # Step by step, since `Pipeline.fit` costs more than the steps do on a small table.
        encoder = CategoryEncoder(self.coded).fit(newest)
        encoded = encoder.transform(newest)
        sampler = GapSampler(self.imputer, random_state=self.random_state).fit(encoded)
        filled, selector = sampler.transform(encoded), clone(self.selector)
        selector.fit(filled, y)
        kept = selector.get_support()
        scaler = StandardScaler().fit(filled[:, kept])
        self.pipeline_ = Pipeline(
            [("encode", encoder), ("impute", sampler), ("select", selector), ("scale", scaler)]
        )
        self.informative_ = informative_gaps(np.isnan(encoded) & kept, y)
        return self

    def transform(self, X: Floats) -> Floats:
        """One row of features for each row, with its gaps filled."""
        encoded = self._encoded(X)
        return self._features(self.pipeline_["impute"].transform(encoded), encoded, len(X))

    def complete(self, X: Floats, *, as_measured: bool = False) -> tuple[Floats, Ints]:
        """The features of each row's completions, end to end, and how many each row has.

        With `as_measured`, informative gaps are drawn too, and carry no flag: these are the rows
        as they might have been, had nothing been left out.
        """
        encoded, sampler = self._encoded(X), self.pipeline_["impute"]
        to_draw = self._to_draw(encoded, as_measured)
        is_drawn = to_draw.reshape(len(X), -1).any(axis=1)
        counts = np.where(is_drawn, sampler.draws, 1)
        filled = sampler.transform(encoded)
        if is_drawn.any():
            by_row = (len(X), self.window, -1)
            draws = sampler.sample(encoded[np.repeat(is_drawn, self.window)])
            # A row's draws lie together, which helps branch prediction in the trees.
            draws = draws.reshape(sampler.draws, is_drawn.sum(), self.window, -1).swapaxes(0, 1)
            filled, encoded, to_draw = (
                np.repeat(steps.reshape(by_row), counts, axis=0).reshape(-1, steps.shape[1])
                for steps in (filled, encoded, to_draw)
            )
            of_drawn = np.repeat(is_drawn, counts * self.window)
            filled[to_draw] = draws.reshape(-1, filled.shape[1])[to_draw[of_drawn]]
        return self._features(filled, filled if as_measured else encoded, counts.sum()), counts

    def n_completions(self, X: Floats) -> Ints:
        to_draw = self._to_draw(self._encoded(X), as_measured=False).reshape(len(X), -1)
        return np.where(to_draw.any(axis=1), self.pipeline_["impute"].draws, 1)

    def has_informative_gap(self, X: Floats) -> Bools:
        if not len(self.informative_):
            return np.zeros(len(X), bool)
        gaps = np.isnan(self._encoded(X)[:, self.informative_])
        return np.any(gaps.reshape(len(X), -1), axis=1)

    def zeros(self) -> Floats:
        """Where each feature's own 0 lies after standardising. NaN for the flags of gaps."""
        scaler = self.pipeline_["scale"]
        flags = np.full(len(self.informative_), np.nan)
        return np.tile(np.concatenate([-scaler.mean_ / scaler.scale_, flags]), self.window)

    def grades(self) -> tuple[Floats | None, Bools]:
        """Each of the table's columns' grade, if the selector gives any, and whether it is kept."""
        columns, selector = self.pipeline_["encode"].columns_, self.pipeline_["select"]
        outputs = columns == np.unique(columns)[:, None]
        grades = getattr(selector, "grades_", None)
        best = None if grades is None else np.where(outputs, grades, 0).max(axis=1)
        return best, (outputs & selector.get_support()).any(axis=1)

    def _encoded(self, X: Floats) -> Floats:
        """A row for each step of each window."""
        return self.pipeline_["encode"].transform(X.reshape(len(X) * self.window, -1))

    def _to_draw(self, encoded: Floats, as_measured: bool) -> Bools:
        gaps = np.isnan(encoded) & self.pipeline_["select"].get_support()
        if not as_measured:
            gaps[:, self.informative_] = False
        return gaps

    def _features(self, filled: Floats, with_gaps: Floats, n_rows: int) -> Floats:
        kept, scaler = self.pipeline_["select"].get_support(), self.pipeline_["scale"]
        features = (filled[:, kept] - scaler.mean_) / scaler.scale_
        if len(self.informative_):
            features = np.hstack([features, GAP_FLAG * np.isnan(with_gaps[:, self.informative_])])
        return features.reshape(n_rows, -1)


def informative_gaps(gaps: Bools, y: NDArray) -> Ints:
    """The columns whose gaps go with the target, by an F test. Integers are taken for classes."""
    n_gaps = gaps.sum(axis=0)
    columns = np.flatnonzero((n_gaps >= FEWEST_GAPS_TO_LEARN_FROM) & (n_gaps < len(y)))
    if not len(columns):
        return columns
    target = y[:, None] == np.unique(y)[1:] if y.dtype.kind == "i" else y[:, None]
    basis = np.linalg.qr(target - target.mean(axis=0)).Q
    flags = gaps[:, columns] - gaps[:, columns].mean(axis=0)
    explained = np.square(basis.T @ flags).sum(axis=0) / np.square(flags).sum(axis=0)
    used, left = basis.shape[1], len(y) - basis.shape[1] - 1
    statistic = explained / used / (np.maximum(1 - explained, 1e-12) / left)
    return columns[fdtrc(used, left, statistic) < INFORMATIVE_P_VALUE]


def row_means(outputs: Floats, counts: Ints) -> Floats:
    """Each row's mean output, from those of its `counts` completions."""
    if len(outputs) == len(counts):
        return outputs
    sums = np.add.reduceat(outputs, np.cumsum(counts) - counts)
    return (sums.T / counts).T
