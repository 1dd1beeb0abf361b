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
    """Runs a `Swarm` as an Optuna sampler. A subclass names the swarm in `swarm_type`.

    A trial's draws depend on the seed and its number, not on the thread or process that asks, so
    parallel workers need no reseeding. Failed and pruned trials count as worst.

    Parameters
    ----------
    population_size, generations : int, optional
        The sampler plans for their product in trials, and goes on if the study runs longer.
        Left out, they are 20 and 100 in your own study, and the model's budget in minerisk.
    seed : int, optional
        Left out, it is random in your own study, and follows the run's seed in minerisk.
    **settings
        Passed to the swarm.

    Examples
    --------
    >>> import numpy as np, optuna
    >>> class Followers(Swarm):
    ...     def generation(self):
    ...         noise = self.rng.normal(0, 1 - self.progress, self.points.shape)
    ...         yield np.arange(self.size), self.points[self.losses.argmin()] + noise
    >>> class FollowerSampler(SwarmSampler):
    ...     swarm_type = Followers
    >>> study = optuna.create_study(sampler=FollowerSampler(10, 10, seed=0))
    >>> study.optimize(lambda trial: abs(trial.suggest_float("x", -5, 5) - 3), n_trials=100)
    >>> round(study.best_params["x"])
    3
    """

    swarm_type: type[Swarm]

    def __init__(
        self,
        population_size: int | None = None,
        generations: int | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        given = {"population_size": population_size, "generations": generations, "seed": seed}
        self.given = {key: value for key, value in given.items() if value is not None}
        self.population_size = 20 if population_size is None else population_size
        self.generations = 100 if generations is None else generations
        check_budget(self.population_size, self.generations)
        if self.generations < 2:
            log.warning(
                "With fewer than two generations, %s is random search: only its first, random "
                "population is scored. Raise `generations`.",
                self,
            )
        self.seed = secrets.randbits(64) if seed is None else seed
        self.settings = settings
        self._forget()
        if settings:
            check_keywords(self.swarm_type, settings)
            self.swarm(np.random.default_rng(0))  # A swarm checks its settings' values.

    def swarm(self, rng: np.random.Generator) -> Swarm:
        """A new swarm of `population_size` agents."""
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
    """The sparrow search algorithm (SSA).

    Parameters
    ----------
    population_size, generations, seed
        See `SwarmSampler`.
    producers : float, default=0.7
        The share of the flock that leads the search. The rest follow.
    scouts : float, default=0.2
        The share that moves a second time in each generation.
    safety : float, default=0.6
        The safety threshold: the chance, in each generation, that the producers search nearby
        and do not jump at random.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=SSASampler(population_size=10, generations=10, seed=0))
    >>> study.optimize(lambda trial: abs(trial.suggest_float("x", -5, 5) - 3), n_trials=100)
    >>> round(study.best_params["x"])
    3
    """

    swarm_type = SparrowSearch


class ISSASampler(SwarmSampler):
    """Improved sparrow search (ISSA), which adds a t-distributed mutation of the best sparrow.

    Parameters
    ----------
    population_size, generations, seed
        See `SwarmSampler`.
    producers, scouts, safety
        See `SSASampler`.
    scout_leap : bool, default=True
        The best scout leaps by the gap between the best and the worst. False is SSA's move.
    mutation : bool, default=True
        Whether the best sparrow is mutated.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=ISSASampler(population_size=10, generations=10, seed=0))
    >>> study.optimize(lambda trial: abs(trial.suggest_float("x", -5, 5) - 3), n_trials=100)
    >>> round(study.best_params["x"])
    3
    """

    swarm_type = ImprovedSparrowSearch


class GASampler(SwarmSampler):
    """A real-coded genetic algorithm (GA).

    Parameters
    ----------
    population_size, generations, seed
        See `SwarmSampler`.
    crossover_rate : float, default=0.9
        The chance that a child has two parents.
    crossover_eta : float, default=15
        The distribution index of simulated binary crossover. Larger keeps children nearer their
        parents.
    mutation_eta : float, default=20
        The same for polynomial mutation.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=GASampler(population_size=10, generations=10, seed=0))
    >>> study.optimize(lambda trial: abs(trial.suggest_float("x", -5, 5) - 3), n_trials=100)
    >>> round(study.best_params["x"])
    3
    """

    swarm_type = GeneticAlgorithm


class PSOSampler(SwarmSampler):
    """Particle swarm optimisation (PSO), with a constriction factor.

    The defaults damp more than the textbook 2.05 and 2.05, which settle slowly on small budgets.

    Parameters
    ----------
    population_size, generations, seed
        See `SwarmSampler`.
    cognitive : float, default=2.5
        The pull toward a particle's own best point.
    social : float, default=1.7
        The pull toward the swarm's best. The two must add up to more than 4.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=PSOSampler(population_size=10, generations=10, seed=0))
    >>> study.optimize(lambda trial: abs(trial.suggest_float("x", -5, 5) - 3), n_trials=100)
    >>> round(study.best_params["x"])
    3
    """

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
