"""Runs any Optuna sampler for a fixed number of evaluations, scoring candidates in batches."""

import inspect
import itertools
import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from filelock import FileLock
from optuna.distributions import BaseDistribution
from optuna.exceptions import StorageInternalError
from optuna.samplers import BaseSampler
from optuna.trial import TrialState

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.search import adapter
from minerisk.search.samplers import check_budget, check_keywords
from minerisk.search.space import parse_space

__all__ = ["Search", "make_sampler", "parse_space", "save_study", "tune"]


@dataclass(frozen=True)
class Search:
    """`params` and `losses` hold every candidate in evaluation order. A NaN loss reads as inf."""

    best_params: dict[str, Any]
    best_loss: float
    params: list[dict[str, Any]]
    losses: Floats


def make_sampler(
    factory: Callable[..., BaseSampler], *, population: int, generations: int, seed: int
) -> BaseSampler:
    """Call `factory` with those parts of the budget and the seed that it has keywords for."""
    check_budget(population, generations)
    accepted = inspect.signature(getattr(factory, "func", factory)).parameters
    offered = {
        "population_size": population,
        "popsize": max(population, 4),  # With fewer, CMA-ES has one parent and divides by zero.
        "generations": generations,
        "seed": seed,
    }
    check_keywords(getattr(factory, "func", factory), getattr(factory, "keywords", {}))
    # A run makes a sampler for every split, so its caller gives the notice on a small budget.
    with _quiet(logging.getLogger("minerisk.search")):
        return factory(**{key: value for key, value in offered.items() if key in accepted})


def tune(
    score: Callable[[Sequence[dict[str, Any]]], Floats],
    space: Mapping[str, BaseDistribution],
    sampler: BaseSampler,
    *,
    population: int,
    generations: int,
) -> Search:
    """Minimise `score` in exactly `population` × `generations` evaluations.

    A sampler with a `stage_size(study)` method sizes each batch. Others get `population` at a time.
    """
    check_budget(population, generations)
    stage_size = getattr(sampler, "stage_size", lambda study: population)
    budget, distributions = population * generations, dict(space)
    params: list[dict[str, Any]] = []
    losses: list[float] = []
    with _quiet(logging.getLogger("optuna")):
        study = optuna.create_study(sampler=sampler)
        while len(params) < budget:
            count = min(stage_size(study), budget - len(params))
            trials, batch = zip(
                *[adapter.ask(study, distributions) for _ in range(count)], strict=True
            )
            for trial, loss in zip(trials, np.asarray(score(batch), float).tolist(), strict=True):
                # Told as NaN, the trial would fail, and Optuna's samplers would not learn from it.
                losses.append(math.inf if math.isnan(loss) else loss)
                adapter.tell(study, trial, losses[-1])
            params += batch
    best = int(np.argmin(losses))
    return Search(params[best], losses[best], params, np.array(losses))


def save_study(
    search: Search, space: Mapping[str, BaseDistribution], storage_url: str, name: str
) -> None:
    """Copy a finished search into Optuna's storage. A taken name becomes `name (2)`, and so on."""
    from sqlalchemy.exc import SQLAlchemyError  # Slow to import.

    trials = [
        optuna.create_trial(params=params, distributions=dict(space), value=loss)
        if loss < math.inf
        else optuna.create_trial(params=params, distributions=dict(space), state=TrialState.FAIL)
        for params, loss in zip(search.params, search.losses.tolist(), strict=True)
    ]
    try:
        with _quiet(logging.getLogger("optuna")), _opened(storage_url) as storage:
            taken = optuna.get_all_study_names(storage)
            numbered = (f"{name} ({number})" for number in itertools.count(2))
            free = next(each for each in itertools.chain([name], numbered) if each not in taken)
            optuna.create_study(storage=storage, study_name=free).add_trials(trials)
    except (SQLAlchemyError, StorageInternalError, ImportError, OSError) as error:
        # The URL is not echoed, since it may hold a password.
        raise InputError(
            f"Cannot write the Optuna study: {getattr(error, 'orig', error)}. The storage must be "
            "a URL of a database that you can write to, such as sqlite:///optuna.db."
        ) from None


@contextmanager
def _opened(storage_url: str) -> Iterator["optuna.storages.RDBStorage"]:
    from sqlalchemy import make_url

    url = make_url(storage_url)
    with ExitStack() as stack:
        if url.get_backend_name() == "sqlite":
            if not url.database or url.database == ":memory:":
                raise InputError("The Optuna storage names no file. Write sqlite:///optuna.db.")
            # Processes that race to create the tables of a new file crash one another.
            stack.enter_context(FileLock(f"{url.database}.lock"))
        storage = optuna.storages.RDBStorage(storage_url)
        # Windows cannot move or delete a database that is still open.
        stack.callback(storage.engine.dispose)
        yield storage


@contextmanager
def _quiet(logger: logging.Logger) -> Iterator[None]:
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
