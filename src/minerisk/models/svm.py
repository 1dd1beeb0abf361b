"""Cross-validates scikit-learn's RBF `SVC` and `SVR` without fitting one for each candidate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.svm import SVC, SVR
from sklearn.utils.class_weight import compute_class_weight

from minerisk.arrays import Floats, Ints
from minerisk.inference.functions import ABSENT, with_ties_broken
from minerisk.models.batch import Fold, Params, PlainScorer
from minerisk.models.smo import Solver
from minerisk.models.smo_steps import COEF, HIGH, LANES, LOW, RESIDUAL, add_expansions

_NUMBERS = (float, int, np.floating, np.integer)
_REMEMBERED = 64


class SVMScorer:
    """The batch scorer of an RBF `SVC` or `SVR`, for candidates that set C, gamma and epsilon.

    Anything else goes to `PlainScorer`, so invalid settings raise scikit-learn's own errors.
    The estimator's `tol`, `max_iter` and `cache_size` hold here too. A candidate's responses
    do not depend on the candidates scored before it.
    """

    def __init__(self, estimator: BaseEstimator, folds: Sequence[Fold], n_classes: int) -> None:
        self._plain = PlainScorer(estimator, folds, n_classes)
        self._batch = _Batch(estimator, folds, n_classes) if _covers(estimator, folds) else None

    def __call__(self, candidates: Sequence[Params]) -> Floats:
        if self._batch is None:
            return self._plain(candidates)
        settings = [{**self._batch.defaults, **candidate} for candidate in candidates]
        if not all(map(self._batch.accepts, settings)):
            return self._plain(candidates)
        return self._batch.responses(settings, [self._screens(c) for c in candidates])

    def _screens(self, candidate: Params) -> bool:
        return False


class ScreeningSVMScorer(SVMScorer):
    """An `SVMScorer` whose responses are NaN for a candidate that leaves the intercept to chance.

    With balanced class weights and a small C, every row of a pair of classes can sit on its bound.
    A wide range of intercepts is then optimal, and rounding picks one: the folds may score well
    while the final fit gives every row one class. The empty candidate, which stands for the
    estimator as it is, is never screened out.
    """

    def _screens(self, candidate: Params) -> bool:
        return bool(candidate) and getattr(self._plain.estimator, "class_weight", None) is not None


def _covers(estimator: Any, folds: Sequence[Fold]) -> bool:
    if type(estimator) not in (SVC, SVR) or estimator.kernel != "rbf" or not estimator.tol > 0:
        return False
    if type(estimator) is SVC and (
        estimator.class_weight not in (None, "balanced")
        or any(len(np.unique(fold.y_train)) < 2 for fold in folds)
    ):
        return False
    arrays = [array for fold in folds for array in (fold.X_train, fold.y_train, fold.X_test)]
    return all(array.size and np.isfinite(array).all() for array in arrays)


@dataclass(frozen=True)
class _Machine:
    """One fold's regression, or one of its pairs of classes. The bounds are in units of C."""

    fold: int
    pair: int
    X: Floats
    target: Floats
    low: Floats
    high: Floats


def _regression(index: int, fold: Fold) -> _Machine:
    ones = np.ones(len(fold.y_train))
    return _Machine(index, 0, fold.X_train, fold.y_train, -ones, ones)


def _one_vs_one(index: int, fold: Fold, pairs: Ints, class_weight: str | None) -> list[_Machine]:
    classes, codes = np.unique(fold.y_train, return_inverse=True)
    weight = compute_class_weight(class_weight, classes=classes, y=fold.y_train)[codes]
    machines = []
    for pair, labels in enumerate(pairs):
        first, second = (np.flatnonzero(fold.y_train == label) for label in labels)
        if len(first) and len(second):
            rows = np.concatenate([first, second])
            sign = np.repeat([1.0, -1.0], [len(first), len(second)])
            bound = sign * weight[rows]
            low, high = np.minimum(bound, 0), np.maximum(bound, 0)
            machines.append(_Machine(index, pair, fold.X_train[rows], sign, low, high))
    return machines


