"""The frozen reader of formats 1 and 2, which held scikit-learn's objects and its private state.

Their stored attributes are read as data and converted to today's records, so whichever
scikit-learn is installed, or none, makes no difference. Only a user's own estimator is built.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from minerisk.inference import convert
from minerisk.inference.fills import Completions, ConstantFill, Fill, NeighbourFill
from minerisk.inference.functions import Function, KernelExpansion, Linear
from minerisk.persistence import trusted
from minerisk.persistence.codec import Decoder
from minerisk.recipes.blend import Blend, FittedMember
from minerisk.recipes.conformal import Intervals, normal_margin
from minerisk.recipes.model import HazardModel
from minerisk.recipes.preparation import OneHot, Preparation
from minerisk.recipes.series.changes import ChangePreparation
from minerisk.recipes.training_range import TrainingRange
from minerisk.risk.closeness import Topsis
from minerisk.risk.grades import grade_names
from minerisk.risk.model import SiteModel
from minerisk.risk.scale import Scale
from minerisk.trees import Trees


@dataclass(frozen=True)
class OlderDecoder(Decoder):
    version: int = 1
    builds_estimators: bool = True
    """If not, each is given as `Stored`."""

    def __call__(self, node: Any) -> Any:
        if not (isinstance(node, dict) and "object" in node):
            return super().__call__(node)
        stored = Stored(self, node)
        if upgrade := _UPGRADES[self.version].get(stored.type_name):
            return upgrade(stored)
        if not self.builds_estimators and stored.type_name not in trusted.RECORDS:
            return stored
        built = super().__call__(node)
        if stored.type_name == "NeighbourImputer":
            built.fill_ = stored.fill_
        return built


class Stored:
    """An object that is not built. Its attributes are decoded as they are asked for."""

    def __init__(self, decoder: OlderDecoder, node: Any) -> None:
        self._decoder, self._node = decoder, node
        self.type_name: str = node["object"][0]

    def __getattr__(self, name: str) -> Any:
        if derive := _DERIVED.get((self.type_name, name)):
            return derive(self)
        attributes = self._node["object"][2]["attributes"]
        if name not in attributes:
            raise AttributeError(f"the stored {self.type_name} has no {name}")
        return replace(self._decoder, builds_estimators=False)(attributes[name])

    def build(self) -> Any:
        return replace(self._decoder, builds_estimators=True)(self._node)

    def converted(self) -> Function | None:
        name = self.type_name
        if name == "sklearn.GaussianProcessRegressor":
            return _gaussian_process(self)
        return convert.converted(name if "." in name else f"minerisk.{name}", self)


def _model(old: Stored) -> HazardModel:
    schema, forecaster = old.schema, old.forecaster
    blend, conformal = forecaster.blend, forecaster.conformal
    return HazardModel(
        schema,
        Blend(forecaster.preparation, blend.parts, blend.centre, blend.spread),
        replace(conformal, ordered=schema.ordered) if schema.levels else conformal,
        TrainingRange(old.low, old.typical, old.high, schema.coded),
        forecaster.rule,
    )


def _intervals(old: Stored) -> Intervals:
    level, margin = old.level, old.margin
    # Only the margin was kept, so the chance of reaching a limit assumes normal errors.
    quantiles = np.array([NormalDist().inv_cdf(percent / 100) for percent in range(1, 100)])
    errors = margin * quantiles / normal_margin(level) if margin < np.inf else np.empty(0)
    return Intervals(level, margin, margin, errors)


def _member(old: Stored) -> FittedMember:
    estimator, classifies = old.estimator, old.calibration is not None
    function, classes = estimator.converted(), getattr(old, "classes", None)
    if function is None:
        estimator = estimator.build()
        function = convert.function_of(estimator, classifies=classifies)
    if classifies and classes is None:
        classes = np.asarray(estimator.classes_)
    logs = (getattr(old, name, None) for name in ("input_logs", "target_logs"))
    return FittedMember(old.name, function, old.weight, old.calibration, classes, *logs)


def _preparation(old: Stored) -> Preparation:
    encoder, sampler, selector, scaler = (step for _, step in old.pipeline_.steps)
    if selector.type_name == "GreyRelationalSelector":
        selected = selector.ranking_ <= (selector.k or len(selector.ranking_))
    else:
        selector = selector.build()
        selected = selector.get_support()
    learned = Preparation(
        old.window,
        OneHot(encoder.columns_, encoder.codes_, encoder.seen_),
        Completions(_fill(sampler.imputer_), sampler.normal_, sampler.bounds_, sampler.noise_),
        selected,
        getattr(selector, "grades_", None),
        scaler.mean_,
        scaler.scale_,
        getattr(old, "informative_", np.empty(0, np.intp)),
    )
    if old.type_name == "ChangePreparation":
        return ChangePreparation(**vars(learned), ends=old.ends_, spreads=old.spreads_)
    return learned


def _fill(imputer: Stored) -> Fill:
    return imputer.converted() or convert.fill_of(imputer.build())


def _site_model(old: Stored) -> SiteModel:
    scorer, guard = _topsis(old.scorer), getattr(old, "guard", None)
    fill = _fill(old.imputer) if old.imputer else ConstantFill(scorer.scale.worst)
    later = (name for name in ("orders", "limits", "units") if hasattr(old, name))
    return SiteModel(
        fill, scorer, guard and _topsis(guard), **{name: getattr(old, name) for name in later}
    )


def _topsis(old: Stored) -> Topsis:
    if standards := getattr(old, "standards", None):
        scale = Scale.of_standards({name: standards[name] for name in old.indicators_})
    else:
        scale = Scale.of_ranges(old.minimum_, old.maximum_, old.lowers_)
    grades = grade_names(getattr(old, "grades", None), old.cuts_.tolist())
    return Topsis(old.indicators_, scale, old.weights_, grades, old.cuts_, bool(standards))


def _gaussian_process(old: Stored) -> KernelExpansion | None:
    """The kernel of format 1's `auto`: a constant times a Matérn, plus noise."""
    try:
        size, shape, noise = old.kernel_.k1.k1, old.kernel_.k1.k2, old.kernel_.k2
    except AttributeError:
        return None
    terms = (old.kernel_, old.kernel_.k1, size, shape, noise)
    kinds = [term.type_name.removeprefix("sklearn.") for term in terms]
    if kinds != ["Sum", "Product", "ConstantKernel", "Matern", "WhiteKernel"] or shape.nu != 2.5:
        return None
    lengths, points = np.atleast_1d(shape.length_scale), old.X_train_
    dual = size.constant_value * old._y_train_std * old.alpha_
    trend = Linear(np.zeros((points.shape[1], 1)), np.atleast_1d(old._y_train_mean))
    return KernelExpansion(points / lengths, lengths, 2.5, dual[:, None], trend)


