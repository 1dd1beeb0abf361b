"""A search stage trained as one stack, against one quiet `Trainer.fit` for each `torch.nn` net.

Both sides take the same number of Adam steps on the same synthetic folds. The peer's time for
the 100 nets is scaled up from a sample of them, one of each width.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from scipy.cluster.vq import kmeans
from sklearn.model_selection import KFold
from torch import Tensor, nn

from benchmarks.harness import Timing, show, side_by_side
from minerisk.models import BPRegressor, LSTMRegressor, RBFRegressor
from minerisk.models.batch import Fold
from minerisk.models.networks.estimator import Network
from minerisk.models.networks.quiet import fit_quietly
from minerisk.models.networks.scorer import StackScorer
from minerisk.models.networks.stack import steps_for

COLUMNS = 6
WIDTHS = (8, 16)
CANDIDATES = [
    {"weight_decay": decay, "hidden": hidden}
    for decay in np.geomspace(0.01, 10, 10)
    for hidden in WIDTHS
]

Builder = Callable[[Tensor, int], nn.Module]


def plain_bp(X: Tensor, hidden: int) -> nn.Module:
    return nn.Sequential(nn.Linear(X.shape[1], hidden), nn.Tanh(), nn.Linear(hidden, 1))


class PlainRBF(nn.Module):
    def __init__(self, X: Tensor, hidden: int):
        super().__init__()
        self.centres = nn.Parameter(torch.tensor(kmeans(X.numpy(), X[:hidden].numpy())[0]))
        self.sharpness = nn.Parameter(torch.full((len(self.centres),), -2.5))
        self.readout = nn.Linear(len(self.centres), 1)

    def forward(self, X: Tensor) -> Tensor:
        distances = (X[:, None] - self.centres).square().sum(2)
        return self.readout((-self.sharpness.exp() * distances).exp())


class PlainLSTM(nn.Module):
    def __init__(self, X: Tensor, hidden: int):
        super().__init__()
        self.lstm = nn.LSTM(COLUMNS, hidden, batch_first=True)
        self.readout = nn.Linear(hidden, 1)

    def forward(self, X: Tensor) -> Tensor:
        return self.readout(self.lstm(X.reshape(len(X), -1, COLUMNS))[0][:, -1])


class OneNet(LightningModule):
    def __init__(self, net: nn.Module, weight_decay: float):
        super().__init__()
        self.net, self.weight_decay = net, weight_decay

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return nn.functional.mse_loss(self.net(batch[0]), batch[1])

    def configure_optimizers(self) -> torch.optim.Adam:
        return torch.optim.Adam(self.parameters(), 0.03, weight_decay=self.weight_decay)


def one_fit_each(build: Builder, fold: Fold, candidates: Sequence[Mapping[str, Any]]) -> None:
    X, y, X_test = (
        torch.tensor(array, dtype=torch.float32)
        for array in (fold.X_train, fold.y_train[:, None], fold.X_test)
    )
    for params in candidates:
        module = OneNet(build(X, params["hidden"]), params["weight_decay"] / len(X))
        # Ready batches in one epoch: a DataLoader and an epoch a step would slow the peer.
        fit_quietly(module, ((X, y) for _ in range(steps_for(len(X)))), "cpu")
        module.net(X_test)


def synthetic_folds(rows: int, window: int) -> list[Fold]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, window * COLUMNS))
    y = np.sin(X[:, 0]) + X[:, -1] * X[:, -2] + rng.normal(0, 0.1, rows)
    return [Fold(X[train], y[train], X[test]) for train, test in KFold(5).split(X)]


def stacked(network: Network, folds: Sequence[Fold]) -> None:
    StackScorer(network, folds, 0)(CANDIDATES)


def timings() -> Iterator[Timing]:
    cases: list[tuple[str, Network, Builder]] = [
        ("BP", BPRegressor(random_state=0), plain_bp),
        ("RBF", RBFRegressor(random_state=0), PlainRBF),
        ("LSTM", LSTMRegressor(random_state=0), PlainLSTM),
        ("LSTM, window 6", LSTMRegressor(window=6, random_state=0), PlainLSTM),
    ]
    sample = CANDIDATES[: len(WIDTHS)]
    for rows in 15, 150:
        for name, network, build in cases:
            folds = synthetic_folds(rows, network.window)
            timing = side_by_side(
                f"{name}: 20 candidates × 5 folds, {rows} rows",
                partial(stacked, network, folds),
                "one Trainer.fit a net",
                partial(one_fit_each, build, folds[0], sample),
                repeats=2 if rows < 100 else 1,
            )
            nets = len(CANDIDATES) * len(folds)
            yield replace(timing, peer_seconds=timing.peer_seconds * nets / len(sample))


if __name__ == "__main__":
    show(timings())
