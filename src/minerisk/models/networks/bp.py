"""The back-propagation (BP) network: one layer of tanh units and a linear read-out."""

import numpy as np

from minerisk.inference.networks import bp
from minerisk.models.networks.estimator import (
    ClassWeight,
    Network,
    NetworkClassifier,
    NetworkRegressor,
    Seed,
)
from minerisk.models.networks.layers import (
    Weights,
    random_weights,
    start_readout,
)
from minerisk.models.networks.stack import Examples


class BPNetwork(Network):
    forward = staticmethod(bp)

    def _start(self, examples: Examples, rng: np.random.RandomState) -> Weights:
        return {
            "input": random_weights(rng, self.hidden, examples.X.shape[1]),
            "bias": random_weights(rng, self.hidden, 1),
            **start_readout(rng, examples.targets.shape[1], self.hidden),
        }


class BPRegressor(BPNetwork, NetworkRegressor):
    """A multilayer perceptron for regression.

    Parameters
    ----------
    hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        See `minerisk.models.networks.estimator.BaseNetwork`.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    >>> y = X[:, 0] * X[:, 1]
    >>> net = BPRegressor(random_state=0).fit(X[:80], y[:80])
    >>> net.score(X[80:], y[80:]) > 0.8
    True
    """


class BPClassifier(BPNetwork, NetworkClassifier):
    """A multilayer perceptron for classification.

    Parameters
    ----------
    hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        See `minerisk.models.networks.estimator.BaseNetwork`.
    class_weight : "balanced" or dict, optional
        How much each class counts in the loss.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    >>> y = np.where(X[:, 0] > X[:, 1], "high", "low")
    >>> net = BPClassifier(random_state=0).fit(X[:80], y[:80])
    >>> net.score(X[80:], y[80:]) > 0.8
    True
    """

    def __init__(
        self,
        hidden: int = 16,
        *,
        weight_decay: float = 1.0,
        learning_rate: float = 0.06,
        steps: int | None = None,
        batch_size: int = 256,
        class_weight: ClassWeight = None,
        random_state: Seed = None,
        accelerator: str = "cpu",
    ):
        super().__init__(
            hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        )
        self.class_weight = class_weight
