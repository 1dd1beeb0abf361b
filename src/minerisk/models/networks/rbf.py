"""The radial basis function (RBF) network: Gaussian units and a linear read-out."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans

from minerisk.arrays import Floats
from minerisk.estimators import require_positive
from minerisk.inference.networks import NUMPY, Weights, gaussians, rbf, stack_of_one
from minerisk.models.networks.estimator import (
    ClassWeight,
    Network,
    NetworkClassifier,
    NetworkRegressor,
    Seed,
)
from minerisk.models.networks.stack import Examples

STARTING_ROWS = 2000
"""The most rows that the starting centres and read-out are worked out from."""


class RBFNetwork(Network):
    """Starts as the classical network, k-means then least squares, and trains every part."""

    width: float

    forward = staticmethod(rbf)

    def _start(self, examples: Examples, rng: np.random.RandomState) -> Weights:
        require_positive("width", self.width)
        sample = rng.permutation(len(examples.X))[:STARTING_ROWS]
        X = examples.X[sample].astype(float)
        centres = _centres(X, self.hidden)
        variance = self.width**2 * max(X.var(axis=0).sum(), 1)
        units = {"centres": centres, "sharpness": np.full((len(centres), 1), -np.log(2 * variance))}
        hidden = gaussians(NUMPY, stack_of_one(units), X.T[None, None])[0]
        shares = examples.row_weights[sample].astype(float) / len(sample)
        decay = self.weight_decay / len(examples.X)
        return units | _newton_step(hidden, examples.targets[sample], shares, decay)

    def _anchors(self, weights: Weights) -> Weights:
        return super()._anchors(weights) | {k: weights[k] for k in ("centres", "sharpness")}


def _centres(shuffled: Floats, count: int) -> Floats:
    """At most `count`: no more than there are distinct rows, and none for an empty cluster."""
    distinct = np.array(list(dict.fromkeys(map(tuple, shuffled.tolist()))))
    if len(distinct) <= count:
        return distinct
    return kmeans(shuffled, distinct[:count], thresh=1e-3, check_finite=False)[0]


def _newton_step(hidden: Floats, targets: NDArray, shares: Floats, decay: float) -> Weights:
    """The read-out after one step from zero: ridge regression, or its like for class logits.

    Wide Gaussians are nearly collinear, so gradient steps alone would take thousands to get here.
    """
    outputs = targets.shape[1]
    if outputs == 1:
        curvature, residuals = 2.0, 2 * targets
    else:
        curvature, residuals = 1 / outputs, targets - 1 / outputs
    design = np.vstack([hidden, np.ones_like(shares)])
    penalty = np.diag([decay] * len(hidden) + [0]) + 1e-9 * np.eye(len(design))
    weighted = design * shares
    solution = np.linalg.solve(curvature * weighted @ design.T + penalty, weighted @ residuals).T
    return {"readout": solution[:, :-1], "intercept": solution[:, -1:]}


class RBFRegressor(RBFNetwork, NetworkRegressor):
    """A radial basis function network for regression.

    Parameters
    ----------
    hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        See `minerisk.models.networks.estimator.BaseNetwork`.
    width : float, default=1
        Each Gaussian's starting σ, in units of the rows' typical distance from their mean.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    >>> y = X[:, 0] * X[:, 1]
    >>> net = RBFRegressor(random_state=0).fit(X[:80], y[:80])
    >>> net.score(X[80:], y[80:]) > 0.8
    True
    """

    def __init__(
        self,
        hidden: int = 16,
        *,
        width: float = 1.0,
        weight_decay: float = 0.1,
        learning_rate: float = 0.02,
        steps: int | None = None,
        batch_size: int = 256,
        random_state: Seed = None,
        accelerator: str = "cpu",
    ):
        super().__init__(
            hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        )
        self.width = width


class RBFClassifier(RBFNetwork, NetworkClassifier):
    """A radial basis function network for classification.

    Parameters
    ----------
    hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        See `minerisk.models.networks.estimator.BaseNetwork`.
    width : float, default=1
        Each Gaussian's starting σ, in units of the rows' typical distance from their mean.
    class_weight : "balanced" or dict, optional
        How much each class counts in the loss.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    >>> y = np.where(X[:, 0] > X[:, 1], "high", "low")
    >>> net = RBFClassifier(random_state=0).fit(X[:80], y[:80])
    >>> net.score(X[80:], y[80:]) > 0.8
    True
    """

    def __init__(
        self,
        hidden: int = 16,
        *,
        width: float = 1.0,
        weight_decay: float = 0.1,
        learning_rate: float = 0.02,
        steps: int | None = None,
        batch_size: int = 256,
        class_weight: ClassWeight = None,
        random_state: Seed = None,
        accelerator: str = "cpu",
    ):
        super().__init__(
            hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        )
        self.width = width
        self.class_weight = class_weight
