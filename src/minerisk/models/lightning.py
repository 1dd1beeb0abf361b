"""Turns a Lightning module of your own into an estimator that minerisk can tune and store.

Unlike the built-in networks, these train one at a time and need torch to predict.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from pytorch_lightning import LightningModule
from sklearn.base import is_classifier
from sklearn.utils import check_random_state
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from minerisk.arrays import Floats
from minerisk.models.networks.estimator import (
    BaseNetwork,
    ClassWeight,
    NetworkClassifier,
    NetworkRegressor,
    Seed,
)
from minerisk.models.networks.quiet import fit_quietly
from minerisk.models.networks.stack import Examples, row_batches, steps_for

__all__ = ["ModuleClassifier", "ModuleRegressor", "NetworkModule"]


class NetworkModule(LightningModule):
    """A Lightning module with its loss and optimiser written. Override either if you need to.

    A subclass is built as ``Module(columns, hidden, outputs)``. Its `forward` takes standardised
    inputs, rows × time steps × columns with the oldest step first, and returns rows × outputs:
    one value, or a logit for each class. `ModuleRegressor` has an example.

    Attributes
    ----------
    estimator : ModuleRegressor or ModuleClassifier
        While training, the estimator whose settings apply.
    """

    estimator: "_ModuleNetwork"

    def training_step(self, batch: list[Tensor]) -> Tensor:
        X, targets, row_weights = batch
        if is_classifier(self.estimator):
            losses = cross_entropy(self(X), targets, reduction="none")
        else:
            losses = mse_loss(self(X), targets, reduction="none")[:, 0]
        return (losses * row_weights).mean()

    def on_train_batch_end(self, outputs: Any, batch: Any, batch_idx: int) -> None:
        if "loss" in outputs:
            self.estimator.loss_curve_[batch_idx] = float(outputs["loss"])

    def configure_optimizers(self) -> Any:
        settings = self.estimator
        # The loss is a mean, so dividing by the rows lets more data outweigh the same prior.
        decay = settings.weight_decay / settings.n_rows_
        adam = torch.optim.Adam(self.parameters(), settings.learning_rate, weight_decay=decay)
        annealing = torch.optim.lr_scheduler.CosineAnnealingLR(adam, settings.n_steps_)
        return [adam], [{"scheduler": annealing, "interval": "step"}]


class _ModuleNetwork(BaseNetwork):
    module_type: type[NetworkModule]

    def __init__(
        self,
        hidden: int = 16,
        *,
        window: int = 1,
        weight_decay: float = 1.0,
        learning_rate: float = 0.03,
        steps: int | None = None,
        batch_size: int = 256,
        random_state: Seed = None,
        accelerator: str = "cpu",
    ):
        super().__init__(
            hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        )
        self.window = window

    def build(self, columns: int, outputs: int) -> NetworkModule:
        """An untrained module. Override this to pass it settings of your own."""
        return self.module_type(columns, self.hidden, outputs)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        examples = self.read(X, y)
        self._check_settings()
        self.n_rows_, self.n_outputs_ = examples.targets.shape
        self.n_steps_ = self.steps or steps_for(self.n_rows_)
        self.loss_curve_ = np.full(self.n_steps_, np.nan)
        rng = check_random_state(self.random_state)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(rng.randint(2**31 - 1))
            module = self.build(self.n_features_in_ // self.window, self.n_outputs_)
            module.estimator = self
            fit_quietly(module, self._batches(examples, rng), self.accelerator)
        # A stored model can hold arrays, and cannot hold a torch module.
        self.weights_ = {name: value.cpu().numpy() for name, value in module.state_dict().items()}
        return self

    def _batches(self, examples: Examples, rng: np.random.RandomState) -> Iterator[list[Tensor]]:
        X = examples.X.reshape(self.n_rows_, self.window, -1)
        arrays = X, examples.targets, examples.row_weights
        size = min(self.n_rows_, self.batch_size)
        for rows in islice(row_batches(self.n_rows_, size, rng), self.n_steps_):
            yield [torch.from_numpy(array[rows]) for array in arrays]

    def _predict(self, scaled: Floats) -> Floats:
        with torch.random.fork_rng(devices=[]):
            module = self.build(self.n_features_in_ // self.window, self.n_outputs_)
        module.load_state_dict({name: torch.tensor(array) for name, array in self.weights_.items()})
        # In single precision, a row's answer would vary with the rows that come with it.
        module.double().eval()
        with torch.no_grad():
            return module(torch.tensor(scaled).reshape(len(scaled), self.window, -1)).numpy()


class ModuleRegressor(_ModuleNetwork, NetworkRegressor):
    """A regressor round the `NetworkModule` that a subclass names in `module_type`.

    Parameters
    ----------
    hidden, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        See `minerisk.models.networks.estimator.BaseNetwork`.
    window : int, default=1
        The time steps in a row. `X` is rows × (window · columns), oldest step first.

    Examples
    --------
    >>> class GRU(NetworkModule):
    ...     def __init__(self, columns, hidden, outputs):
    ...         super().__init__()
    ...         self.gru = torch.nn.GRU(columns, hidden, batch_first=True)
    ...         self.readout = torch.nn.Linear(hidden, outputs)
    ...
    ...     def forward(self, X):
    ...         states, _ = self.gru(X)
    ...         return self.readout(states[:, -1])
    >>> class GRURegressor(ModuleRegressor):
    ...     module_type = GRU
    >>> X = np.random.default_rng(0).normal(size=(100, 3))  # three readings of one sensor
    >>> y = X[:, 2] - X[:, 0]
    >>> GRURegressor(window=3, random_state=0).fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.8
    True
    """


class ModuleClassifier(_ModuleNetwork, NetworkClassifier):
    """A classifier round the `NetworkModule` that a subclass names in `module_type`.

    Parameters
    ----------
    hidden, window, weight_decay, learning_rate, steps, batch_size, random_state, accelerator
        See `ModuleRegressor`, whose example holds here too.
    class_weight : "balanced" or dict, optional
        How much each class counts in the loss.
    """

    def __init__(
        self,
        hidden: int = 16,
        *,
        window: int = 1,
        weight_decay: float = 1.0,
        learning_rate: float = 0.03,
        steps: int | None = None,
        batch_size: int = 256,
        class_weight: ClassWeight = None,
        random_state: Seed = None,
        accelerator: str = "cpu",
    ):
        super().__init__(
            hidden,
            window=window,
            weight_decay=weight_decay,
            learning_rate=learning_rate,
            steps=steps,
            batch_size=batch_size,
            random_state=random_state,
            accelerator=accelerator,
        )
        self.class_weight = class_weight
