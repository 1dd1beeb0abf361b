import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import make_classification, make_friedman1
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.gaussian_process import GaussianProcessRegressor as Peer
from sklearn.gaussian_process import kernels
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from minerisk.models.gaussian_process import (
    GaussianProcessClassifier,
    GaussianProcessRegressor,
    _Fit,
)
from minerisk.models.linear import (
    PENALTIES,
    DiscriminantClassifier,
    OrdinalClassifier,
    RidgeRegressor,
)

CLASSIFIERS = [DiscriminantClassifier, OrdinalClassifier, GaussianProcessClassifier]
REGRESSORS = [RidgeRegressor, GaussianProcessRegressor]


@pytest.mark.parametrize("kind", CLASSIFIERS + REGRESSORS)
def test_scikit_learns_checks_pass(kind):
    # Its three blobs do not lie along a line, as ordered classes do.
    unordered = {"check_classifiers_train": "unordered"} if kind is OrdinalClassifier else None
    check_estimator(kind(), expected_failed_checks=unordered, on_skip=None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", CLASSIFIERS + REGRESSORS)
@pytest.mark.parametrize("shape", [(2, 1), (6, 3), (12, 150)])
def test_constant_copied_and_separating_columns_give_finite_answers(kind, shape):
    y = np.arange(shape[0]) % 2
    X = np.column_stack([np.random.default_rng(0).normal(size=shape), y, y, np.zeros(len(y))])
    assert np.isfinite(kind().fit(X, y).outputs(np.vstack([X, 1e30 * X]))).all()


def test_ridge_is_scikit_learns_leave_one_out_ridge():
    X, y = make_friedman1(25, noise=3, random_state=0)
    theirs = RidgeCV(PENALTIES).fit(X, y).predict(X + 1)
    np.testing.assert_allclose(RidgeRegressor().fit(X, y).predict(X + 1), theirs)


def test_on_many_rows_the_discriminant_is_scikit_learns_and_one_direction_is_fishers():
    X, y = make_classification(5000, 4, n_informative=4, n_redundant=0, n_classes=3, random_state=0)
    peer = LinearDiscriminantAnalysis().fit(X + 3, y)
    ours = DiscriminantClassifier().fit(X + 3, y).predict_proba(X + 3)
    np.testing.assert_allclose(ours, peer.predict_proba(X + 3), atol=0.005)
    weights = DiscriminantClassifier(reduced_rank=True).fit(X + 3, y).weights_
    assert np.linalg.matrix_rank(weights) == 1
    assert abs(np.corrcoef(X @ weights[:, 0], peer.transform(X)[:, 0])[0, 1]) > 0.9999


def test_the_ordinal_model_recovers_the_probabilities_that_made_the_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 4))
    odds = np.exp((X @ [2, -1, 0, 0])[:, None] * np.arange(3) + [0, 0, -3])
    truth = odds / odds.sum(axis=1, keepdims=True)
    y = (rng.random((4000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    assert np.abs(OrdinalClassifier().fit(X, y).predict_proba(X) - truth).mean() < 0.01


@pytest.mark.parametrize("nu", [0.5, 2.5])
@pytest.mark.parametrize("n_lengths", [1, 3])
def test_the_process_has_scikit_learns_likelihood_and_its_gradient(nu, n_lengths):
    rng = np.random.default_rng(0)
    X, Y, theta = rng.normal(size=(20, 3)), rng.normal(size=(20, 2)), rng.normal(size=n_lengths + 3)
    signal, trend, noise = np.exp(theta[-3:])
    kernel = signal * kernels.Matern(np.exp(theta[:-3]), nu=nu) + trend / 3 * kernels.DotProduct(0)
    peer = Peer(kernel + 1, alpha=noise + 1e-6, optimizer=None)
    with np.errstate(divide="ignore"):
        likelihood = peer.fit(X, Y).log_marginal_likelihood_value_
    fit = _Fit.at(theta, X, Y, nu)
    assert -fit.deviance / 2 - 20 * np.log(2 * np.pi) == pytest.approx(likelihood)
    numeric = approx_fprime(theta, lambda at: -_Fit.at(at, X, Y, nu).deviance / 2, 1e-6)
    np.testing.assert_allclose(fit.derivatives(X, nu)[0], numeric, rtol=1e-3, atol=1e-4)


def test_the_process_finds_the_columns_that_matter():
    X, y = make_friedman1(700, 8, noise=0.5, random_state=0)
    X = scale(X)
    model = GaussianProcessRegressor().fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.97
    assert model.lengths_[:3].max() < model.lengths_[5:].min()
