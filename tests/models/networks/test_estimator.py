import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from minerisk.errors import InputError
from minerisk.models import (
    BPClassifier,
    BPRegressor,
    LSTMClassifier,
    LSTMRegressor,
    RBFClassifier,
    RBFRegressor,
)

REGRESSORS = [BPRegressor, RBFRegressor, LSTMRegressor]
CLASSIFIERS = [BPClassifier, RBFClassifier, LSTMClassifier]


def saddle(rows, seed=0):
    """A synthetic surface on which no linear model beats the mean."""
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    return X, X[:, 0] * X[:, 1]


@parametrize_with_checks([network() for network in REGRESSORS + CLASSIFIERS])
def test_keeps_the_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("network", REGRESSORS)
def test_learns_a_curved_surface_in_mini_batches(network):
    fitted = network(random_state=0, batch_size=64).fit(*saddle(300))
    assert fitted.score(*saddle(200, seed=1)) > 0.95
    assert fitted.loss_curve_.shape == (150,)


@pytest.mark.parametrize("network", CLASSIFIERS)
def test_learns_exclusive_or(network):
    (X, y), (new_X, new_y) = saddle(200), saddle(200, seed=1)
    fitted = network(random_state=0).fit(X, y > 0)
    assert fitted.score(new_X, new_y > 0) > 0.85
    assert fitted.loss_curve_[-1] < fitted.loss_curve_[0]


@pytest.mark.parametrize("network", REGRESSORS)
def test_units_change_nothing(network):
    X, y = saddle(30)
    model = network(random_state=0, steps=20)
    other_units = X * [1e-9, 1e6] + [0, 1e9]
    converted = clone(model).fit(other_units, 1000 * y + 5).predict(other_units)
    np.testing.assert_allclose((converted - 5) / 1000, model.fit(X, y).predict(X), atol=1e-4)


def test_the_loss_curve_ends_at_the_standardised_training_error():
    X, y = saddle(30)
    fitted = BPRegressor(random_state=0).fit(X, y)
    assert fitted.loss_curve_[-1] == pytest.approx(1 - fitted.score(X, y), abs=1e-4)


def test_a_column_that_was_constant_has_no_say():
    X, y = saddle(30)
    fitted = BPRegressor(weight_decay=0, steps=5).fit(np.c_[X, np.full(30, 0.1)], y)
    low, high = fitted.predict([[0.5, 0.5, 0.1], [0.5, 0.5, 100]])
    assert low == pytest.approx(high)


@pytest.mark.parametrize("network", REGRESSORS)
def test_identical_rows_predict_their_target(network):
    fitted = network(steps=5).fit(np.ones((4, 2)), np.full(4, 7.0))
    assert fitted.predict([[1, 2]]) == pytest.approx([7])


@pytest.mark.parametrize("network", CLASSIFIERS)
def test_balanced_weights_give_even_odds_where_the_columns_say_nothing(network):
    X, y = np.ones((20, 1)), np.arange(20) < 4
    plain, balanced = (
        network(class_weight=weight, random_state=0).fit(X, y).predict_proba([[1]])[0, 1]
        for weight in (None, "balanced")
    )
    assert (plain, balanced) == pytest.approx((0.2, 0.5), abs=0.02)


@pytest.mark.parametrize(
    ("network", "setting"),
    [
        (BPRegressor, {"hidden": 0}),
        (BPRegressor, {"hidden": 2.5}),
        (BPRegressor, {"steps": 0}),
        (BPRegressor, {"batch_size": -1}),
        (BPRegressor, {"learning_rate": "fast"}),
        (BPRegressor, {"weight_decay": -1}),
        (BPRegressor, {"weight_decay": float("nan")}),
        (RBFRegressor, {"width": 0}),
        (LSTMRegressor, {"window": 3}),
    ],
)
def test_a_bad_setting_is_named(network, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        network(**setting).fit(*saddle(10))


def test_prediction_needs_little_more_memory_than_its_result():
    fitted = LSTMRegressor(window=2, steps=1).fit(*saddle(10))
    X, _ = saddle(200_000)
    tracemalloc.start()
    predicted = fitted.predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * predicted.nbytes
    np.testing.assert_allclose(predicted[-3:], fitted.predict(X[-3:]))


def test_prediction_imports_neither_torch_nor_lightning():
    fitted = [network(steps=1).fit(*saddle(10)) for network in REGRESSORS]
    script = (
        "import pickle, sys\n"
        "for model in pickle.load(sys.stdin.buffer): model.predict([[0, 1]])\n"
        "assert not {'torch', 'pytorch_lightning'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(fitted), check=True)
