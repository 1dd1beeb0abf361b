"""Runs any Optuna sampler for a fixed number of evaluations, scoring candidates in batches."""

import inspect
import itertools
import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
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
from minerisk.search.samplers import SwarmSampler, check_budget, check_keywords
from minerisk.search.space import parse_space

__all__ = ["Search", "make_sampler", "own_budget", "parse_space", "save_study", "tune"]

SamplerSpec = BaseSampler | Callable[..., BaseSampler]
"""A sampler, its class, or a `functools.partial` of its class."""


@dataclass(frozen=True)
class Search:
    """`params` and `losses` hold every candidate in evaluation order. A NaN loss reads as inf."""

    best_params: dict[str, Any]
    best_loss: float
    params: list[dict[str, Any]]
    losses: Floats


def make_sampler(spec: SamplerSpec, *, population: int, generations: int, seed: int) -> BaseSampler:
    """A fresh, seeded sampler for one search.

    Parameters
    ----------
    spec : sampler, class or partial
        An instance is copied, and never used itself.
    population, generations, seed : int
        Given to the sampler if it takes them, unless `spec` already sets them.

    Examples
    --------
    >>> from minerisk.search import PSOSampler
    >>> sampler = make_sampler(PSOSampler(generations=8), population=5, generations=4, seed=1)
    >>> sampler.population_size, sampler.generations, sampler.seed
    (5, 8, 1)
    """
    check_budget(population, generations)
    offered = {"population_size": population, "generations": generations, "seed": seed}
    if isinstance(spec, BaseSampler):
        sampler = adapter.seeded_copy(spec, seed)
        if isinstance(sampler, SwarmSampler):
            vars(sampler).update(offered | sampler.given)
        return sampler
    offered["popsize"] = max(population, 4)  # With fewer, CMA-ES has one parent and divides by 0.
    factory, given = getattr(spec, "func", spec), _given(spec)
    check_keywords(factory, given)
    accepted = inspect.signature(factory).parameters
    taken = {key: value for key, value in offered.items() if key in accepted}
    # A run makes a sampler for every split, so its caller gives the notice on a small budget.
    with _quiet(logging.getLogger("minerisk.search")):
        return spec(**(taken | given))


def own_budget(spec: SamplerSpec) -> tuple[int | None, int | None]:
    """The population and the generations that were set on a sampler; None where they were not."""
    given = _given(spec)
    return given.get("population_size"), given.get("generations")


def _given(spec: SamplerSpec) -> dict[str, Any]:
    if isinstance(spec, SwarmSampler):
        return spec.given
    keywords = getattr(spec, "keywords", {})
    return {key: value for key, value in keywords.items() if value is not None}


def tune(
    score: Callable[[Sequence[dict[str, Any]]], Floats],
    space: Mapping[str, BaseDistribution],
    sampler: BaseSampler,
    *,
    population: int,
    generations: int,
) -> Search:
    """Minimise `score` in exactly `population` × `generations` evaluations.

    Parameters
    ----------
    score : callable
        Takes a batch of candidates, each a dict of parameters, and returns their losses.
    space : dict of Optuna distributions
        The parameters to search. `parse_space` reads the form used in config files.
    sampler : Optuna sampler
        One with a `stage_size(study)` method sizes each batch. Others get `population` at a time.
    population, generations : int
        The budget.

    Returns
    -------
    Search
        The best candidate, and all that were tried.

    Examples
    --------
    >>> from minerisk.search import ISSASampler
    >>> space = parse_space({"depth": {"low": 1, "high": 9}})
    >>> def score(batch):
    ...     return [abs(candidate["depth"] - 7) for candidate in batch]
    >>> tune(score, space, ISSASampler(10, 5, seed=0), population=10, generations=5).best_params
    {'depth': 7}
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
    search: Search, space: Mapping[str, BaseDistribution], storage_url: str | Path, name: str
) -> None:
    """Copy a finished search into Optuna's storage, where optuna-dashboard can open it.

    Parameters
    ----------
    search : Search
        What `tune` returned.
    space : dict of Optuna distributions
        What `tune` was given.
    storage_url : str or Path
        A database's URL, such as ``sqlite:///optuna.db``, or the path of an SQLite file.
    name : str
        The study's name. A taken one becomes `name (2)`, and so on.
    """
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
def _opened(where: str | Path) -> Iterator["optuna.storages.RDBStorage"]:
    from sqlalchemy import URL, make_url

    if isinstance(where, Path):
        url = URL.create("sqlite", database=where.as_posix())
    else:
        url = make_url(where)
    with ExitStack() as stack:
        if url.get_backend_name() == "sqlite":
            if not url.database or url.database == ":memory:":
                raise InputError("The Optuna storage names no file. Write sqlite:///optuna.db.")
            # Processes that race to create the tables of a new file crash one another.
            stack.enter_context(FileLock(f"{url.database}.lock"))
        storage = optuna.storages.RDBStorage(url.render_as_string(hide_password=False))
        # Windows cannot move or delete a database that is still open.
        stack.callback(storage.engine.dispose)
        # One transaction: a kill leaves no half study, and no trial waits for the disk.
        storage.scoped_session.remove()
        storage.scoped_session.configure(bind=stack.enter_context(storage.engine.begin()))
        yield storage


@contextmanager
def _quiet(logger: logging.Logger) -> Iterator[None]:
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
