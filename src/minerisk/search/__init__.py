"""Swarm optimisers as Optuna samplers, and the tuner that drives any sampler in batches."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from minerisk.search.swarm import Swarm

if TYPE_CHECKING:
    from minerisk.search.samplers import (
        GASampler,
        ISSASampler,
        PSOSampler,
        SSASampler,
        SwarmSampler,
    )

__all__ = ["GASampler", "ISSASampler", "PSOSampler", "SSASampler", "Swarm", "SwarmSampler"]


def __getattr__(name: str) -> Any:
    # Optuna loads on first use, so that predicting never pays for it.
    if name in __all__:
        return getattr(import_module("minerisk.search.samplers"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
