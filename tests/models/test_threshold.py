import numpy as np
import pytest
from numpy import nan
from sklearn.utils.estimator_checks import check_estimator

from minerisk.models.threshold import ThresholdClassifier, ThresholdRegressor, best_rule


def test_the_separating_column_is_found_with_cuts_midway_between_the_classes():
    X = np.array([[1, 7.0], [5, 8], [2, 10], [6, 11], [3, 13], [4, 14]])
    rule = best_rule(X, np.array([0, 0, 1, 1, 2, 2]), [0, 1], np.ones(3))
    assert (rule.column, rule.cuts.tolist()) == (1, [9, 12])
    assert rule.predict(np.array([[0, 9], [0, 9.1], [0, 99], [0, nan]])).tolist() == [0, 1, 2, 1]


def test_a_column_with_no_measurements_gives_no_rule():
    assert best_rule(np.full((4, 1), nan), np.arange(4.0), [0], None) is None


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_targets_units_do_not_change_the_rule(unit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 3))
    y = X[:, 1] + 0.3 * rng.normal(size=80)
    plain, scaled = (best_rule(X, y * factor, [0, 1, 2], None) for factor in (1, unit))
    assert len(plain.cuts) == 3
    assert scaled.predict(X) / unit == pytest.approx(plain.predict(X))


def test_the_classifier_gives_the_labels_of_the_rule_though_one_class_is_rare():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = (X[:, 2] + rng.normal(size=200) > 2).astype(int)
    rule = best_rule(X, y, [0, 1, 2], 100 / np.bincount(y))
    assert rule.outcomes.tolist() == [0, 1]
    assert ThresholdClassifier().fit(X, y).predict(X).tolist() == rule.predict(X).tolist()


@pytest.mark.parametrize("estimator", [ThresholdClassifier(), ThresholdRegressor()])
def test_the_estimators_keep_scikit_learns_contract(estimator):
    check_estimator(estimator, on_skip=None)
