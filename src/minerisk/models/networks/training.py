"""A stack of nets as one LightningModule."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import cos, pi, sqrt
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from minerisk.models.networks.quiet import fit_quietly
from minerisk.models.networks.stack import Net, TrainedNet, batches, corner, into_stacks, padded
from minerisk.models.networks.tensors import TORCH

STEPS_PER_ROUND = 25
"""Optimiser steps in one Lightning step, whose own cost exceeds that of a small net's step."""

BETAS = (0.9, 0.99)
EPSILON = 1e-4
"""Larger than usual, or Adam would turn the rounding error at a fitted start into a full step."""


def train(nets: Sequence[Net]) -> list[TrainedNet]:
    trained: dict[Net, TrainedNet] = {}
    for stack in into_stacks(nets):
        module = Stack(stack)
        fit_quietly(module, module.rounds(), module.plan.accelerator)
        trained.update(zip(stack, module.unstack(), strict=True))
    return [trained[net] for net in nets]


def annealing(step: int, steps: int) -> float:
    """The share of the learning rate in force: half a cosine, from 1 down toward 0."""
    return (1 + cos(pi * step / steps)) / 2


class StackAdam(torch.optim.Optimizer):
    """Annealed Adam on one flat vector, with a learning rate and an L2 pull for each element."""

    def __init__(self, flat: Tensor, rates: Tensor, decays: Tensor, anchors: Tensor, steps: int):
        super().__init__([flat], {})
        self.flat, self.rates, self.decays, self.pulls = flat, rates, decays, -decays * anchors
        self.mean, self.square, self.scratch = (torch.zeros_like(flat) for _ in range(3))
        self.steps, self.taken = steps, 0

    def step(self, closure: Any = None) -> Any:
        """Takes a step and clears the gradient."""
        flat, grad = self.flat.data, self.flat.grad
        assert grad is not None
        rate = annealing(self.taken, self.steps)
        self.taken += 1
        mean_bias, square_bias = (1 - beta**self.taken for beta in BETAS)
        grad.addcmul_(self.decays, flat).add_(self.pulls)
        self.mean.lerp_(grad, 1 - BETAS[0])
        self.square.lerp_(grad.square_(), 1 - BETAS[1])
        # On a CPU, rsqrt can be twenty times as fast as sqrt.
        torch.add(self.square, EPSILON**2 * square_bias, out=self.scratch).rsqrt_().mul_(self.mean)
        flat.addcmul_(self.scratch, self.rates, value=-rate * sqrt(square_bias) / mean_bias)
        grad.zero_()


class Stack(LightningModule):
    """All weights lie in one vector, so that an optimiser step is a handful of operations."""

    def __init__(self, nets: Sequence[Net]):
        super().__init__()
        self.automatic_optimization = False
        self.nets, self.plan = nets, nets[0].plan
        layers = {name: padded([net.weights[name] for net in nets]) for name in nets[0].weights}
        self.shapes = {name: layer.shape for name, layer in layers.items()}
        self.flat = torch.nn.Parameter(self._vector([net.weights for net in nets]))
        self.losses: list[Tensor] = []

    def rounds(self) -> Iterator[list[Any]]:
        steps = islice(batches(self.nets), self.plan.steps)
        while this_round := list(islice(steps, STEPS_PER_ROUND)):
            yield this_round

    def configure_optimizers(self) -> StackAdam:
        rates = self._vector([_filled(net.weights, net.learning_rate) for net in self.nets])
        # The loss is a mean, so dividing by the rows lets more data outweigh the same prior.
        decays = self._vector([_filled(n.anchors, n.weight_decay / n.rows) for n in self.nets])
        anchors = self._vector([net.anchors for net in self.nets])
        self.adam = StackAdam(self.flat, rates, decays, anchors, self.plan.steps)
        return self.adam

    def on_train_start(self) -> None:
        # Views of the vector and of its gradient: autograd then writes straight into the latter.
        self.flat.grad = torch.zeros_like(self.flat)
        self.layers = self._layers(self.flat.data)
        for name, grad in self._layers(self.flat.grad).items():
            self.layers[name].requires_grad_().grad = grad
        known = padded([np.ones_like(net.weights["intercept"]) for net in self.nets])
        self.unknown_classes = torch.as_tensor((known - 1) * 1e4, device=self.device)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, index: int) -> Any:
        return ([torch.as_tensor(array, device=device) for array in step] for step in batch)

    def training_step(self, this_round: Iterator[list[Tensor]]) -> None:
        for X, targets, shares in this_round:
            outputs = self.plan.forward(TORCH, self.layers, X)
            if self.plan.classifies:
                terms = (outputs + self.unknown_classes).log_softmax(1)
                shares = targets * -shares
            else:
                terms = torch.nn.functional.mse_loss(outputs, targets, reduction="none")
            terms.backward(shares)
            self.adam.step()
            self.losses.append((terms.detach() * shares).sum((1, 2)))

    def unstack(self) -> list[TrainedNet]:
        layers = {name: a.numpy() for name, a in self._layers(self.flat.data.cpu()).items()}
        curves = torch.stack(self.losses, 1).cpu().numpy()
        return [
            TrainedNet(
                {k: layers[k][i][corner(a.shape)].astype(float) for k, a in net.weights.items()},
                curves[i].astype(float),
            )
            for i, net in enumerate(self.nets)
        ]

    def _layers(self, flat: Any) -> dict[str, Any]:
        layers, start = {}, 0
        for name, shape in self.shapes.items():
            size = int(np.prod(shape))
            layers[name] = flat[start : start + size].reshape(shape)
            start += size
        return layers

    def _vector(self, values: Sequence[dict[str, Any]]) -> Tensor:
        """Each net's arrays in the layout of the weights, with zeros elsewhere."""
        flat = np.zeros(sum(int(np.prod(shape)) for shape in self.shapes.values()), np.float32)
        layers = self._layers(flat)
        for i, arrays in enumerate(values):
            for name, array in arrays.items():
                layers[name][i][corner(array.shape)] = array
        return torch.as_tensor(flat, device=self.device)


def _filled(arrays: dict[str, Any], value: float) -> dict[str, Any]:
    return {name: np.full(array.shape, value) for name, array in arrays.items()}
