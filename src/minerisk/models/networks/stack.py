"""Which nets train together, and how their weights and rows are padded to one shape.

Padding is zeros that never learn and rows that weigh nothing, and each net draws its own random
numbers. So a net's result does not depend on the others, beyond rounding.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Floats, Ints
from minerisk.inference.networks import Forward, Weights

Singles = NDArray[np.float32]

BASE_STEPS = 150
MOST_STEPS = 3000

STACK_CELLS = 400_000
"""Beyond this many activations, a stack outgrows the processor's cache and slows down."""


@dataclass(frozen=True)
class Examples:
    """Scaled training rows. Classes are one-hot, and the row weights average 1."""

    X: Singles
    targets: Singles
    row_weights: Singles


@dataclass(frozen=True)
class Plan:
    """What all the nets of a stack have in common."""

    forward: Forward
    classifies: bool
    window: int
    steps: int
    accelerator: str


@dataclass(frozen=True, eq=False)
class Net:
    """One net before training."""

    plan: Plan
    examples: Examples
    weights: Weights
    anchors: Weights
    """The weights that decay, each with the values that it is pulled toward."""
    weight_decay: float
    learning_rate: float
    batch_size: int
    rng: np.random.RandomState

    @property
    def rows(self) -> int:
        return len(self.examples.X)

    @property
    def columns(self) -> int:
        return self.examples.X.shape[1] // self.plan.window

    @property
    def batch_rows(self) -> int:
        return min(self.rows, self.batch_size)

    @property
    def cells(self) -> int:
        """Roughly the size of one layer's activations in one step."""
        hidden = self.weights["readout"].shape[1]
        return self.batch_rows * self.plan.window * (hidden + self.columns)


@dataclass(frozen=True)
class TrainedNet:
    weights: Weights
    loss_curve: Floats


def steps_for(rows: int) -> int:
    """Optimiser steps for a table: they grow with the square root of its rows."""
    # Whole multiples let folds of nearly the same size share a stack.
    return min(BASE_STEPS * ceil(sqrt(rows / 1000)), MOST_STEPS)


def into_stacks(nets: Sequence[Net]) -> Iterator[list[Net]]:
    """As few stacks as stay fast, with nets of like size together to keep the padding small."""
    alike = defaultdict(list)
    for net in sorted(nets, key=lambda net: net.cells):
        alike[net.plan, tuple(net.weights)].append(net)
    for group in alike.values():
        stack: list[Net] = []
        for net in group:
            if stack and (len(stack) + 1) * net.cells > STACK_CELLS:
                yield stack
                stack = []
            stack.append(net)
        yield stack


def corner(shape: Sequence[int]) -> tuple[slice, ...]:
    """Where an array of this shape lies in a padded one."""
    return tuple(slice(size) for size in shape)


def padded(arrays: Sequence[NDArray]) -> Singles:
    """The arrays along a new first axis, each filled out with zeros to the largest shape."""
    shape = map(max, zip(*(array.shape for array in arrays), strict=True))
    stack = np.zeros((len(arrays), *shape), dtype=np.float32)
    for slot, array in zip(stack, arrays, strict=True):
        slot[corner(array.shape)] = array
    return stack


def batches(nets: Sequence[Net]) -> Iterator[tuple[Singles, Singles, Singles]]:
    """Inputs, targets and each row's share of the loss, for one step after another."""
    draws = zip(*(_draws(net) for net in nets), strict=True)
    stacked = (
        (padded(X), padded(targets), padded(shares))
        for X, targets, shares in (zip(*draw, strict=True) for draw in draws)
    )
    if all(net.batch_rows == net.rows for net in nets):
        return repeat(next(stacked))
    return stacked


def _draws(net: Net) -> Iterator[tuple[Singles, Singles, Singles]]:
    examples, size = net.examples, net.batch_rows
    for rows in row_batches(net.rows, size, net.rng):
        yield (
            examples.X[rows].T.reshape(net.plan.window, net.columns, size),
            examples.targets[rows].T,
            examples.row_weights[None, rows] / np.float32(size),
        )


def row_batches(rows: int, size: int, rng: np.random.RandomState) -> Iterator[Ints]:
    """Mini-batches of row numbers for ever, shuffled anew in each epoch."""
    while True:
        yield from rng.permutation(rows)[: rows - rows % size].reshape(-1, size)
