"""What a network is built from. `inference.networks` gives the arrays' shapes."""

import numpy as np

from minerisk.arrays import Array, Floats, Ops
from minerisk.inference.networks import NUMPY, Weights, read_out

__all__ = ["NUMPY", "Array", "Ops", "Weights", "random_weights", "read_out", "start_readout"]


def random_weights(rng: np.random.RandomState, *shape: int) -> Floats:
    """Uniform within ±1/√inputs, as `torch.nn.Linear` starts. The last axis counts the inputs."""
    return rng.uniform(-1, 1, shape) / np.sqrt(shape[-1])


def start_readout(rng: np.random.RandomState, outputs: int, hidden: int) -> Weights:
    return {"readout": random_weights(rng, outputs, hidden), "intercept": np.zeros((outputs, 1))}
