"""The long short-term memory (LSTM) network, with the cell of `torch.nn.LSTM`."""

import numpy as np

from minerisk.inference.networks import lstm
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


class LSTMNetwork(Network):
    """Each row holds `window` time steps end to end, oldest first.

    `shortcut` adds a linear path from the whole window to the output. Gates saturate, so without
    it the forecast levels off just when a gas reading climbs above any in the training rows.
    """

    shortcut: bool

    forward = staticmethod(lstm)

    def _start(self, examples: Examples, rng: np.random.RandomState) -> Weights:
        columns, outputs = examples.X.shape[1] // self.window, examples.targets.shape[1]
        weights = {
            "input": random_weights(rng, 4, self.hidden, columns),
            "bias": np.zeros((4, self.hidden, 1)),
            **start_readout(rng, outputs, self.hidden),
        }
        if self.window > 1:
            weights["recurrent"] = random_weights(rng, 4, self.hidden, self.hidden)
        if self.shortcut:
            weights["shortcut"] = np.zeros((outputs, self.window, columns))
        return weights


class LSTMRegressor(LSTMNetwork, NetworkRegressor):
    """An LSTM for regression.

    Parameters
    ----------
    hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        See `minerisk.models.networks.estimator.BaseNetwork`.
    window : int, default=1
        The time steps in a row. `X` is rows × (window · columns), oldest step first.
    shortcut : bool, default=True
        Add a linear path from the whole window to the output.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 3))  # three readings of one sensor
    >>> y = X[:, 2] - X[:, 0]
    >>> net = LSTMRegressor(window=3, random_state=0).fit(X[:80], y[:80])
    >>> net.score(X[80:], y[80:]) > 0.8
    True
    """

    def __init__(
        self,
        hidden: int = 16,
        *,
        window: int = 1,
        shortcut: bool = True,
        weight_decay: float = 1.0,
        learning_rate: float = 0.06,
        steps: int | None = None,
        batch_size: int = 256,
        random_state: Seed = None,
        accelerator: str = "cpu",
    ):
        super().__init__(
            hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        )
        self.window = window
        self.shortcut = shortcut


class LSTMClassifier(LSTMNetwork, NetworkClassifier):
    """An LSTM for classification.

    Parameters
    ----------
    hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        See `minerisk.models.networks.estimator.BaseNetwork`.
    window : int, default=1
        The time steps in a row. `X` is rows × (window · columns), oldest step first.
    shortcut : bool, default=True
        Add a linear path from the whole window to the output.
    class_weight : "balanced" or dict, optional
        How much each class counts in the loss.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 3))  # three readings of one sensor
    >>> y = np.where(X[:, 2] > X[:, 0], "rising", "falling")
    >>> net = LSTMClassifier(window=3, random_state=0).fit(X[:80], y[:80])
    >>> net.score(X[80:], y[80:]) > 0.8
    True
    """

    def __init__(
        self,
        hidden: int = 16,
        *,
        window: int = 1,
        shortcut: bool = True,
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
        self.window = window
        self.shortcut = shortcut
        self.class_weight = class_weight
