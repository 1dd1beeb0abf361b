"""The scikit-learn side of a network: checking, scaling, and predicting from plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.estimators import require_between, require_count, require_positive
from minerisk.inference.functions import softmax
from minerisk.inference.networks import row_blocks, run
from minerisk.models.networks.layers import Array, Ops, Weights
from minerisk.models.networks.stack import Examples, Net, Plan, steps_for

Seed = int | np.random.RandomState | None
ClassWeight = str | Mapping[Any, float] | None


class BaseNetwork(BaseEstimator, ABC):
    """The settings that every network has, and its scaling of inputs.

    Parameters
    ----------
    hidden : int
        The number of hidden units.
    weight_decay : float
        The L2 penalty: the loss, summed over rows, gains half this times the squared weights.
    learning_rate : float
        Adam's first rate, which falls to zero by cosine annealing.
    steps : int or None
        Optimiser steps. None gives 150, and more above 1,000 rows.
    batch_size : int
        The most rows in one step.
    random_state : int, RandomState or None
        Seeds the starting weights and the mini-batches.
    accelerator : str
        Where Lightning trains, such as "cpu" or "gpu".

    Attributes
    ----------
    weights_ : dict of ndarray
        The trained weights, by name.
    loss_curve_ : ndarray of shape (steps,)
        Each step's mean loss, without the penalty.
    """

    window = 1
    weights_: Weights
    loss_curve_: Floats
    n_features_in_: int

    def __init__(
        self,
        hidden: int = 16,
        weight_decay: float = 1.0,
        learning_rate: float = 0.06,
        steps: int | None = None,
        batch_size: int = 256,
        random_state: Seed = None,
        accelerator: str = "cpu",
    ):
        self.hidden = hidden
        self.weight_decay = weight_decay
        self.learning_rate = learning_rate
        self.steps = steps
        self.batch_size = batch_size
        self.random_state = random_state
        self.accelerator = accelerator

    @abstractmethod
    def _targets(self, y: NDArray) -> tuple[NDArray, Floats]:
        """What the outputs should be, and how much each row counts."""

    @abstractmethod
    def _predict(self, scaled: Floats) -> Floats:
        """The trained net's outputs, rows × outputs."""

    def read(self, X: ArrayLike, y: ArrayLike) -> Examples:
        """The first half of `fit`: learns the scaling and the classes."""
        table, target = validate_data(self, X, y, dtype=float)
        self.x_mean_, spread = _mean_and_spread(table)
        # A column that was constant taught nothing, so later values in it must change nothing.
        self.x_gain_ = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        scaled = np.empty(table.shape, dtype=np.float32)
        for rows in row_blocks(table):
            scaled[rows] = self._scaled(table[rows])
        targets, row_weights = self._targets(target)
        row_weights = row_weights / row_weights.mean()
        return Examples(scaled, targets.astype(np.float32), row_weights.astype(np.float32))

    def _check_settings(self) -> None:
        for name in ("hidden", "batch_size", "window"):
            require_count(name, getattr(self, name))
        if self.steps is not None:
            require_count("steps", self.steps)
        require_positive("learning_rate", self.learning_rate)
        require_between("weight_decay", self.weight_decay, 0)
        if self.n_features_in_ % self.window:
            raise InputError(
                f"window={self.window} does not divide the {self.n_features_in_} columns. Each "
                "row must hold the same columns for every time step, oldest step first."
            )

    def _scaled(self, X: Floats) -> Floats:
        return (X - self.x_mean_) * self.x_gain_

    def _outputs(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "weights_")
        table = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        return np.concatenate(
            [self._predict(self._scaled(table[rows])) for rows in row_blocks(table)]
        )


class Network(BaseNetwork):
    """A network that trains in stacks and predicts without torch. See `bp.py` for a subclass."""

    @staticmethod
    @abstractmethod
    def forward(ops: Ops, weights: Mapping[str, Array], X: Array) -> Array:
        """The outputs of a stack of nets: see `inference.networks` for the shapes."""

    @abstractmethod
    def _start(self, examples: Examples, rng: np.random.RandomState) -> Weights:
        """One net's weights before training."""

    def _anchors(self, weights: Weights) -> Weights:
        return {name: np.zeros_like(a) for name, a in weights.items() if name != "intercept"}

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        fit_together([self], [self.read(X, y)])
        return self

    def untrained(self, examples: Examples) -> Net:
        self._check_settings()
        rng = check_random_state(self.random_state)
        weights = self._start(examples, rng)
        steps = self.steps or steps_for(len(examples.X))
        classifies = isinstance(self, ClassifierMixin)
        return Net(
            Plan(self.forward, classifies, self.window, steps, self.accelerator),
            examples,
            weights,
            self._anchors(weights),
            self.weight_decay,
            self.learning_rate,
            self.batch_size,
            rng,
        )

    def _predict(self, scaled: Floats) -> Floats:
        return run(self.forward, self.weights_, self.window, scaled)


class NetworkRegressor(RegressorMixin, BaseNetwork):
    def _targets(self, y: NDArray) -> tuple[NDArray, Floats]:
        column = y.astype(float)[:, None]
        self.y_mean_, self.y_spread_ = (value.item() for value in _mean_and_spread(column))
        return (column - self.y_mean_) / (self.y_spread_ or 1), np.ones(len(y))

    def predict(self, X: ArrayLike) -> Floats:
        return self._outputs(X)[:, 0] * self.y_spread_ + self.y_mean_


class NetworkClassifier(ClassifierMixin, BaseNetwork):
    class_weight: ClassWeight

    def _targets(self, y: NDArray) -> tuple[NDArray, Floats]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        return codes[:, None] == np.arange(len(self.classes_)), weights[codes]

    def decision_function(self, X: ArrayLike) -> Floats:
        """Each class's logit; with two classes, the log-odds of the second."""
        logits = self._outputs(X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def predict_proba(self, X: ArrayLike) -> Floats:
        return softmax(self._outputs(X))

    def predict(self, X: ArrayLike) -> NDArray:
        codes = self._outputs(X).argmax(axis=1)
        return self.classes_[codes]


def fit_together(networks: Sequence[Network], examples: Sequence[Examples]) -> None:
    """The second half of `fit`, for many networks at once, each on the examples that it read."""
    nets = [network.untrained(rows) for network, rows in zip(networks, examples, strict=True)]
    # Importing Lightning takes seconds, and predicting needs none of it.
    from minerisk.models.networks.training import train

    for network, trained in zip(networks, train(nets), strict=True):
        network.weights_, network.loss_curve_ = trained.weights, trained.loss_curve


def _mean_and_spread(table: Floats) -> tuple[Floats, Floats]:
    """The spread is 0 for a column that varies only by rounding."""
    mean, spread = table.mean(axis=0), table.std(axis=0)
    return mean, np.where(np.ptp(table, axis=0) > 1e-12 * np.abs(mean), spread, 0)
