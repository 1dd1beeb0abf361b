"""From a fitted estimator's attributes to the record that computes the same.

They are only read, so an older format's stored attributes convert too, with no library loaded.
A converter gives None for settings that its record cannot express.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.inference.fills import (
    ConstantFill,
    Fill,
    ForestFill,
    NeighbourFill,
    NormalFill,
)
from minerisk.inference.functions import (
    Forest,
    Function,
    KernelExpansion,
    Linear,
    OneVsOne,
    Smoothed,
    Softmax,
    Steps,
)
from minerisk.inference.networks import Architecture, TrainedNetwork
from minerisk.inference.tied import TiedFill, TiedRegressor, TiedScores
from minerisk.trees import Trees

LOGIT_SLOPE = 4.0
"""The slope of the logit at one half, which turns fitted one-hot targets into scores."""

Converter = Callable[[Any], Function | None]


def function_of(estimator: Any, *, classifies: bool) -> Function:
    """A regressor's values as one column, or the probability of each of a classifier's classes."""
    if function := converted(_name(estimator), estimator):
        return function
    return Softmax(TiedScores(estimator)) if classifies else TiedRegressor(estimator)


def fill_of(imputer: Any) -> Fill:
    return converted(_name(imputer), imputer) or TiedFill(imputer)


def checked_fill(imputer: Any, table: Floats) -> Fill:
    """The fill of an imputer that has learned from `table`, and leaves its known cells alone."""
    fill, rows = fill_of(imputer), table[:100]
    if isinstance(fill, TiedFill):
        known = ~np.isnan(rows)
        if not np.allclose(fill(rows)[known], rows[known], rtol=1e-5):
            raise InputError(
                f"the imputer {type(imputer).__name__} changes cells that are no gaps, as scaling "
                "or reordering the columns does. It must only fill gaps. imputer=knn scales for "
                "its own use."
            )
    return fill


def converted(name: str, fitted: Any) -> Function | None:
    """`name` is the package's and the class's, such as `sklearn.SVC`."""
    return _CONVERTERS[name](fitted) if name in _CONVERTERS else None


def linear(fitted: Any) -> Linear:
    return Linear(fitted.weights_, fitted.intercept_)


def forest(fitted: Any) -> Forest:
    return Forest(fitted.forest_, getattr(fitted, "score_weights_", None))


def gaussian_process(fitted: Any) -> KernelExpansion:
    nu = float(fitted.nu)
    return KernelExpansion(fitted.points_, fitted.lengths_, nu, fitted.dual_, linear(fitted))


def normal_fill(fitted: Any) -> NormalFill:
    return NormalFill(fitted.normal_, fitted.bounds_)


def forest_fill(fitted: Any) -> ForestFill:
    return ForestFill(fitted.columns_, fitted.forests_, int(fitted.rounds))


def _name(estimator: Any) -> str:
    kind = type(estimator)
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}"


def _then(link: Callable[[Function], Function], convert: Converter) -> Converter:
    return lambda fitted: (function := convert(fitted)) and link(function)


def _network(architecture: Architecture, fitted: Any) -> TrainedNetwork:
    return TrainedNetwork(
        architecture,
        fitted.weights_,
        int(getattr(fitted, "window", 1)),
        fitted.x_mean_,
        fitted.x_gain_,
        getattr(fitted, "y_mean_", 0.0),
        getattr(fitted, "y_spread_", 1.0),
    )


def _steps(fitted: Any) -> Steps:
    outputs = fitted.probabilities_ if hasattr(fitted, "classes_") else fitted.means_[:, None]
    return Steps(int(fitted.column_), fitted.cuts_, outputs)


def _for_both_classes(fitted: Any, array: np.ndarray) -> np.ndarray:
    """With two classes, scikit-learn keeps only the log-odds of the second."""
    is_binary = len(getattr(fitted, "classes_", ())) == 2
    return array * [-0.5, 0.5] if is_binary else array


def _coefficients(fitted: Any) -> Linear:
    weights, intercept = np.atleast_2d(fitted.coef_).T, np.atleast_1d(fitted.intercept_)
    return Linear(_for_both_classes(fitted, weights), _for_both_classes(fitted, intercept))


def _dummy(fitted: Any) -> Linear | None:
    if hasattr(fitted, "classes_") and fitted.strategy != "prior":
        return None
    outputs = np.ravel(fitted.class_prior_ if hasattr(fitted, "classes_") else fitted.constant_)
    return Linear(np.zeros((fitted.n_features_in_, len(outputs))), outputs.astype(float))


def _support_vectors(fitted: Any) -> Function | None:
    n_classes = len(getattr(fitted, "classes_", ()))
    if fitted.kernel != "rbf" or not fitted._gamma > 0:
        return None
    if n_classes > 2 and fitted.decision_function_shape != "ovr":
        return None
    dual = _for_both_classes(fitted, fitted.dual_coef_.T)
    if n_classes > 2:
        # LIBSVM packs each point's coefficients against the other classes into one column.
        owner = np.repeat(np.arange(n_classes), fitted.n_support_)
        dual = np.column_stack(
            [
                (owner == first) * dual[:, second - 1] + (owner == second) * dual[:, first]
                for first, second in combinations(range(n_classes), 2)
            ]
        )
    length = np.array([(2 * fitted._gamma) ** -0.5])
    no_slope = np.zeros((fitted.n_features_in_, dual.shape[1]))
    trend = Linear(no_slope, _for_both_classes(fitted, fitted.intercept_))
    decisions = KernelExpansion(fitted.support_vectors_ / length, length, np.inf, dual, trend)
    return OneVsOne(decisions, n_classes) if n_classes > 2 else decisions


def _decision_trees(fitted: Any) -> Forest | None:
    if getattr(fitted, "categorical_features", None) not in (None, "from_dtype"):
        return None
    grown = getattr(fitted, "estimators_", [fitted])
    return Forest(Trees.from_scikit_learn([each.tree_ for each in grown]))


def _constant_fill(fitted: Any) -> ConstantFill | None:
    values = np.asarray(fitted.statistics_, float)
    marks_gaps = isinstance(fitted.missing_values, float) and np.isnan(fitted.missing_values)
    if fitted.add_indicator or not marks_gaps or np.isnan(values).any():
        return None
    return ConstantFill(values)


def _neighbour_fill(fitted: Any) -> NeighbourFill:
    return fitted.fill_


_NETWORKS: dict[str, Architecture] = {"BP": "bp", "RBF": "rbf", "LSTM": "lstm"}
_TREES = ("DecisionTree", "ExtraTrees", "RandomForest")
_CONVERTERS: dict[str, Converter] = {
    "minerisk.RidgeRegressor": linear,
    "minerisk.DiscriminantClassifier": lambda fitted: Smoothed(Softmax(linear(fitted))),
    "minerisk.OrdinalClassifier": lambda fitted: Smoothed(Softmax(linear(fitted))),
    "minerisk.ForestRegressor": forest,
    "minerisk.ForestClassifier": _then(Smoothed, forest),
    "minerisk.GaussianProcessRegressor": gaussian_process,
    "minerisk.GaussianProcessClassifier": lambda fitted: Smoothed(
        Softmax(gaussian_process(fitted), LOGIT_SLOPE)
    ),
    "minerisk.ThresholdRegressor": _steps,
    "minerisk.ThresholdClassifier": _then(Smoothed, _steps),
    **{f"minerisk.{name}Regressor": partial(_network, kind) for name, kind in _NETWORKS.items()},
    **{
        f"minerisk.{name}Classifier": _then(Softmax, partial(_network, kind))
        for name, kind in _NETWORKS.items()
    },
    "minerisk.MCMCImputer": normal_fill,
    "minerisk.ForestImputer": forest_fill,
    "minerisk.NeighbourImputer": _neighbour_fill,
    "sklearn.SVR": _support_vectors,
    "sklearn.SVC": _then(Softmax, _support_vectors),
    "sklearn.Ridge": _coefficients,
    "sklearn.RidgeCV": _coefficients,
    "sklearn.LogisticRegression": _then(Softmax, _coefficients),
    "sklearn.LinearDiscriminantAnalysis": _then(Softmax, _coefficients),
    "sklearn.DummyRegressor": _dummy,
    "sklearn.DummyClassifier": _then(Smoothed, _dummy),
    **{f"sklearn.{name}Regressor": _decision_trees for name in _TREES},
    **{f"sklearn.{name}Classifier": _then(Smoothed, _decision_trees) for name in _TREES},
    "sklearn.SimpleImputer": _constant_fill,
}
