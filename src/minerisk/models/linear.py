"""Linear models that set their own penalties, so that none needs a search.

They expect standardised columns, which is what minerisk gives every model.
"""

import numpy as np

from minerisk.arrays import Floats
from minerisk.inference import convert
from minerisk.inference.functions import softmax
from minerisk.models.base import ArrayClassifier, ArrayRegressor

PENALTIES = np.geomspace(1e-3, 1e4, 15)
LEAST_SCATTER = 0.1
"""Added to each column's sum of squares, as it may be constant within every class."""

MOST_COLUMNS = 100
"""Beyond this, or beyond its number of rows, the ordinal model works on principal components."""
NEWTON_STEPS = 14
PRIOR_DEGREES = 2.0
"""Of the Student's t prior on its coefficients, which lets a few of them be large."""
LEAST_PENALTY = 0.02
"""Keeps the coefficients finite where the classes can be separated."""


class RidgeRegressor(ArrayRegressor):
    """Ridge regression, with the penalty that has the least leave-one-out error.

    Examples
    --------
    >>> RidgeRegressor().fit([[-1], [0], [1], [2]], [1, 3, 5, 7]).predict([[3]]).round(1)
    array([9.])
    """

    def _learn(self, X: Floats, Y: Floats) -> None:
        self.weights_ = ridge(X, Y[:, 0])[:, None]
        self.intercept_ = Y.mean(axis=0) - X.mean(axis=0) @ self.weights_

    def outputs(self, X: Floats) -> Floats:
        return convert.linear(self)(X)


class _LinearClassifier(ArrayClassifier):
    weights_: Floats
    intercept_: Floats

    def outputs(self, X: Floats) -> Floats:
        return softmax(convert.linear(self)(X))


class DiscriminantClassifier(_LinearClassifier):
    """Linear discriminant analysis, whose correlations shrink as the columns near the rows.

    Parameters
    ----------
    reduced_rank : bool, default=False
        Keep only Fisher's first direction. Grades of one hazard tend to lie along a line.

    Examples
    --------
    >>> X, y = [[-1.2], [-0.8], [0.9], [1.1]], ["low", "low", "high", "high"]
    >>> DiscriminantClassifier().fit(X, y).predict([[0.7]]).tolist()
    ['high']
    """

    def __init__(self, *, reduced_rank: bool = False) -> None:
        self.reduced_rank = reduced_rank

    def _learn(self, X: Floats, Y: Floats) -> None:
        (n, width), counts = X.shape, Y.sum(axis=0)
        centre, means = X.mean(axis=0), Y.T @ X / counts[:, None]
        residuals = X - Y @ means
        scatter, shrinkage = residuals.T @ residuals, width / (width + 2 * n)
        diagonal = shrinkage * scatter.diagonal() + LEAST_SCATTER
        covariance = ((1 - shrinkage) * scatter + np.diag(diagonal)) / max(n - len(counts), 1)
        means -= centre
        weights = np.linalg.solve(covariance, means.T)
        if self.reduced_rank:
            roots = np.sqrt(counts)
            leading = np.linalg.eigh(roots[:, None] * (means @ weights) * roots)[1][:, -1]
            weights = np.outer(weights @ (roots * leading), leading / roots)
        self.weights_ = weights
        self.intercept_ = np.log(counts) - (means * weights.T).sum(axis=1) / 2 - centre @ weights


class OrdinalClassifier(_LinearClassifier):
    """Adjacent-category logistic regression: one linear score moves a row up the sorted classes.

    With two classes it is logistic regression. Each coefficient's penalty is set by MacKay's
    evidence rule, under a prior that pools them.

    Examples
    --------
    >>> X, y = [[-1.5], [-1.2], [-0.1], [0.2], [1.2], [1.4]], [0, 0, 1, 1, 2, 2]
    >>> OrdinalClassifier().fit(X, y).predict([[0.0], [2.0]]).tolist()
    [1, 2]
    """

    def _learn(self, X: Floats, Y: Floats) -> None:
        centre, grades = X.mean(axis=0), np.arange(Y.shape[1]) - (Y.shape[1] - 1) / 2
        if X.shape[1] > min(len(X), MOST_COLUMNS):
            axes = np.linalg.svd(X - centre, full_matrices=False).Vh[:MOST_COLUMNS].T
        else:
            axes = np.eye(X.shape[1])
        slopes, intercepts = _adjacent_category((X - centre) @ axes, Y, grades)
        self.weights_ = np.outer(axes @ slopes, grades)
        self.intercept_ = intercepts - centre @ self.weights_


def ridge(X: Floats, y: Floats) -> Floats:
    """The coefficients under the best of `PENALTIES`, by leave-one-out error in closed form."""
    centred, target = X - X.mean(axis=0), y - y.mean()
    left, sizes, right = np.linalg.svd(centred, full_matrices=False)
    shrinkage = sizes**2 / (sizes**2 + PENALTIES[:, None])
    along = target @ left
    leverage = 1 / len(y) + shrinkage @ np.square(left).T
    errors = (target - (shrinkage * along) @ left.T) / np.maximum(1 - leverage, 1e-12)
    penalty = PENALTIES[np.square(errors).sum(axis=1).argmin()]
    return (sizes / (sizes**2 + penalty) * along) @ right


def _adjacent_category(X: Floats, Y: Floats, grades: Floats) -> tuple[Floats, Floats]:
    """The slopes and the classes' intercepts, by Newton's method with step halving."""
    width = X.shape[1]
    theta = np.concatenate([np.zeros(width), np.log(Y.mean(axis=0))])
    penalties = np.concatenate([np.ones(width), np.full(len(grades), 1e-3)])
    hessian = np.empty((len(theta), len(theta)))

    def fit_at(theta: Floats) -> tuple[Floats, float]:
        p = softmax((X @ theta[:width])[:, None] * grades + theta[width:])
        return p, -np.log((p * Y).sum(axis=1) + 1e-300).sum()

    p, misfit = fit_at(theta)
    for number in range(NEWTON_STEPS):
        covariance = p * (grades - (p @ grades)[:, None])
        gradient = np.concatenate([(Y - p) @ grades @ X, (Y - p).sum(axis=0)]) - penalties * theta
        hessian[:width, :width] = (X.T * (covariance @ grades)) @ X
        hessian[:width, width:] = X.T @ covariance
        hessian[width:, :width] = hessian[:width, width:].T
        hessian[width:, width:] = np.diag(p.sum(axis=0)) - p.T @ p
        posterior = np.linalg.inv(hessian + np.diag(penalties))
        step, loss = posterior @ gradient, misfit + penalties @ theta**2 / 2
        for _ in range(20):
            moved = theta + step
            p, misfit = fit_at(moved)
            if misfit + penalties @ moved**2 / 2 <= loss + 1e-9:
                break
            step /= 2
        theta = moved
        # The first step is too far off to judge by, and the last three settle the coefficients.
        if 0 < number < NEWTON_STEPS - 3:
            determined = 1 - (penalties * posterior.diagonal())[:width]
            squares = theta[:width] ** 2
            typical = (squares.sum() + 1) / (determined.sum() + 1)
            penalties[:width] = np.maximum(
                (determined + PRIOR_DEGREES) / (squares + PRIOR_DEGREES * typical), LEAST_PENALTY
            )
    return theta[:width], theta[width:]
