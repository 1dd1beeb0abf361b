"""Fits a recipe to one training set: tune, calibrate, blend, refit. It sees no other rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from minerisk.arrays import Floats, Ints
from minerisk.errors import InputError
from minerisk.estimators import is_setting_error, seeded
from minerisk.models.batch import BatchScorer, Fold, Params, fit_estimator
from minerisk.recipes.blend import Blend, FittedMember
from minerisk.recipes.fitness import fitness
from minerisk.recipes.model import HazardModel
from minerisk.recipes.preparation import Preparation, row_means
from minerisk.recipes.recipe import Member, Recipe
from minerisk.recipes.training_range import TrainingRange
from minerisk.recipes.weighing import OutOfFold, Weighing, weigh_classifiers, weigh_regressors
from minerisk.search.tuner import Search, make_sampler, tune
from minerisk.tables.schema import Schema

MOST_COMPLETIONS = 8000
"""A fold's test rows are thinned once they have more completions than this, and two for each."""

Split = tuple[Ints, Ints]
"""The positions of the training rows, and of the test rows."""


@dataclass(frozen=True)
class InnerFolds:
    tuning: Sequence[Split]
    calibration: Sequence[Split]
    """Dealt apart from `tuning`, since the winner of a search looks too good on its own folds."""
    copies: Ints
    """The rows that repeat an earlier one, and so are no evidence of coverage."""
    in_time: bool = False
    """Whether each fold is a later period than the one before."""


@dataclass(frozen=True)
class Fit:
    model: HazardModel
    searches: dict[str, Search]
    """By member, for those that were tuned."""
    sat_out: tuple[str, ...] = ()
    """The members of a portfolio that could not be fitted to these rows."""


@dataclass(frozen=True)
class _Rows:
    """Prepared folds, whose test rows are completed just as new rows will be."""

    folds: list[Fold]
    tests: list[Ints]
    counts: Ints
    """How many completions each test row has, fold after fold."""
    n_classes: int

    def scorer(self, member: Member) -> BatchScorer:
        thinned = []
        for fold in self.folds:
            rows = _thin(fold.y_train, member.max_rows)
            thinned.append(Fold(fold.X_train[rows], fold.y_train[rows], fold.X_test))
        return member.scorer(member.estimator, thinned, self.n_classes)


def fit_recipe(
    recipe: Recipe, schema: Schema, X: Floats, y: NDArray, inner: InnerFolds, seed: int
) -> Fit:
    n_classes = len(schema.levels)
    centre, scale = (0.0, 1.0) if n_classes else (float(y.mean()), float(y.std()) or 1.0)
    target = y if n_classes else (y - centre) / scale
    preparation = Preparation(
        seeded(recipe.imputer, seed),
        seeded(recipe.selector, seed),
        schema.coded,
        schema.window,
        seed,
    )
    members = [replace(m, estimator=seeded(m.estimator, seed)) for m in recipe.members]

    searches: dict[str, Search] = {}
    if any(member.tuning for member in members):
        rows = _prepare(preparation, X, target, inner.tuning, n_classes)
        for member in members:
            if search := _search(member, rows, target, recipe.metric, seed):
                searches[member.name] = search
                member.estimator.set_params(**search.best_params)

    rows = _prepare(preparation, X, target, inner.calibration, n_classes)
    usable, tested = _out_of_fold(members, rows), np.concatenate(rows.tests)
    folds = np.repeat(np.arange(len(rows.tests)), [len(test) for test in rows.tests])
    found = OutOfFold(
        [member for member in members if member.name in usable],
        np.stack(list(usable.values())),
        rows.counts,
        y[tested],
        periods=folds if inner.in_time else np.zeros_like(folds),
        distinct=~np.isin(tested, inner.copies),
    )
    if n_classes:
        weighed = weigh_classifiers(found, recipe.coverage, ordered=schema.ordered)
    else:
        weighed = weigh_regressors(found, recipe.coverage, centre, scale)

    fitted = _refit(found.members, weighed, preparation.fit_transform(X, target), target)
    model = HazardModel(
        schema,
        Blend(preparation, fitted, centre, scale),
        weighed.conformal,
        TrainingRange.of(X[:, -len(schema.columns) :], schema.coded),
        recipe.decision_rule(y, n_classes) if n_classes else None,
    )
    return Fit(model, searches, tuple(m.name for m in members if m.name not in usable))


def _refit(
    members: Sequence[Member], weighed: Weighing, X: Floats, y: NDArray
) -> tuple[FittedMember, ...]:
    """On all the training rows, for the members that earned a weight."""
    fitted = []
    for member, weight, scale in zip(members, weighed.weights, weighed.calibrations, strict=True):
        if weight:
            kept = _thin(y, member.max_rows)
            classes = fit_estimator(member.estimator, X[kept], y[kept])
            fitted.append(
                FittedMember(member.name, member.estimator, float(weight), scale, classes)
            )
    return tuple(fitted)


def _out_of_fold(members: Sequence[Member], rows: _Rows) -> dict[str, Floats]:
    """By member, for those that can be fitted. A discriminant needs spread within a class."""
    found = {}
    for member in members:
        try:
            found[member.name] = rows.scorer(member)([member.out_of_fold])[0]
        except (IndexError, ValueError) as error:
            none_left = member is members[-1] and not found
            if none_left or isinstance(error, InputError) or is_setting_error(error):
                raise
    return found


def _prepare(
    preparation: Preparation, X: Floats, y: NDArray, splits: Sequence[Split], n_classes: int
) -> _Rows:
    folds, tests, counts = [], [], []
    for train, test in splits:
        fitted = clone(preparation).fit(X[train], y[train])
        share = max(MOST_COMPLETIONS, 2 * len(test)) / fitted.n_completions(X[test]).sum()
        tests.append(test[_thin(y[test], int(share * len(test)))])
        features, own_counts = fitted.complete(X[tests[-1]])
        folds.append(Fold(fitted.transform(X[train]), y[train], features))
        counts.append(own_counts)
    return _Rows(folds, tests, np.concatenate(counts), n_classes)


def _search(member: Member, rows: _Rows, y: NDArray, metric: str, seed: int) -> Search | None:
    if member.tuning is None:
        return None
    respond, loss = rows.scorer(member), fitness(metric, y[np.concatenate(rows.tests)])

    def score(candidates: Sequence[Params]) -> Floats:
        return loss(row_means(respond(candidates).swapaxes(0, 1), rows.counts).swapaxes(0, 1))

    budget = {"population": member.tuning.population, "generations": member.tuning.generations}
    sampler = make_sampler(member.tuning.sampler, seed=seed, **budget)
    return tune(score, member.tuning.space, sampler, **budget)


def _thin(y: NDArray, most: int | None) -> Ints | slice:
    """At most `most` rows, evenly spaced in the order of the target, so that its spread is kept."""
    if most is None or len(y) <= most:
        return slice(None)
    picks = np.argsort(y, kind="stable")[np.linspace(0, len(y) - 1, most).round().astype(int)]
    # A class too rare for the spacing keeps a row all the same.
    firsts = np.unique(y, return_index=True)[1] if y.dtype.kind == "i" else picks
    return np.union1d(picks, firsts)
