"""Builds the recipe that a config describes, sized for the table at hand."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from hydra.errors import InstantiationException
from hydra.utils import get_object, instantiate
from sklearn.base import BaseEstimator, clone
from sklearn.utils._param_validation import InvalidParameterError

from minerisk.config.compose import Config, check_keys, require_section, section
from minerisk.config.settings import POSITIVE, check_values, whole
from minerisk.errors import InputError, SettingError
from minerisk.persistence.model_format import check_storable
from minerisk.recipes.fitness import TUNABLE
from minerisk.recipes.recipe import Budget, Member, Recipe, Tuning
from minerisk.search.tuner import make_sampler, parse_space
from minerisk.tables import Dataset

_BUDGET = {"population": whole(2), "generations": whole(1), "rows": whole(1), "power": POSITIVE}
_LIMITS = {"max_rows": whole(10, or_null=True), "only_up_to": whole(1, or_null=True)}


@dataclass(frozen=True)
class _ModelKeys:
    """A model's YAML, or one entry under a portfolio's `members`."""

    classifier: Config | None = None
    regressor: Config | None = None
    batch_scorer: str = "minerisk.models.batch.PlainScorer"
    space: Config = field(default_factory=dict)
    classifier_space: Config = field(default_factory=dict)
    regressor_space: Config = field(default_factory=dict)
    budget: Config = field(default_factory=dict)
    out_of_fold: Config = field(default_factory=dict)
    calibrate: bool = True
    max_rows: int | None = None
    only_up_to: int | None = None


def build_recipe(config: Config, data: Dataset) -> Recipe:
    metric = _metric(config["metric"], data)
    if config["miss_cost"] is not None and not data.schema.ordered:
        raise InputError(
            "miss_cost needs classes in order of danger. Set data.levels=[SAFEST,...,WORST]."
            if data.schema.levels
            else f"miss_cost applies to classes, and '{data.schema.target}' is a number. Remove it."
        )
    selector = build_step(config["features"], "features")
    if data.schema.levels and not data.schema.ordered and "ordered" in selector.get_params():
        selector.set_params(ordered=False)
    members = tuple(_members(config, data, metric))
    if not members:
        raise InputError(
            f"model={config['choices']['model']} has nothing for this table's task or size."
        )
    recipe = Recipe(
        build_step(config["imputer"], "imputer"),
        selector,
        members,
        metric,
        config["miss_cost"],
        config["coverage"],
        tuple(_notices(config, members)),
    )
    check_storable([recipe.imputer, selector, *(member.estimator for member in members)])
    return recipe


def build(node: Mapping[str, Any], key: str, **options: Any) -> Any:
    """The object that a `_target_` node describes."""
    if not isinstance(node, Mapping) or "_target_" not in node:
        raise InputError(f"{key} needs a _target_ that names a class, not {node!r}.")
    try:
        return instantiate(node, _convert_="all", **options)
    except InstantiationException as error:
        raise InputError(f"{key}: {error.__cause__ or error}") from None


def build_step(node: Mapping[str, Any], key: str) -> BaseEstimator:
    """An imputer or a selector. Both are quick to fit, so their settings are tried at once."""
    step = build(node, key)
    try_settings(step, key)
    return step


def try_settings(estimator: BaseEstimator, key: str) -> None:
    """An estimator checks its settings only when it is fitted, so it gets a toy table."""
    X, y = np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 2
    try:
        with warnings.catch_warnings(action="ignore"):
            clone(estimator).fit(X, y)
    except (SettingError, InvalidParameterError) as error:
        joint = "." if str(error).partition(" ")[0] in estimator.get_params() else ": "
        raise InputError(f"{key}{joint}{str(error).rstrip('.')}.") from None
    except Exception:
        # The toy table may be to blame. If not, the real fit fails and says why.
        return


def _metric(metric: str | None, data: Dataset) -> str:
    valid: tuple[str, ...] = TUNABLE[data.schema.task]
    if len(data.schema.levels) > 2:
        valid = tuple(name for name in valid if name != "roc_auc")
    if metric not in (None, *valid):
        raise InputError(
            f"metric={metric} does not suit this target. Choose from: {', '.join(valid)}."
        )
    return metric or valid[0]


def _members(config: Config, data: Dataset, metric: str) -> Iterator[Member]:
    model, n_rows = config["model"], len(data.y)
    role = "classifier" if data.schema.levels else "regressor"
    entries = [(config["choices"]["model"], "model", model)]
    if "members" in model:
        check_keys(model, ["members"], "model")
        require_section(model["members"], "model.members")
        entries = [(name, f"model.members.{name}", own) for name, own in model["members"].items()]
    for name, key, values in entries:
        keys = section(_ModelKeys, values or {}, key)
        check_values(vars(keys), _LIMITS, f"{key}.")
        if getattr(keys, role) is None or n_rows > (keys.only_up_to or n_rows):
            continue
        for part in ("space", f"{role}_space"):
            require_section(getattr(keys, part), f"{key}.{part}")
        estimator = build(getattr(keys, role), f"{key}.{role}")
        space = parse_space(keys.space | getattr(keys, f"{role}_space"))
        check_keys(space, list(estimator.get_params()), f"{key}.space")
        check_keys(keys.out_of_fold, list(estimator.get_params()), f"{key}.out_of_fold")
        if space and metric != "accuracy" and estimator.get_params().get("class_weight", 0) is None:
            # Unweighted, every candidate ignores a rare class, and the search cannot rank them.
            estimator.set_params(class_weight="balanced")
        budget = section(Budget, keys.budget, f"{key}.budget")
        check_values(vars(budget), _BUDGET, f"{key}.budget.")
        tuning = _tuning(config["optimizer"], space, budget, n_rows)
        scorer = get_object(keys.batch_scorer)
        yield Member(
            name, estimator, scorer, tuning, keys.max_rows, keys.out_of_fold, keys.calibrate
        )


def _tuning(optimizer: Config, space: Config, budget: Budget, n_rows: int) -> Tuning | None:
    if not space or optimizer["sampler"] is None:
        return None
    population, generations = budget.for_table(n_rows)
    tuning = Tuning(
        space,
        build(optimizer["sampler"], "optimizer.sampler", _partial_=True),
        optimizer["population"] or population,
        optimizer["generations"] or generations,
    )
    # A wrong setting is found here, not in a worker.
    make_sampler(
        tuning.sampler, population=tuning.population, generations=tuning.generations, seed=0
    )
    return tuning


def _notices(config: Config, members: tuple[Member, ...]) -> Iterator[str]:
    tunings = [member.tuning for member in members if member.tuning]
    if not tunings and config["optimizer"]["sampler"] is not None:
        yield f"model={config['choices']['model']} has nothing to tune, so no search is run."
    if any(tuning.generations < 2 for tuning in tunings):
        yield "With fewer than two generations, the search is random search."
