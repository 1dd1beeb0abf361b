"""Every use of Optuna's private names. They are why pyproject.toml caps its minor version."""

import copy
from typing import Any

from optuna import Study, Trial
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.samplers._lazy_random_state import LazyRandomState
from optuna.study._tell import _tell_with_warning


def ask(study: Study, space: dict[str, BaseDistribution]) -> tuple[Trial, dict[str, Any]]:
    """`Study.ask` and `Trial.params` on a study in memory, without their copies of the trial."""
    trial = study.ask()
    proposed = {} if trial._fixed_params else trial.relative_params
    stored = {}
    for name, kind in space.items():
        if name not in proposed or not kind._contains(
            code := kind.to_internal_repr(proposed[name])
        ):
            return trial, {name: trial._suggest(name, kind) for name, kind in space.items()}
        stored[name] = kind.to_external_repr(code)
    # The sampler has proposed every parameter, so they are stored at once.
    record = study._storage.get_trial(trial._trial_id)
    record.params, record.distributions = stored, dict(space)
    return trial, {name: proposed[name] for name in space}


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
