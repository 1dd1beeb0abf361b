"""Builds a recipe from options, config nodes or users' own objects, sized for the table at hand."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from hydra.errors import InstantiationException
from hydra.utils import get_object, instantiate
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from minerisk.config.compose import option
from minerisk.config.locations import MOVED_TARGETS
from minerisk.config.schema import MemberKeys, ModelKeys, Node, OptimizerKeys, PlainKeys
from minerisk.errors import InputError
from minerisk.estimators import is_setting_error
from minerisk.keys import checked, unknown_key
from minerisk.notices import Notice
from minerisk.persistence.own_parts import make_importable
from minerisk.recipes.fitness import TUNABLE
from minerisk.recipes.recipe import Budget, Member, Recipe, Tuning
from minerisk.search.tuner import make_sampler, own_budget, parse_space
from minerisk.tables import Dataset

Choice = Any
"""An option's name, the keys of its YAML as a mapping, or an estimator or sampler."""

_GIVEN = "_given_"
"""In a node, an object that is already built."""
_METHODS = {
    "imputer": ("fit", "transform"),
    "features": ("fit", "transform", "get_support"),
    "classifier": ("fit", "predict"),
    "regressor": ("fit", "predict"),
}


def build_recipe(
    data: Dataset, choices: Mapping[str, Choice], keys: PlainKeys, model_name: str
) -> Recipe:
    """`choices` has one for each of `model`, `imputer`, `features` and `optimizer`."""
    schema, metric = data.schema, _metric(keys.metric, data)
    if keys.miss_cost is not None and not schema.ordered:
        raise InputError(
            "miss_cost needs classes in order of danger. Set data.levels=[SAFEST,...,WORST]."
        )
    nodes = {group: _node(group, choice, data) for group, choice in choices.items()}
    selector = build_step(nodes["features"], "features")
    if schema.levels and not schema.ordered and "ordered" in selector.get_params():
        selector.set_params(ordered=False)
    model = checked(ModelKeys, nodes["model"], "model")
    optimizer = checked(OptimizerKeys, nodes["optimizer"], "optimizer")
    members = tuple(_members(model, model_name, optimizer, data, metric))
    if not members:
        raise InputError(f"model={model_name} has nothing for this table's task or size.")
    tunings, notices = [member.tuning for member in members if member.tuning], []
    # The default ensemble needs no search, which is worth saying only if one was asked for.
    expected = model.members is None or nodes["optimizer"] != option("optimizer", "issa")
    if not tunings and optimizer.sampler is not None and expected:
        notices.append(Notice("evaluation.nothing_to_tune", model=model_name))
    if any(tuning.generations < 2 for tuning in tunings):
        notices.append(Notice("evaluation.one_generation"))
    imputer = build_step(nodes["imputer"], "imputer")
    return Recipe(imputer, selector, members, metric, keys.miss_cost, keys.coverage, tuple(notices))


def build(node: Mapping[str, Any], key: str, **options: Any) -> Any:
    """The object that a `_target_` node describes. Its module may lie in the workspace."""
    if _GIVEN in node:
        return node[_GIVEN]
    if "_target_" not in node:
        raise InputError(f"{key} needs a _target_ that names a class, not {node!r}.")
    make_importable(node)
    node = {**node, **MOVED_TARGETS.get(node["_target_"], {})}
    try:
        return instantiate(node, _convert_="all", **options)
    except InstantiationException as error:
        raise InputError(f"{key}: {str(error.__cause__ or error).splitlines()[0]}") from None


def build_step(node: Mapping[str, Any], key: str) -> BaseEstimator:
    """An imputer or a selector. Both are quick to fit, so their settings are tried at once."""
    step = _estimator(node, key, "features" if key == "features" else "imputer")
    try_settings(step, key)
    return step


def try_settings(estimator: BaseEstimator, key: str) -> None:
    """An estimator checks its settings only when it is fitted, so it gets a toy table."""
    X, y = np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 2
    try:
        with warnings.catch_warnings(action="ignore"):
            clone(estimator).fit(X, y)
    except Exception as error:
        # Otherwise the toy table may be to blame. If not, the real fit fails and says why.
        if is_setting_error(error):
            joint = "." if str(error).partition(" ")[0] in estimator.get_params() else ": "
            raise InputError(f"{key}{joint}{str(error).rstrip('.')}.") from None


