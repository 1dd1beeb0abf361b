"""Nested evaluation: every learned step runs inside each outer training set."""

import sys
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from minerisk.errors import InputError
from minerisk.evaluation.cautions import coverage_cautions, fit_cautions, score_cautions
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import Estimate, estimates
from minerisk.evaluation.metrics import scores, verdict_shares
from minerisk.evaluation.one_split import SplitResult, fit_rows, rule_for, try_split
from minerisk.evaluation.record import Convergence, Evaluation, TradeOff
from minerisk.evaluation.splits import Splitter
from minerisk.recipes.decision import DecisionRule
from minerisk.recipes.fitting import Fit, Split
from minerisk.recipes.recipe import Recipe
from minerisk.workers import worker_settings

MISS_COSTS = np.array([0.5, 1, 2, 5, 10, 20, 50, 100])
MOST_HONEST_SPLITS = 10

Progress = Callable[[Iterable[Any], int], Iterable[Any]]
"""Wraps the fits as they finish, given how many there will be."""


def evaluate(
    recipe: Recipe, splitter: Splitter, *, jobs: int = 1, progress: Progress | None = None
) -> Evaluation:
    """Score the recipe on held-out rows, and fit it once more on all rows."""
    started, data, splits = time.perf_counter(), splitter.data, splitter.outer()
    honest, other_splits = honest_splits(splitter)
    tasks = [delayed(fit_all_rows)(recipe, splitter)]
    for each, own in ((splitter, splits), (honest, other_splits)):
        tasks += [delayed(_alone)(try_split, recipe, each, split, i) for i, split in enumerate(own)]
    with worker_settings():
        finished = Parallel(jobs, return_as="generator", batch_size=1)(tasks)
        final, *results = progress(finished, len(tasks)) if progress else finished

    results, honest_results = results[: len(splits)], results[len(splits) :]
    held = _joined(results, splitter, splits)
    weights = pd.DataFrame([result.blend_weights for result in results]).fillna(0).mean()
    found = estimates(held)
    sat_out = {name for fit in (final, *results) for name in fit.sat_out}
    return Evaluation(
        data=data,
        recipe=recipe,
        held_out=held,
        estimates=found,
        references=_references(held),
        training=pd.DataFrame([result.training for result in results]).mean().dropna().to_dict(),
        importances=np.stack([result.importance for result in results]),
        blend_weights=weights.sort_values(ascending=False).to_dict(),
        searches=[result.searches for result in results],
        convergence=_convergence(recipe, results),
        trade_off=_trade_off(held),
        final=final,
        honest=_joined(honest_results, honest, other_splits) if other_splits else None,
        rule=rule_for(recipe, data, np.arange(len(data.y))),
        seconds=time.perf_counter() - started,
        notices=(
            *fit_cautions(recipe, splitter, splits, sat_out),
            *score_cautions(recipe.metric, held, found),
            *coverage_cautions(final.model, held, found),
        ),
    )


def fit_all_rows(recipe: Recipe, splitter: Splitter) -> Fit:
    """The model that is kept."""
    return _alone(fit_rows, recipe, splitter, np.arange(len(splitter.data.y)), 0)


def honest_splits(splitter: Splitter) -> tuple[Splitter, list[Split]]:
    """Those that `data.time=none` or `data.group=none` switched off, if the rows allow any."""
    if (data := splitter.data.honest) is None:
        return splitter, []
    protocol = replace(splitter.protocol, repeats=None)
    data = protocol.applied_to(data)
    protocol = replace(protocol, repeats=min(protocol.repeats_for(data), MOST_HONEST_SPLITS))
    honest = Splitter(data, protocol, splitter.seed)
    try:
        return honest, honest.outer()
    except InputError:
        return splitter, []


def _joined(results: list[SplitResult], splitter: Splitter, splits: list[Split]) -> HeldOut:
    held = HeldOut.join([result.held_out for result in results])
    return replace(held, test_train_ratio=splitter.test_train_ratio(splits))


def _references(held: HeldOut) -> dict[str, dict[str, Estimate]]:
    simpler = (
        name for name in held.references if not name.endswith(("_probabilities", "_verdict"))
    )
    found = {name: estimates(held.reference(name)) for name in simpler}
    if "limits_verdict" in held.references and held.hazardous is not None and not held.levels:
        # Limits alone predict no number, but they do give verdicts.
        alone = replace(held, verdict=held.references["limits_verdict"])
        shares = verdict_shares(alone)
        found["limits"] = {name: each for name, each in estimates(alone).items() if name in shares}
    return found


def _alone(work: Callable[..., Any], *arguments: object) -> Any:
    """On one thread: the cores are for the splits, and threads can change a sum's last bit."""
    with (
        _thread_pools(len(sys.modules)).limit(limits=1),
        config_context(transform_output="default"),
        warnings.catch_warnings(),
    ):
        # A candidate that has not converged is judged by its held-out score like any other.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "Only one sample available")
        return work(*arguments)


@lru_cache(1)
def _thread_pools(_n_modules: int) -> ThreadpoolController:
    """Finding them takes 5 ms, so it is done again only after an import, which may add one."""
    return ThreadpoolController()


def _convergence(recipe: Recipe, results: list[SplitResult]) -> Convergence | None:
    for member in recipe.members:
        if member.tuning:
            losses = pd.DataFrame([result.searches[member.name].losses for result in results]).T
            losses = losses.replace(np.inf, np.nan)
            latest = losses.rolling(member.tuning.population, min_periods=1).mean()
            best = losses.cummin().ffill()
            quartiles = best.quantile([0.25, 0.75], axis=1).to_numpy()
            return Convergence(
                best.mean(axis=1).to_numpy(), latest.mean(axis=1).to_numpy(), quartiles
            )
    return None


def _trade_off(held: HeldOut) -> TradeOff | None:
    if not held.ordered or held.probabilities is None:
        return None
    rules = (DecisionRule(np.ones(len(held.levels)), cost) for cost in MISS_COSTS)
    labels = (
        np.maximum(rule(held.probabilities), held.references.get("limits", 0)) for rule in rules
    )
    rates = [scores(replace(held, predicted=predicted)) for predicted in labels]
    missed, false = (
        [rate[f"{name}_rate"] for rate in rates] for name in ("missed_hazard", "false_alarm")
    )
    return TradeOff(MISS_COSTS, np.array(missed), np.array(false))