class _Batch:
    """The machines of all folds, packed so that one compiled call trains a candidate on them."""

    def __init__(self, estimator: Any, folds: Sequence[Fold], n_classes: int) -> None:
        self.defaults = {"C": estimator.C, "gamma": estimator.gamma}
        if n_classes:
            self._voting: _OneVsOneVoting | None = _OneVsOneVoting(folds, n_classes)
            pairs, weighting = self._voting.pairs, estimator.class_weight
            machines = []
            for index, fold in enumerate(folds):
                machines += _one_vs_one(index, fold, pairs, weighting)
        else:
            self._voting = None
            self.defaults["epsilon"] = estimator.epsilon
            machines = [_regression(i, fold) for i, fold in enumerate(folds)]

        edges = np.cumsum([0, *(len(m.X) for m in machines)])
        self._points = _columns([m.X for m in machines])
        self._solver = Solver(
            self._points,
            edges,
            tol=estimator.tol,
            max_iter=estimator.max_iter,
            cache_mb=estimator.cache_size,
        )
        self._initial = np.zeros((6, edges[-1]))
        self._initial[[LOW, HIGH, RESIDUAL]] = np.hstack(
            [[m.low, m.high, m.target] for m in machines]
        )

        owner, pair = np.array([(m.fold, m.pair) for m in machines]).T
        sizes = np.array([len(fold.X_test) for fold in folds])
        first, count = (sizes.cumsum() - sizes)[owner], sizes[owner]
        self._tests = _columns([fold.X_test for fold in folds])
        self._scratch = np.empty(sizes.max() + LANES)
        self._shape = (max(1, math.comb(n_classes, 2)), int(sizes.sum()))
        place = pair * self._shape[1] + first
        self._blocks = np.column_stack([edges[:-1], edges[1:], first, count, place])
        # Pairs that a fold lacks point past the last machine, at an intercept of zero.
        self._machine_at = np.full(math.prod(self._shape), len(machines))
        for machine, (start, size) in enumerate(zip(place, count, strict=True)):
            self._machine_at[start : start + size] = machine

        auto = np.array([1 / fold.X_train.shape[1] for fold in folds])
        variance = np.array([fold.X_train.var() for fold in folds])
        scale = np.divide(auto, variance, out=np.ones_like(auto), where=variance > 0)
        self._gammas = {"auto": auto[owner], "scale": scale[owner]}
        self._latest: dict[tuple[object, ...], tuple[Floats, Floats]] = {}

    def accepts(self, setting: Params) -> bool:
        if len(setting) != len(self.defaults) or setting["C"] == 0:
            return False
        for key, value in setting.items():
            if key == "gamma" and isinstance(value, str) and value in self._gammas:
                continue
            if not (isinstance(value, _NUMBERS) and 0 <= value < math.inf):
                return False
        return True

    def responses(self, settings: Sequence[Params], screened: Sequence[bool]) -> Floats:
        decisions = np.zeros((len(settings), len(self._machine_at)))
        intercepts = np.zeros((len(settings), len(self._blocks) + 1))
        for index, setting in enumerate(settings):
            # A swarm keeps coming back to its best points and to the corners of its space.
            C, gamma, epsilon = setting["C"], setting["gamma"], setting.get("epsilon", 0)
            key = (C, gamma, epsilon, screened[index])
            self._latest[key] = self._latest.pop(key) if key in self._latest else self._solve(*key)
            decisions[index], intercepts[index, :-1] = self._latest[key]
            if len(self._latest) > _REMEMBERED:
                del self._latest[next(iter(self._latest))]
        decisions += intercepts.take(self._machine_at, axis=1)
        if self._voting is None:
            return decisions
        return self._voting.scores(decisions.reshape(-1, *self._shape).swapaxes(1, 2))

    def _solve(
        self, C: float, gamma: float | str, epsilon: float, screened: bool
    ) -> tuple[Floats, Floats]:
        """One candidate's decisions without their intercepts, and each machine's intercept."""
        if isinstance(gamma, str):
            gammas = self._gammas[gamma]
        else:
            gammas = np.full(len(self._blocks), float(gamma))
        state, decisions = self._initial.copy(), np.zeros(len(self._machine_at))
        state[LOW : HIGH + 1] *= C
        intercepts = self._solver.solve(state, gammas, float(epsilon))
        add_expansions(
            self._points, state[COEF], self._tests, self._blocks, gammas, self._scratch, decisions
        )
        if screened and self._saturated(state):
            intercepts[:] = np.nan
        return decisions, intercepts

    def _saturated(self, state: Floats) -> bool:
        used = np.abs(state[COEF]) / (state[HIGH] - state[LOW])
        return np.minimum.reduceat(used, self._blocks[:, 0]).max() > 1 - 1e-9


class _OneVsOneVoting:
    """One-vs-one voting: from the decisions between pairs to `SVC`'s score for each class."""

    def __init__(self, folds: Sequence[Fold], n_classes: int) -> None:
        self.pairs = np.array(list(combinations(range(n_classes), 2)))
        first, second = np.eye(n_classes)[self.pairs.T]
        self._sides = first - second
        known = np.array([np.isin(np.arange(n_classes), fold.y_train) for fold in folds])
        self._known = np.repeat(known, [len(fold.X_test) for fold in folds], axis=0)
        self._binary = self._known.sum(axis=1, keepdims=True) == 2
        self._votes_if_first_wins = self._known[:, self.pairs].all(axis=2) @ first

    def scores(self, decisions: Floats) -> Floats:
        confidence = decisions @ self._sides
        # Start as if the first class of every pair had won, then move the votes that it lost.
        votes = self._votes_if_first_wins - (decisions < 0) @ self._sides
        ranked = with_ties_broken(votes, confidence)
        return np.where(self._known, np.where(self._binary, confidence / 2, ranked), ABSENT)


def _columns(tables: Sequence[Floats]) -> Floats:
    """The tables' rows as columns. Zeros pad a narrower fold, and leave its distances alone."""
    out = np.zeros((max(X.shape[1] for X in tables), sum(map(len, tables))))
    start = 0
    for X in tables:
        out[: X.shape[1], start : start + len(X)] = X.T
        start += len(X)
    return out
