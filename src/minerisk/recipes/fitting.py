"""Fits a recipe to one training set: tune, calibrate, blend, refit. It sees no other rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Floats, Ints
from minerisk.errors import InputError
from minerisk.estimators import is_setting_error, seeded
from minerisk.inference.convert import function_of
from minerisk.inference.tied import TiedScores
from minerisk.models.batch import Params, fit_estimator, require_scores_by_class
from minerisk.recipes.blend import MODEL_ROWS, Blend, FittedMember
from minerisk.recipes.fitness import fitness
from minerisk.recipes.folds import PreparedFolds, Split, on_scale, thin
from minerisk.recipes.log_scale import LogScale
from minerisk.recipes.model import HazardModel
from minerisk.recipes.preparation import Preparation, row_means
from minerisk.recipes.preparing import prepare
from minerisk.recipes.recipe import Member, Recipe
from minerisk.recipes.series.changes import ChangePreparation
from minerisk.recipes.training_range import TrainingRange
from minerisk.recipes.weighing import OutOfFold, Weighing, weigh_classifiers, weigh_regressors
from minerisk.search.tuner import Search, make_sampler, tune
from minerisk.tables.schema import Schema

__all__ = ["Fit", "InnerFolds", "Split", "fit_recipe"]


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


def fit_recipe(
    recipe: Recipe,
    schema: Schema,
    X: Floats,
    y: NDArray,
    inner: InnerFolds,
    seed: int,
    *,
    as_changes: bool = False,
    weigh: Callable[[OutOfFold, Ints, float, float], Weighing] | None = None,
) -> Fit:
    """A forecaster sees its windows `as_changes`, and has its own way to `weigh`."""
    n_classes = len(schema.levels)
    centre, scale = (0.0, 1.0) if n_classes else (float(y.mean()), float(y.std()) or 1.0)
    target = y if n_classes else (y - centre) / scale
    imputer, selector = seeded(recipe.imputer, seed), seeded(recipe.selector, seed)

    def preparation_for(X: Floats, y: NDArray) -> Preparation:
        plain = prepare(X, y, imputer, selector, schema.coded, schema.window, seed)
        return ChangePreparation.of(plain, X) if as_changes else plain

    members = [replace(m, estimator=seeded(m.estimator, seed)) for m in recipe.members]
    if schema.time or schema.window > 1:
        # What comes next is nearly linear in the last readings, and logarithms would bend that.
        members = [replace(m, logs="none") if m.logs == "skewed" else m for m in members]
    target_logs: dict[str, LogScale] = {}
    if not n_classes and (logs := LogScale.of(target[:, None], np.r_[-centre / scale], "all")):
        target_logs = {member.name: logs for member in members if member.logs == "all"}

    searches: dict[str, Search] = {}
    if any(member.tuning for member in members):
        rows = PreparedFolds.of(preparation_for, X, target, inner.tuning, n_classes)
        for member in members:
            logs = target_logs.get(member.name)
            if search := _search(member, rows, target, logs, recipe.metric, seed):
                searches[member.name] = search
                member.estimator.set_params(**search.best_params)

    rows = PreparedFolds.of(preparation_for, X, target, inner.calibration, n_classes)
    usable, tested = _out_of_fold(members, rows, target_logs), np.concatenate(rows.tests)
    for name in usable.keys() & target_logs.keys():
        errors = row_means(usable[name], rows.counts) - on_scale(target_logs[name], target[tested])
        target_logs[name] = target_logs[name].unbiased(errors)
        usable[name] = target_logs[name].inverse(usable[name])
    folds = np.repeat(np.arange(len(rows.tests)), [len(test) for test in rows.tests])
    found = OutOfFold(
        [member for member in members if member.name in usable],
        np.stack(list(usable.values())),
        rows.counts,
        y[tested],
        periods=folds if inner.in_time else np.zeros_like(folds),
        distinct=~np.isin(tested, inner.copies),
    )
    if weigh:
        weighed = weigh(found, tested, centre, scale)
    elif n_classes:
        weighed = weigh_classifiers(found, recipe.coverage, ordered=schema.ordered)
    else:
        weighed = weigh_regressors(found, recipe.coverage, centre, scale)

    preparation = preparation_for(X, target)
    features = preparation.transform(X)
    fitted = _refit(found.members, weighed, features, preparation.zeros(), target, target_logs)
    model = HazardModel(
        schema,
        Blend(preparation, fitted, centre, scale, weighed.blend_calibration),
        weighed.conformal,
        TrainingRange.of(X[:, -len(schema.columns) :], schema.coded),
        recipe.decision_rule(y, n_classes) if n_classes else None,
    )
    return Fit(model, searches, tuple(m.name for m in members if m.name not in usable))


def _refit(
    members: Sequence[Member],
    weighed: Weighing,
    X: Floats,
    zeros: Floats,
    y: NDArray,
    target_logs: Mapping[str, LogScale],
) -> tuple[FittedMember, ...]:
    """On all the training rows, for the members that earned a weight."""
    fitted = []
    for member, weight, scale in zip(members, weighed.weights, weighed.calibrations, strict=True):
        if weight:
            kept, name = thin(y, member.max_rows), member.name
            inputs, target = LogScale.of(X, zeros, member.logs), target_logs.get(name)
            rows = on_scale(inputs, X[kept]), on_scale(target, y[kept])
            estimator = member.estimator
            classes = fit_estimator(estimator, *rows)
            function = function_of(estimator, classifies=scale is not None)
            if isinstance(getattr(function, "scores", None), TiedScores):
                require_scores_by_class(estimator, rows[0][:MODEL_ROWS])
            curve = getattr(estimator, "loss_curve_", None)
            fitted.append(
                FittedMember(name, function, float(weight), scale, classes, inputs, target, curve)
            )
    return tuple(fitted)


def _out_of_fold(
    members: Sequence[Member], rows: PreparedFolds, target_logs: Mapping[str, LogScale]
) -> dict[str, Floats]:
    """By member, for those that can be fitted. A discriminant needs spread within a class."""
    found = {}
    for member in members:
        try:
            respond = rows.scorer(member, target_logs.get(member.name))
            found[member.name] = respond([member.out_of_fold])[0]
        except (IndexError, ValueError) as error:
            none_left = member is members[-1] and not found
            if none_left or isinstance(error, InputError) or is_setting_error(error):
                raise
    return found


def _search(
    member: Member, rows: PreparedFolds, y: NDArray, logs: LogScale | None, metric: str, seed: int
) -> Search | None:
    if member.tuning is None:
        return None
    respond, loss = rows.scorer(member, logs), fitness(metric, y[np.concatenate(rows.tests)])

    def score(candidates: Sequence[Params]) -> Floats:
        found = respond(candidates) if logs is None else logs.inverse(respond(candidates))
        return loss(row_means(found.swapaxes(0, 1), rows.counts).swapaxes(0, 1))

    budget = {"population": member.tuning.population, "generations": member.tuning.generations}
    sampler = make_sampler(member.tuning.sampler, seed=seed, **budget)
    return tune(score, member.tuning.space, sampler, **budget)