_DERIVED: dict[tuple[str, str], Callable[[Stored], Any]] = {
    ("sklearn.SVC", "n_support_"): lambda old: old._n_support,
    ("sklearn.Tree", "children_left"): lambda old: old.nodes["left_child"],
    ("sklearn.Tree", "children_right"): lambda old: old.nodes["right_child"],
    ("sklearn.Tree", "feature"): lambda old: old.nodes["feature"],
    ("sklearn.Tree", "threshold"): lambda old: old.nodes["threshold"],
    ("sklearn.Tree", "value"): lambda old: old.values,
    ("NeighbourImputer", "fill_"): lambda old: NeighbourFill(
        old.columns_, old.knn_._fit_X, old.neighbours, ties_by_order=False
    ),
}
"""What the converters read, and was stored under another name."""

_FROM_FORMAT_2: dict[str, Callable[[Stored], Any]] = {
    "Part": _member,
    "Preparation": _preparation,
    "ChangePreparation": _preparation,
    "SiteModel": _site_model,
}
_FROM_FORMAT_1: dict[str, Callable[[Stored], Any]] = {
    "HazardModel": _model,
    "Blend": lambda old: old,
    "Intervals": _intervals,
    "Forest": lambda old: Trees.from_scikit_learn(old.trees),
}
_UPGRADES = {1: _FROM_FORMAT_2 | _FROM_FORMAT_1, 2: _FROM_FORMAT_2}
