"""The networks' forward functions, and a trained network as plain arrays.

Each runs on torch tensors in training and on NumPy arrays in prediction. Every array has a
leading axis of nets, and rows come last: inputs are nets × time steps × columns × rows, and
outputs nets × outputs × rows. With rows last, each gate's values lie together in memory.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Array, Floats, Ops
from minerisk.inference.recurrence import last_state, matrix_gradient

Weights = dict[str, Floats]
Forward = Callable[[Ops, Mapping[str, Array], Array], Array]

BLOCK_ROWS = 1024
"""Rows predicted at a time, which bounds the memory."""

NUMPY = SimpleNamespace(
    baddbmm=lambda offset, a, b: offset + a @ b,
    bmm=np.matmul,
    concat=np.concatenate,
    exp=np.exp,
    ones_like=np.ones_like,
    tanh=np.tanh,
    with_gradient=lambda layer, gradient, weights, X: layer(np, weights, X),
)


def read_out(ops: Ops, weights: Mapping[str, Array], hidden: Array) -> Array:
    return ops.baddbmm(weights["intercept"], weights["readout"], hidden)


def bp(ops: Ops, weights: Mapping[str, Array], X: Array) -> Array:
    hidden = ops.tanh(ops.baddbmm(weights["bias"], weights["input"], X[:, 0]))
    return read_out(ops, weights, hidden)


def gaussians(ops: Ops, weights: Mapping[str, Array], X: Array) -> Array:
    """exp(−γ·|x − centre|²) for each unit. Its `sharpness` is ln γ, which keeps γ positive."""
    x, centres = X[:, 0], weights["centres"]
    gamma = ops.exp(weights["sharpness"])
    # With the square expanded, one product does the work, and no rows × units × columns arise.
    factors = gamma * ops.concat(
        [2 * centres, -(centres * centres).sum(2)[:, :, None], -ops.ones_like(gamma)], axis=2
    )
    lengths = (x * x).sum(1)[:, None]
    return ops.exp(ops.bmm(factors, ops.concat([x, ops.ones_like(lengths), lengths], axis=1)))


def rbf(ops: Ops, weights: Mapping[str, Array], X: Array) -> Array:
    return read_out(ops, weights, gaussians(ops, weights, X))


def lstm(ops: Ops, weights: Mapping[str, Array], X: Array) -> Array:
    parts = [weights[name] for name in ("input", "bias", "recurrent") if name in weights]
    state = ops.with_gradient(last_state, matrix_gradient, ops.concat(parts, axis=3), X)
    outputs = read_out(ops, weights, state)
    if "shortcut" not in weights:
        return outputs
    nets, width, rows = outputs.shape
    shortcut = weights["shortcut"].reshape(nets, width, -1)
    return ops.baddbmm(outputs, shortcut, X.reshape(nets, -1, rows))


Architecture = Literal["bp", "rbf", "lstm"]
_FORWARDS: dict[Architecture, Forward] = {"bp": bp, "rbf": rbf, "lstm": lstm}


@dataclass(frozen=True)
class TrainedNetwork:
    """Its inputs are (x − `mean`) · `gain`, and its outputs are `centre` + `scale` · the net's."""

    architecture: Architecture
    weights: Weights
    window: int
    mean: Floats
    gain: Floats
    centre: float = 0.0
    scale: float = 1.0

    def __call__(self, X: Floats) -> Floats:
        forward, scaled = _FORWARDS[self.architecture], (X - self.mean) * self.gain
        outputs = [run(forward, self.weights, self.window, scaled[rows]) for rows in row_blocks(X)]
        return np.concatenate(outputs) * self.scale + self.centre


def run(forward: Forward, weights: Weights, window: int, scaled: Floats) -> Floats:
    """One net's outputs, rows × outputs."""
    inputs = scaled.T.reshape(1, window, -1, len(scaled))
    return np.ascontiguousarray(forward(NUMPY, stack_of_one(weights), inputs)[0].T)


def stack_of_one(weights: Weights) -> Weights:
    return {name: array[None] for name, array in weights.items()}


def row_blocks(table: NDArray) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, len(table), BLOCK_ROWS))
