"""Finds the runs to compare, sorts them into sets that pair up, and names what sets them apart."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from minerisk.errors import InputError
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import Estimate
from minerisk.evaluation.leaderboard import Contender
from minerisk.evaluation.metrics import describe
from minerisk.recipes.fitness import TUNABLE
from minerisk.tracking import RunInfo, Store, queries

GROUPS = ("data", "imputer", "features", "optimizer", "model")
# How a run was made and what its search found: neither is a choice that sets it apart.
_NOT_CHOSEN = ("jobs", "studies", "rerun", "tuned")

logger = logging.getLogger(__name__)


def finished_run(store: Store, run_id: str, kinds: Sequence[str]) -> RunInfo:
    """The run that a user named. Even an interrupted sweep has members that finished."""
    run = store.get_run(run_id)
    if run.kind not in kinds:
        raise InputError(
            f"run {run_id} is {f'a {run.kind}' if run.kind else 'not a minerisk'} run. "
            f"Give a run of one of these kinds: {', '.join(kinds)}."
        )
    if run.deleted:
        raise InputError(f"run {run_id} has been deleted. Restore it in `minerisk ui` to use it.")
    if run.status != "FINISHED" and run.kind != "sweep":
        raise InputError(f"run {run_id} did not finish: it is {run.status}. Choose a finished run.")
    return _with_splits_hash(store, run)


def members(store: Store, sweep: RunInfo) -> list[RunInfo]:
    """A sweep's finished children, and the finished runs of earlier sweeps that it reused."""
    children = store.finished_runs("train", parent=sweep.id)
    runs = {run.id: _with_splits_hash(store, run) for run in children}
    reused = []
    with suppress(InputError):
        reused = json.loads(store.read_artifact(sweep, "members.json"))
    # One may have been deleted since, or have lost its files.
    for found in queries.runs_among(store.client, {*reused} - runs.keys()):
        run = RunInfo.from_mlflow(found, store.ui_url)
        if (run.kind, run.status) == ("train", "FINISHED"):
            with suppress(InputError):
                runs[run.id] = _with_splits_hash(store, run)
    return sorted(runs.values(), key=lambda run: run.start_time)


def sweep_of(store: Store, run: RunInfo) -> RunInfo | None:
    """The sweep that made the run, unless it has been deleted."""
    with suppress(InputError):
        return finished_run(store, run.parent, ["sweep"]) if run.parent else None
    return None


def members_to_rank(store: Store, sweep: RunInfo) -> list[RunInfo]:
    runs = members(store, sweep)
    if not runs:
        raise InputError(
            f"sweep {sweep.id[:8]} has no finished run: it is {sweep.status}. Run it again, or "
            "name the runs that you mean."
        )
    if sweep.status == "KILLED":
        logger.warning(
            "Sweep %s was interrupted. Only its finished runs count; run it again for the rest.",
            sweep.id[:8],
        )
    return runs


def pairing(run: RunInfo) -> dict[str, str]:
    """What two runs must share for their predictions to pair up row by row."""
    return {name: run.tags[name] for name in ("data_md5", "splits_hash") if name in run.tags}


def paired_sets(runs: Sequence[RunInfo], metric: str | None = None) -> list[list[RunInfo]]:
    sets = defaultdict(list)
    for run in runs:
        sets[*pairing(run).values(), metric or run.params["metric"]].append(run)
    return list(sets.values())


def set_titles(sets: Sequence[Sequence[RunInfo]]) -> list[str]:
    """Each set's data, and the settings that keep it from being paired with the others."""
    names = [runs[0].tags["data_name"] for runs in sets]
    titles = []
    for runs, name in zip(sets, names, strict=True):
        first = runs[0]
        rivals = [others[0] for others, other in zip(sets, names, strict=True) if other == name]
        apart = [
            f"{key}={value}"
            for key, value in sorted(first.params.items())
            if key.partition(".")[0] in ("data", "eval", "seed", "metric")
            and all(run.params.get(key) == value for run in runs)
            and any(rival.params.get(key) != value for rival in rivals)
        ]
        if any(rival.tags["data_md5"] != first.tags["data_md5"] for rival in rivals):
            apart.append(f"MD5 {first.tags['data_md5'][:8]}")
        titles.append(f"{name} ({', '.join(apart)})" if apart else name)
    return titles


def contenders(store: Store, runs: Sequence[RunInfo], metric: str) -> list[Contender]:
    return [_contender(store, *each, metric) for each in zip(runs, labels(runs), strict=True)]


def held_out(store: Store, run: RunInfo) -> HeldOut:
    return HeldOut.from_bytes(store.read_artifact(run, "held_out.npz"))


def labels(runs: Sequence[RunInfo]) -> list[str]:
    """Each run as the overrides in which it differs from the others."""
    known = {key for run in runs for key in run.params if key.partition(".")[0] not in _NOT_CHOSEN}
    # Paired runs read the same bytes. Only the path differs, as after the workspace has moved.
    known -= {"data.path", "risk.judgements"}
    keys, values = dict.fromkeys([*GROUPS, *sorted(known)]), defaultdict(set)
    for run, key in product(runs, keys):
        values[key, _options_behind(key, run)].add(run.params.get(key))
    texts = []
    for run in runs:
        varied = [key for key in keys if len(values[key, _options_behind(key, run)]) > 1]
        texts.append(
            " ".join(f"{key}={run.params.get(key, 'null')}" for key in varied or ["model"])
        )
    repeats = Counter(texts)
    return [
        text if repeats[text] == 1 else f"{text} ({run.id[:8]})"
        for text, run in zip(texts, runs, strict=True)
    ]


def _with_splits_hash(store: Store, run: RunInfo) -> RunInfo:
    """The tag may have been deleted in the UI."""
    if run.kind != "train" or "splits_hash" in run.tags:
        return run
    return replace(run, tags=run.tags | {"splits_hash": held_out(store, run).splits_hash})


def _options_behind(key: str, run: RunInfo) -> tuple[str | None, ...]:
    """Choosing `model=svm` sets many keys, the search budget too, which then need no mention."""
    group, nested, _ = key.partition(".")
    groups = ("optimizer", "model") if group == "optimizer" else (group,)
    return tuple(map(run.params.get, groups)) if nested else ()


def _contender(store: Store, run: RunInfo, label: str, metric: str) -> Contender:
    held = held_out(store, run)
    tunable = TUNABLE["classification" if held.levels else "regression"]
    if metric not in (testable := [name for name in tunable if name in run.metrics]):
        raise InputError(
            f"run {run.id[:8]} cannot be compared on {metric}. "
            f"Set --metric to one of: {', '.join(testable)}."
        )
    # An unbounded end of an interval is not logged.
    low = run.metrics.get(f"{metric}_low", describe(metric).low)
    high = run.metrics.get(f"{metric}_high", describe(metric).high)
    score = Estimate(run.metrics[metric], low, high)
    return Contender(run.id, label, held, score, run.metrics.get("missed_hazard_rate"))
