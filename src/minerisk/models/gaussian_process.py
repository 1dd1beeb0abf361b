"""Gaussian processes: a linear trend, a Matérn kernel with a length for each column, and noise.

Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, chapters 2 and 5. The
hyperparameters take a few Newton steps up the marginal likelihood, with the average information
matrix as curvature (Gilmour, Thompson and Cullis, 1995). On small tables, stopping that early
predicts better than the optimum does.
"""

from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats
from minerisk.errors import SettingError
from minerisk.estimators import require_count
from minerisk.inference import convert
from minerisk.inference.functions import distances, matern, softmax
from minerisk.models.base import ArrayClassifier, ArrayModel, ArrayRegressor

TUNING_ROWS = 300
"""The hyperparameters are learned from at most this many rows, evenly spaced."""
MOST_LENGTHS = 100
"""More columns than this share one length."""
START = np.log([1.0, 0.3, 0.1])
"""The variances of the Matérn term, the trend and the noise, for a target of variance 1."""
START_VARIANCES = np.array([2.25, 4.0, 4.0])
"""Of the normal priors on those logarithms."""
LONGEST_STEP = 2.0


class _GaussianProcess(ArrayModel):
    def __init__(self, *, nu: float = 2.5, steps: int = 3) -> None:
        self.nu = nu
        self.steps = steps

    def _learn(self, X: Floats, Y: Floats) -> None:
        if self.nu not in (0.5, 2.5):
            raise SettingError(f"nu must be 0.5 or 2.5, not {self.nu!r}.")
        require_count("steps", self.steps, least=0)
        centre, spread = Y.mean(axis=0), np.sqrt(Y.var(axis=0).mean()) or 1.0
        # Of two one-hot columns, the second repeats the first and must not count as evidence.
        targets = (Y - centre)[:, : 1 if Y.shape[1] == 2 else None] / spread
        rows = np.linspace(0, len(X) - 1, min(len(X), TUNING_ROWS)).round().astype(int)
        fit = _tuned(X[rows], targets[rows], self.nu, self.steps)
        if len(rows) < len(X):
            fit = _Fit.at(fit.theta, X, targets, self.nu)
        dual = spread * (fit.dual * [1, -1] if Y.shape[1] == 2 else fit.dual)
        signal, trend, _ = np.exp(fit.theta[-3:])
        self.lengths_ = np.exp(fit.theta[:-3])
        self.points_, self.dual_ = X / self.lengths_, signal * dual
        self.weights_ = trend / X.shape[1] * X.T @ dual
        self.intercept_ = centre + dual.sum(axis=0)

    def outputs(self, X: Floats) -> Floats:
        return convert.gaussian_process(self)(X)


class GaussianProcessRegressor(_GaussianProcess, ArrayRegressor):
    """A Gaussian process on standardised columns, which follows a linear trend far from its rows.

    Parameters
    ----------
    nu : {2.5, 0.5}, default=2.5
        The Matérn kernel's smoothness: 2.5 for smooth surfaces, 0.5 for rough ones.
    steps : int, default=3
        The most Newton steps on the hyperparameters.

    Examples
    --------
    >>> X = np.linspace(-2, 2, 30)[:, None]
    >>> GaussianProcessRegressor().fit(X, X[:, 0] ** 2).predict([[1.0]]).round(1)
    array([1.])
    """


class GaussianProcessClassifier(_GaussianProcess, ArrayClassifier):
    """Least-squares classification: regression on one-hot classes. Calibrate its probabilities.

    Parameters
    ----------
    nu, steps
        See `GaussianProcessRegressor`.

    Examples
    --------
    >>> X = np.linspace(-2, 2, 30)[:, None]
    >>> GaussianProcessClassifier().fit(X, abs(X[:, 0]) > 1).predict([[0.0], [1.8]]).tolist()
    [False, True]
    """

    def outputs(self, X: Floats) -> Floats:
        return softmax(convert.LOGIT_SLOPE * super().outputs(X))


def _matern_slope(distances: Floats, kernel: Floats, nu: float) -> Floats:
    """−k′(r)/r, and 0 between equal rows."""
    if nu == 0.5:
        return np.divide(kernel, distances, out=np.zeros_like(kernel), where=distances > 1e-5)
    r = np.sqrt(5) * distances
    return 5 * (1 + r) / (3 + r * (3 + r)) * kernel


