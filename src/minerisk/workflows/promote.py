"""Moves the `champion` alias: forward through the gate, or back."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from minerisk.errors import InputError, PromotionRefusedError
from minerisk.evaluation.checks import Check, check
from minerisk.evaluation.leaderboard import best_first
from minerisk.notices import Notice
from minerisk.promotion.duel import Duel
from minerisk.promotion.entrant import Entrant, evidence, registered
from minerisk.promotion.merit import is_scored, load_and_predict, merit_checks
from minerisk.promotion.registry import LONGEST_REASON, Event, Registry, model_names, usable_name
from minerisk.reports.gate import listing
from minerisk.tracking import RunInfo, Store, run_sets

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Move:
    name: str
    event: Event
    made: bool = True
    """False if the run was the champion already, by the earlier `event`."""


def promote(
    run_id: str | None = None,
    *,
    name: str | None = None,
    level: float = 0.75,
    force: bool = False,
    reason: str | None = None,
    without: Sequence[str] = (),
) -> Move:
    """Promotes a run, or a sweep's best; by default of whichever was started last.

    Parameters
    ----------
    run_id, name
        The run or sweep, and the registered model, which by default is named after the data set.
    level
        How likely it must be that the run is better than the champion.
    force, reason
        Override the gate, and say why.
    without
        The champion's columns that leaked or are no longer measured, to compare it without them.

    Raises
    ------
    PromotionRefusedError
        If a check fails. Nothing is registered then.
    """
    if not 0.5 <= level < 1:
        raise InputError(
            f"--level is a probability from 0.5 to below 1, such as 0.75, not {level}."
        )
    reason = _checked(reason)
    if force and not reason:
        raise InputError('--force goes on the record, so it needs --reason "WHY".')
    store = Store.open(create=False)
    run = _challenger(store, run_id, name)
    registry = Registry(store, usable_name(run.tags["data_name"]) if name is None else name)
    if name is None and (renamed := registry.renamed_to()):
        raise InputError(
            f"the model {registry.name} has been renamed. To challenge its champion, add --name "
            f"{renamed!r}. To start a new model, add --name {registry.name!r}."
        )
    model, loads = load_and_predict(store, run.id)
    if model is None:
        raise _refusal(run, registry, [loads], "A model that cannot predict is never promoted.")
    challenger = Entrant.of(evidence(store, run), model)
    merit = merit_checks(store, run, challenger)
    # Held from reading the champion to moving the alias, so that of two promotions at once the
    # second is judged against the first.
    with store.promotion_lock():
        registry.settle()
        champion, duel = registry.champion(), Duel([])
        if champion and champion.run_id == run.id:
            return Move(registry.name, champion, made=False)
        if champion and is_scored(run):
            duel = _duel(store, challenger, registry.name, champion, level, without)
        checks = [*merit, *duel.checks, loads]
        if not force and any(each.passed is False for each in checks):
            advice = 'To override the gate, on the record: --force --reason "WHY"'
            raise _refusal(run, registry, checks, advice)
        event = registry.promote(run, checks, significant_gain=duel.significant, reason=reason)
    return Move(registry.name, event)


def rollback(name: str | None = None, reason: str | None = None) -> Move:
    """Restores the champion from before the last promotion that has not been undone."""
    store, reason = Store.open(create=False), _checked(reason)
    first, *others = names = _registered(store, name)
    if others:
        raise InputError(f"there are several models. Choose one with --name: {', '.join(names)}.")
    registry = Registry(store, first)
    with store.promotion_lock():
        registry.settle()
        version = registry.previous_champion()
        if version is None:
            raise InputError(f"{first} has no earlier champion. `minerisk history` lists them.")
        _, loads = load_and_predict(store, f"models:/{first}/{version}")
        if not loads.passed:
            raise PromotionRefusedError(f"version {version} cannot be restored: {loads.evidence}")
        return Move(first, registry.roll_back(version, reason))


def history(name: str | None = None) -> dict[str, list[Event]]:
    """Every move of one model's alias, or of each model's, oldest first."""
    store = Store.open(create=False)
    registries = [Registry(store, each) for each in _registered(store, name)]
    for registry in registries:
        if not registry.is_settled():
            # One who may only read the store still gets its history.
            with suppress(OSError), store.promotion_lock():
                registry.settle()
    return {registry.name: registry.history() for registry in registries}


def _duel(
    store: Store,
    challenger: Entrant,
    name: str,
    crowned: Event,
    level: float,
    without: Sequence[str],
) -> Duel:
    # It brings in all that training needs, which `history` and a first promotion do not.
    from minerisk.promotion.gate import against_champion

    try:
        champion = registered(store, f"models:/{name}/{crowned.version}", crowned.run_id)
        return against_champion(challenger, champion, level, without)
    except InputError as error:
        return Duel([check("duel", False, Notice("gate.not_comparable", cause=str(error)))])


def _refusal(run: RunInfo, registry: Registry, checks: list[Check], advice: str) -> Exception:
    return PromotionRefusedError(
        f"run {run.id[:8]} did not become the champion of {registry.name}.\n"
        f"{listing(checks)}\n{advice}"
    )


def _challenger(store: Store, run_id: str | None, name: str | None) -> RunInfo:
    if run_id is None:
        run = _latest(store)
    else:
        run = run_sets.finished_run(store, run_id, ["train", "score", "sweep"])
    if run.kind == "sweep":
        return _best_of(store, run, name)
    if run_id is None:
        logger.info("Taking the latest run, %s (%s).", run.id[:8], run.name)
    return run


def _latest(store: Store) -> RunInfo:
    runs = [store.latest_run("train"), store.latest_run("score")]
    runs.append(store.latest_run("sweep", finished=False))
    found = [run for run in runs if run and not run_sets.sweep_of(store, run)]
    if not found:
        raise InputError("there is no finished run to promote. Run `minerisk train` first.")
    return max(found, key=lambda run: run.start_time)


def _best_of(store: Store, sweep: RunInfo, name: str | None) -> RunInfo:
    runs = run_sets.members_to_rank(store, sweep)
    sets = run_sets.paired_sets([run for run in runs if run.tags["data_name"] == name] or runs)
    leaders = []
    for paired in sets:
        metric = paired[0].params["metric"]
        leaders.append(best_first(run_sets.contenders(store, paired, metric), metric)[0])
    if len(sets) > 1:
        choices = "".join(
            f"\n  minerisk promote {leader.id[:8]}    ({title}: {leader.label})"
            for leader, title in zip(leaders, run_sets.set_titles(sets), strict=True)
        )
        raise InputError(
            f"the runs of sweep {sweep.id[:8]} differ in their data, splits or metric, so it has "
            f"no single best. Choose one:{choices}"
        )
    (best,) = leaders
    logger.info("Taking the best run of sweep %s: %s (%s).", sweep.id[:8], best.id[:8], best.label)
    return next(run for run in runs if run.id == best.id)


def _registered(store: Store, name: str | None) -> list[str]:
    names = model_names(store)
    if not names:
        raise InputError("nothing has been promoted yet. Run `minerisk promote`.")
    if name is not None and name not in names:
        raise InputError(f"there is no model {name!r}. Choose from: {', '.join(names)}.")
    return names if name is None else [name]


def _checked(reason: str | None) -> str | None:
    text = " ".join((reason or "").split())
    if len(text) > LONGEST_REASON:
        raise InputError(f"--reason has {len(text)} characters. Shorten it to {LONGEST_REASON}.")
    return text or None