def _node(group: str, choice: Choice, data: Dataset) -> Node:
    """Any choice in the form of an option's YAML."""
    if isinstance(choice, str):
        return option(group, choice, data={"window": data.schema.window})
    if not isinstance(choice, Mapping):
        place = {"model": _role(data), "optimizer": "sampler"}.get(group)
        if place is None:
            return {_GIVEN: choice}
        choice = {place: choice}
    built = {
        key: {_GIVEN: value}
        for key in ("classifier", "regressor", "sampler")
        if (value := choice.get(key)) is not None and not isinstance(value, Mapping | str)
    }
    return {**choice, **built}


def _role(data: Dataset) -> str:
    return "classifier" if data.schema.levels else "regressor"


def _estimator(node: Mapping[str, Any], key: str, role: str) -> BaseEstimator:
    estimator = build(node, key)
    if isinstance(estimator, type):
        raise InputError(f"{key} is the class {estimator.__name__}. Give {estimator.__name__}().")
    name = type(estimator).__name__
    if not hasattr(estimator, "get_params"):
        raise InputError(f"{key}: {name} must subclass sklearn.base.BaseEstimator.")
    if isinstance(estimator, BaseEstimator) and _gains_methods_when_fitted(estimator, role):
        return clone(estimator)
    for method in _METHODS[role]:
        if not hasattr(estimator, method):
            raise InputError(f"{key}: {name} has no {method} method, which {key} needs.")
    scores = any(hasattr(estimator, method) for method in ("predict_proba", "decision_function"))
    if scores != (role == "classifier") and role in ("classifier", "regressor"):
        raise InputError(
            f"{key}: {name} is no {role}. A classifier, and only a classifier, has predict_proba "
            "or decision_function."
        )
    return clone(estimator)


def _gains_methods_when_fitted(estimator: BaseEstimator, role: str) -> bool:
    """As a stack does, if its final estimator is left to the default."""
    is_hidden = hasattr(type(estimator), "predict") and not hasattr(estimator, "predict")
    return is_hidden and get_tags(estimator).estimator_type == role


def _metric(metric: str | None, data: Dataset) -> str:
    valid: tuple[str, ...] = TUNABLE[data.schema.task]
    if len(data.schema.levels) > 2:
        valid = tuple(name for name in valid if name != "roc_auc")
    if metric not in (None, *valid):
        raise InputError(
            f"metric={metric} does not suit this target. Choose from: {', '.join(valid)}."
        )
    return metric or valid[0]


def _members(
    model: ModelKeys, model_name: str, optimizer: OptimizerKeys, data: Dataset, metric: str
) -> Iterator[Member]:
    role, n_rows = _role(data), len(data.y)
    entries: list[tuple[str, str, MemberKeys | None]] = [(model_name, "model", model)]
    if model.members is not None:
        entries = [(name, f"model.members.{name}", own) for name, own in model.members.items()]
    for name, key, keys in entries:
        if keys is None or getattr(keys, role) is None or n_rows > (keys.only_up_to or n_rows):
            continue
        estimator = _estimator(getattr(keys, role), f"{key}.{role}", role)
        parameters = estimator.get_params()
        if "window" in parameters and (parameters["window"] is None or data.schema.time):
            estimator.set_params(window=data.schema.window)
        space = parse_space(keys.space | getattr(keys, f"{role}_space"))
        for part, names in (("space", space), ("out_of_fold", keys.out_of_fold)):
            for unknown in names.keys() - parameters.keys():
                raise InputError(unknown_key(f"{key}.{part}.{unknown}", parameters))
        if space and metric != "accuracy" and parameters.get("class_weight", 0) is None:
            # Unweighted, every candidate ignores a rare class, and the search cannot rank them.
            estimator.set_params(class_weight="balanced")
        yield Member(
            name,
            estimator,
            get_object(keys.batch_scorer),
            _tuning(optimizer, space, keys.budget, n_rows),
            keys.max_rows,
            keys.out_of_fold,
            keys.calibrate,
            keys.logs,
        )


def _tuning(optimizer: OptimizerKeys, space: Node, budget: Budget, n_rows: int) -> Tuning | None:
    if not space or optimizer.sampler is None:
        return None
    sampler = build(optimizer.sampler, "optimizer.sampler", _partial_=True)
    own_population, own_generations = own_budget(sampler)
    population, generations = budget.for_table(n_rows)
    tuning = Tuning(
        space,
        sampler,
        optimizer.population or own_population or population,
        optimizer.generations or own_generations or generations,
    )
    # A wrong setting is found here, not in a worker.
    make_sampler(sampler, population=tuning.population, generations=tuning.generations, seed=0)
    return tuning
