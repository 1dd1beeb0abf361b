"""Swarms as samplers for any single-objective Optuna study."""

import inspect
import logging
import random
import secrets
import threading
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from minerisk.errors import InputError
from minerisk.estimators import require_count
from minerisk.search.adapter import whole_study
from minerisk.search.ga import GeneticAlgorithm
from minerisk.search.issa import ImprovedSparrowSearch
from minerisk.search.ledger import Ledger
from minerisk.search.pso import ParticleSwarm
from minerisk.search.space import decode
from minerisk.search.ssa import SparrowSearch
from minerisk.search.swarm import Swarm

log = logging.getLogger(__name__)

_SUPPLIED = ("size", "rng", "population_size", "popsize", "generations", "seed")


class SwarmSampler(BaseSampler):
    """Serves a swarm's moves as trials. A subclass says which swarm.

    A trial's draws depend on the seed and its number, not on the thread or process that asks, so
    parallel workers need no reseeding. Failed and pruned trials count as worst.
    """

    swarm_type: type[Swarm]

    def __init__(
        self,
        population_size: int = 20,
        generations: int = 100,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        check_budget(population_size, generations)
        if generations < 2:
            log.warning(
                "With fewer than two generations, %s is random search: only its first, random "
                "population is scored. Raise `generations`.",
                self,
            )
        self.population_size = population_size
        self.generations = generations
        self.seed = secrets.randbits(64) if seed is None else seed
        self.settings = settings
        self._forget()
        if settings:
            check_keywords(self.swarm_type, settings)
            self.swarm(np.random.default_rng(0))  # A swarm checks its settings' values.

    def swarm(self, rng: np.random.Generator) -> Swarm:
        """A new swarm of `population_size` members."""
        return self.swarm_type(self.population_size, rng, self.generations, **self.settings)

    def stage_size(self, study: Study) -> int:
        """How many trials can be asked for now, before any of them needs another's score."""
        asked = len(study.get_trials(deepcopy=False))
        with self._lock:
            return self._ledger(study, asked).end - asked

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            return self._ledger(study, trial.number).space

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        number = trial.number
        with self._lock:
            values = self._ledger(study, number).values(number, search_space)
        if len(values) < len(search_space):
            for name in search_space.keys() - values.keys():
                draw = random.Random(f"{self.seed}/{number}/{name}").uniform(-1, 1)
                values[name] = decode(draw, search_space[name])
        return values

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self.sample_relative(study, trial, {param_name: param_distribution})[param_name]

    def __getstate__(self) -> dict[str, Any]:
        return {key: kept for key, kept in vars(self).items() if key not in ("_lock", "_ledgers")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._ledgers: WeakKeyDictionary[Study, Ledger] = WeakKeyDictionary()

    def _ledger(self, study: Study, number: int) -> Ledger:
        study = whole_study(study)
        ledger = self._ledgers.get(study)
        if ledger is None:
            if len(study.directions) > 1:
                raise ValueError(f"{self} optimises one objective only.")
            swarm = self.swarm(np.random.default_rng(self.seed))
            ledger = Ledger(swarm, maximise=study.direction == StudyDirection.MAXIMIZE)
        if number >= ledger.end:
            # Taken out meanwhile, so that Ctrl-C leads to a replay and not to half an update.
            self._ledgers.pop(study, None)
            ledger.advance(study.get_trials(deepcopy=False), number)
            self._ledgers[study] = ledger
        return ledger


class SSASampler(SwarmSampler):
    """Sparrow search."""

    swarm_type = SparrowSearch


class ISSASampler(SwarmSampler):
    """Improved sparrow search."""

    swarm_type = ImprovedSparrowSearch


class GASampler(SwarmSampler):
    """A real-coded genetic algorithm."""

    swarm_type = GeneticAlgorithm


class PSOSampler(SwarmSampler):
    """Constriction PSO."""

    swarm_type = ParticleSwarm


def check_budget(population: int, generations: int) -> None:
    require_count("population", population, least=2)
    require_count("generations", generations)


def check_keywords(factory: Callable[..., object], keywords: Iterable[str]) -> None:
    """Answer a misspelt setting with the valid ones."""
    accepted = inspect.signature(factory).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        return
    for key in keywords:
        if key not in accepted:
            valid = ", ".join(name for name in accepted if name not in _SUPPLIED) or "none"
            raise InputError(f"The sampler has no setting `{key}`. Its settings: {valid}.")
