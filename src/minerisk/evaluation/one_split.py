"""One outer split: fit on its training rows, then measure on its test rows."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context

from minerisk.arrays import Bools, Floats, Ints
from minerisk.evaluation.early_warning import crossings, gives_warnings, threshold_verdicts
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.importance import permutation_importance
from minerisk.evaluation.metrics import scores
from minerisk.evaluation.splits import Splitter
from minerisk.models.threshold import ThresholdRule, best_rule
from minerisk.recipes.fitting import Fit, Split, fit_recipe
from minerisk.recipes.model import HazardModel
from minerisk.recipes.recipe import Recipe
from minerisk.recipes.series.fitting import fit_series
from minerisk.search.tuner import Search
from minerisk.tables.dataset import Dataset
from minerisk.tables.schema import Schema
from minerisk.tables.verdicts import verdicts

MOST_TRAINING_ROWS_SCORED = 1000


@dataclass(frozen=True)
class SplitResult:
    held_out: HeldOut
    training: dict[str, float]
    importance: Floats
    blend_weights: dict[str, float]
    searches: dict[str, Search]
    sat_out: tuple[str, ...]


def fit_rows(recipe: Recipe, splitter: Splitter, train: Ints, number: int) -> Fit:
    """Each fit has its own seed, so its result does not depend on where or when it runs."""
    data, seed = splitter.data, _seed(splitter, number)
    inner = splitter.inner(train, seed)
    if data.schema.series is not None:
        return fit_series(recipe, data.take(train), inner, seed)
    return fit_recipe(recipe, data.schema, data.X[train], data.y[train], inner, seed)


def try_split(recipe: Recipe, splitter: Splitter, split: Split, repeat: int) -> SplitResult:
    data, (train, test) = splitter.data, split
    fit = fit_rows(recipe, splitter, train, repeat + 1)
    model = fit.model
    held = predict_rows(model, data, test, repeat)
    seen = train[:: -(-len(train) // MOST_TRAINING_ROWS_SCORED)]
    # A forecaster's members give the change from the latest reading.
    learned = data.y[test] - (
        0 if data.schema.anchor is None else data.newest[test, data.schema.anchor]
    )
    return SplitResult(
        replace(held, references=_references(recipe, data, split)),
        scores(predict_rows(model, data, seen, repeat)),
        permutation_importance(model, data.X[test], learned, _seed(splitter, repeat + 1)),
        {member.name: member.weight for member in model.blend.members},
        fit.searches,
        fit.sat_out,
    )


def rule_for(recipe: Recipe, data: Dataset, train: Ints) -> ThresholdRule | None:
    schema, y = data.schema, data.y[train]
    numeric = [i for i, name in enumerate(schema.columns) if name not in schema.categories]
    weights = recipe.decision_rule(y, len(schema.levels)).weights if schema.levels else None
    # It grows a tiny tree for each column, and checking their settings costs more than that.
    with config_context(skip_parameter_validation=True, assume_finite=True):
        return best_rule(data.newest[train], y, numeric, weights)


def predict_rows(model: HazardModel, data: Dataset, rows: Ints, repeat: int) -> HeldOut:
    own = data.take(rows)
    judged = model.judge(
        own.X, own.limits, own.ranges, own.gaps, ages=own.ages, short_history=own.short_history
    )
    return HeldOut(
        repeat=np.full(len(rows), repeat),
        row=data.rows[rows],
        actual=data.y[rows],
        levels=data.schema.levels,
        ordered=data.schema.ordered,
        horizon=None if data.times is None else data.horizon,
        group=None if data.clusters is None else data.clusters[rows],
        verdict=judged.verdicts if model.gives_verdicts else None,
        **{"hazardous": _hazardous(data.schema, own.y), **crossings(own)},
        **vars(judged.forecast),
    )


def _hazardous(schema: Schema, y: NDArray) -> Bools | None:
    if (limit := schema.target_limit) is not None:
        return (y >= limit.at_or_above) | (y <= limit.at_or_below)
    return y > 0 if schema.ordered else None


def _references(recipe: Recipe, data: Dataset, split: Split) -> dict[str, NDArray]:
    train, test = split
    found: dict[str, NDArray] = {}
    y = data.y[train]
    if data.schema.levels:
        shares = np.bincount(y, minlength=len(data.schema.levels)) / len(y)
        found["baseline_probabilities"] = np.tile(shares, (len(test), 1))
        found["baseline"] = np.full(len(test), shares.argmax())
    else:
        found["baseline"] = np.full(len(test), np.median(y) if recipe.metric == "mae" else y.mean())
    if len(data.schema.categories) < len(data.schema.columns):
        rule = rule_for(recipe, data, train)
        found["rule"] = rule.predict(data.newest[test]) if rule else found["baseline"]
    if (latest := data.latest_known(train, test)) is not None:
        found["persistence"] = np.where(np.isnan(latest), found["baseline"], latest).astype(y.dtype)
    if gives_warnings(data.schema):
        found["persistence_verdict"] = threshold_verdicts(data, train, test)
    if data.limits is not None:
        limits = data.limits.take(test)
        found["limits_verdict"] = verdicts(len(test), limits.alarms(), limits.doubts())
        if data.schema.levels:
            found["limits"] = np.any(limits.reached, axis=1).astype(np.intp)
    return found


def _seed(splitter: Splitter, number: int) -> int:
    return int(np.random.SeedSequence([splitter.seed, number]).generate_state(1)[0] >> 1)
