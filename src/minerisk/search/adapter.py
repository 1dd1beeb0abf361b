"""Every use of Optuna's private names. They are why pyproject.toml caps its minor version."""

import copy
from typing import Any

from optuna import Study, Trial
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.samplers._lazy_random_state import LazyRandomState
from optuna.study._tell import _tell_with_warning


def ask(study: Study, space: dict[str, BaseDistribution]) -> tuple[Trial, dict[str, Any]]:
    """`Study.ask` and `Trial.params`, without the deep copy that the latter makes."""
    trial = study.ask()
    return trial, {name: trial._suggest(name, kind) for name, kind in space.items()}


def tell(study: Study, trial: Trial, loss: float) -> None:
    """`Study.tell`, without the deep copy that it returns, which costs more than a whole trial."""
    _tell_with_warning(study, trial, [loss])


def whole_study(study: Study) -> Study:
    """The study itself, where the Hyperband pruner shows a sampler only one bracket of it."""
    return getattr(study, "_study", study)


def seeded_copy(sampler: BaseSampler, seed: int) -> BaseSampler:
    """A copy in which each of Optuna's generators that has no seed gets `seed`."""
    parts: dict[int, Any] = {}
    fresh = copy.deepcopy(sampler, parts)
    for part in parts.values():
        if isinstance(part, LazyRandomState) and part._rng is None:
            part.rng.seed(seed)
    return fresh
