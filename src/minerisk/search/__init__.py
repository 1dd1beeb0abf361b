"""Swarm optimisers as Optuna samplers, and the tuner that drives any sampler in batches."""

from minerisk.search.samplers import GASampler, ISSASampler, PSOSampler, SSASampler, SwarmSampler
from minerisk.search.swarm import Swarm

__all__ = ["GASampler", "ISSASampler", "PSOSampler", "SSASampler", "Swarm", "SwarmSampler"]
