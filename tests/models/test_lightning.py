import numpy as np
import pytest
import torch
from sklearn.base import clone

from minerisk.errors import InputError
from minerisk.models.lightning import ModuleClassifier, ModuleRegressor, NetworkModule


class GRU(NetworkModule):
    def __init__(self, columns, hidden, outputs):
        super().__init__()
        self.gru = torch.nn.GRU(columns, hidden, batch_first=True)
        self.readout = torch.nn.Sequential(torch.nn.Dropout(0.1), torch.nn.Linear(hidden, outputs))

    def forward(self, X):
        return self.readout(self.gru(X)[0][:, -1])


class GRURegressor(ModuleRegressor):
    module_type = GRU


class GRUClassifier(ModuleClassifier):
    module_type = GRU


# Synthetic: three steps of two sensors. The target is the rise of the first.
X = np.random.default_rng(0).normal(size=(200, 6))
RISE = X[:, 4] - X[:, 0]


def test_a_classifier_learns_from_the_window_in_mini_batches():
    y = np.where(RISE > 0, "上升", "下降")
    net = GRUClassifier(window=3, steps=60, batch_size=64, random_state=0).fit(X[:150], y[:150])
    assert net.score(X[150:], y[150:]) > 0.85
    assert net.loss_curve_[-1] < net.loss_curve_[0] / 2
    np.testing.assert_allclose(net.predict_proba(X).sum(axis=1), 1)


def test_class_weights_reach_the_loss():
    noise = np.arange(200) % 5 == 0
    shares = [
        GRUClassifier(2, steps=40, class_weight=weights, random_state=0)
        .fit(X, noise)
        .predict_proba(X)[:, 1]
        .mean()
        for weights in (None, "balanced")
    ]
    assert shares == pytest.approx([0.2, 0.5], abs=0.08)


def test_a_seed_repeats_a_fit_with_dropout_and_leaves_torchs_generator_alone():
    net, before = GRURegressor(window=3, steps=5, random_state=0), torch.get_rng_state()
    first, again = (clone(net).fit(X, RISE).predict(X) for _ in range(2))
    assert (first == again).all()
    assert (first != net.set_params(random_state=1).fit(X, RISE).predict(X)).any()
    assert torch.equal(before, torch.get_rng_state())


def test_the_fitted_state_is_plain_data_and_a_row_stands_alone():
    net = GRURegressor(window=3, steps=5, random_state=0).fit(X, RISE)
    values = [*net.weights_.values(), *(v for k, v in vars(net).items() if k != "weights_")]
    assert {type(value) for value in values} <= {np.ndarray, int, float, str}
    np.testing.assert_allclose(net.predict(X[:1]), net.predict(X)[:1], atol=1e-12)


def test_a_window_that_does_not_divide_the_columns_is_refused():
    with pytest.raises(InputError, match="window=4"):
        GRURegressor(window=4).fit(X, RISE)
