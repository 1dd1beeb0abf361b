"""Each record computes what the estimator that it came from does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from minerisk.impute import NeighbourImputer
from minerisk.inference.convert import fill_of, function_of
from minerisk.inference.functions import Softmax
from minerisk.inference.tied import TiedFill, TiedRegressor, TiedScores
from minerisk.models.forest import ForestClassifier, ForestRegressor
from minerisk.models.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from minerisk.models.linear import DiscriminantClassifier, OrdinalClassifier, RidgeRegressor
from minerisk.models.threshold import ThresholdClassifier, ThresholdRegressor
from minerisk.persistence import codec, trusted

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 4)).round(1)
SIGNAL = X[:, 0] + X[:, 1] ** 2 + RNG.normal(0, 0.3, 60)
# Halfway between rounded values lie the trees' thresholds.
NEW = np.vstack([X, X + 0.05, RNG.normal(0, 3, (200, 4)), 1000 * X[:5]])

CLASSIFIERS = [
    SVC(break_ties=True),
    SVC(C=30, gamma=2, class_weight="balanced"),
    LogisticRegression(),
    LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    DummyClassifier(),
    DecisionTreeClassifier(max_leaf_nodes=9, random_state=0),
    RandomForestClassifier(3, class_weight="balanced", random_state=0),
    ExtraTreesClassifier(3, random_state=0),
    ForestClassifier(3, linear_score=True, random_state=0),
    DiscriminantClassifier(),
    OrdinalClassifier(),
    GaussianProcessClassifier(),
    ThresholdClassifier(),
]
REGRESSORS = [
    SVR(),
    SVR(epsilon=100),
    Ridge(),
    RidgeCV(fit_intercept=False),
    DummyRegressor(strategy="median"),
    DecisionTreeRegressor(random_state=0),
    RandomForestRegressor(3, random_state=0),
    ExtraTreesRegressor(3, random_state=0),
    ForestRegressor(3, random_state=0),
    RidgeRegressor(),
    GaussianProcessRegressor(),
    ThresholdRegressor(),
]


def fitted(estimator, n_classes):
    y = SIGNAL.argsort().argsort() * n_classes // len(X) if n_classes else SIGNAL
    return clone(estimator).fit(X, y)


def names_in(function):
    return set(codec.stored_names(codec.encode(function)[0]))


@pytest.mark.parametrize(
    ("estimator", "n_classes"),
    [(each, n) for each in CLASSIFIERS for n in (2, 4)] + [(each, 0) for each in REGRESSORS],
    ids=str,
)
def test_a_record_holds_no_library_and_answers_as_its_estimator(estimator, n_classes):
    estimator = fitted(estimator, n_classes)
    function = function_of(estimator, classifies=is_classifier(estimator))
    own = Softmax(TiedScores(estimator)) if n_classes else TiedRegressor(estimator)
    assert_allclose(function(NEW), own(NEW), rtol=1e-8, atol=1e-11)
    assert names_in(function) <= trusted.RECORDS.keys() - {"TiedScores", "TiedRegressor"}


class Gloomy(LogisticRegression):
    def decision_function(self, X):
        return super().decision_function(X) + np.array([0, 0, 5])


@pytest.mark.parametrize(
    "estimator",
    [SVC(kernel="poly"), DummyClassifier(strategy="uniform"), KNeighborsClassifier(), Gloomy()],
    ids=str,
)
def test_what_no_record_expresses_stays_tied_to_its_library(estimator):
    estimator = fitted(estimator, 3)
    assert function_of(estimator, classifies=True) == Softmax(TiedScores(estimator))


def with_gaps(table, share):
    return np.where(np.random.default_rng(1).random(table.shape) < share, np.nan, table)


@pytest.mark.parametrize("strategy", ["mean", "median", "constant"])
def test_a_simple_imputer_becomes_its_values(strategy):
    imputer, rows = SimpleImputer(strategy=strategy).fit(with_gaps(X, 0.2)), with_gaps(NEW, 0.3)
    assert_array_equal(fill_of(imputer)(rows), imputer.transform(rows))
    assert names_in(fill_of(imputer)) == {"ConstantFill"}
    assert isinstance(fill_of(SimpleImputer(missing_values=0).fit(X)), TiedFill)


@pytest.mark.parametrize("share", [0.1, 0.7])
def test_neighbours_fill_as_scikit_learns_do_on_z_scores(share):
    table, rows = with_gaps(RNG.normal(size=(40, 4)), share), with_gaps(NEW[120:320], 0.5)
    mean, scale = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
    theirs = KNNImputer().fit((table - mean) / scale).transform((rows - mean) / scale)
    ours = NeighbourImputer().fit(table).transform(rows)
    assert_allclose(ours, mean + scale * theirs, atol=1e-5)


def test_of_equally_near_rows_the_first_are_taken_on_any_processor():
    table = np.column_stack([np.arange(300) % 3, np.arange(300.0)])
    filled = NeighbourImputer(neighbours=4).fit(table).transform([[1, np.nan]])
    assert filled[0, 1] == pytest.approx(np.mean([1, 4, 7, 10]), abs=1e-3)