@dataclass(frozen=True)
class _Fit:
    """The process at `theta`: the logarithms of the lengths, then of the three variances."""

    theta: Floats
    distances: Floats
    kernel: Floats
    root: Floats
    """The Cholesky factor of the rows' covariance."""
    dual: Floats
    deviance: float

    @classmethod
    def at(cls, theta: Floats, X: Floats, Y: Floats, nu: float) -> "_Fit":
        from scipy.linalg import cho_solve, cholesky  # Predicting needs NumPy alone.

        signal, trend, noise = np.exp(theta[-3:])
        points = X / np.exp(theta[:-3])
        apart = distances(points, points)
        kernel = matern(apart, nu)
        covariance = (trend / X.shape[1] * X) @ X.T
        covariance += signal * kernel
        covariance += 1
        covariance.flat[:: len(X) + 1] += noise + 1e-6
        root = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
        dual = cho_solve((root, True), Y, check_finite=False)
        deviance = (dual * Y).sum() + 2 * Y.shape[1] * np.log(root.diagonal()).sum()
        return cls(theta, apart, kernel, root, dual, deviance)

    def derivatives(self, X: Floats, nu: float) -> tuple[Floats, Floats]:
        """The log marginal likelihood's gradient in `theta`, and its average information."""
        from scipy.linalg.lapack import dpotri

        inverse = dpotri(self.root, lower=True)[0]
        inverse = inverse + inverse.T
        inverse.flat[:: len(X) + 1] /= 2
        signal, trend, noise = np.exp(self.theta[-3:])
        points, trend = X / np.exp(self.theta[:-3]), trend / X.shape[1]
        slope = signal * _matern_slope(self.distances, self.kernel, nu)
        # Sums the columns' derivatives if they share one length.
        to_lengths = np.eye(X.shape[1]) if len(self.theta) > 4 else np.ones((X.shape[1], 1))

        excess = self.dual @ self.dual.T - self.dual.shape[1] * inverse
        pull = excess * slope
        by_column = pull.sum(axis=1) @ points**2 - (points * (pull @ points)).sum(axis=0)
        by_variance = [
            signal * np.einsum("ij,ij", excess, self.kernel),
            trend * (excess @ X * X).sum(),
            noise * np.trace(excess),
        ]
        information = np.zeros((len(self.theta), len(self.theta)))
        for dual in self.dual.T:
            weighted = slope * dual
            columns = points**2 * weighted.sum(axis=1)[:, None] + weighted @ points**2
            columns -= 2 * points * (weighted @ points)
            variances = signal * (self.kernel @ dual), trend * (X @ (dual @ X)), noise * dual
            changes = np.column_stack([columns @ to_lengths, *variances])
            information += changes.T @ inverse @ changes / 2
        return np.concatenate([by_column @ to_lengths, np.divide(by_variance, 2)]), information


def _tuned(X: Floats, Y: Floats, nu: float, steps: int) -> _Fit:
    width = X.shape[1]
    n_lengths = width if width <= MOST_LENGTHS else 1
    # The rough kernel falls off faster, so it starts with longer lengths.
    length = np.sqrt(width) * (2 if nu == 0.5 else 1)
    start = np.concatenate([np.full(n_lengths, np.log(length)), START])
    # Each log length is a shared level plus its own departure, both of variance 1.
    precision = np.diag(np.concatenate([np.ones(n_lengths), 1 / START_VARIANCES]))
    precision[:n_lengths, :n_lengths] -= 1 / (n_lengths + 1)

    def loss(fit: _Fit) -> float:
        return fit.deviance + (fit.theta - start) @ precision @ (fit.theta - start)

    fit, step = _Fit.at(start, X, Y, nu), None
    for _ in range(steps):
        if step is None:
            gradient, information = fit.derivatives(X, nu)
            gradient -= precision @ (fit.theta - start)
            step = np.linalg.solve(information + precision, gradient)
            step /= max(1, np.abs(step).max() / LONGEST_STEP)
        tried = _Fit.at(fit.theta + step, X, Y, nu)
        if loss(tried) <= loss(fit):
            fit, step = tried, None
        else:
            step /= 2
    return fit
