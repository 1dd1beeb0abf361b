"""Ranks runs, tests their differences, and logs the comparison beside them."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from minerisk.errors import InputError
from minerisk.evaluation.effects import factor_effects
from minerisk.evaluation.leaderboard import leaderboard
from minerisk.evaluation.ranks import MeanRanks, mean_ranks
from minerisk.reports.comparison.factors import advice, named
from minerisk.reports.comparison.report import REPORT_FILES, write_comparison
from minerisk.reports.comparison.summary import SUMMARY_FILES, summarise, write_summary
from minerisk.reports.comparison.text import RankedSet, findings
from minerisk.results import Destination
from minerisk.tracking import ActiveRun, RunInfo, Store, run_sets
from minerisk.tracking.sweeps import SweptRuns, searches, swept_runs
from minerisk.workspace import find_workspace

FILES = (*SUMMARY_FILES, *REPORT_FILES)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Comparison:
    run_id: str
    link: str | None
    """The sweep's page in the MLflow UI, or the comparison's. None if no UI is running."""
    folder: Path
    sets: list[RankedSet]
    """One for each combination of data, splits and metric."""
    across: MeanRanks | None
    """For a sweep over several data sets."""
    summary: dict[str, Any]
    """What `comparison.json` holds."""


def compare(
    run_ids: Sequence[str] = (),
    *,
    output: Destination | Path | None = None,
    metric: str | None = None,
) -> Comparison:
    """Compares these runs, or the members of this one sweep, or by default of the latest sweep.

    A sweep, which may still be open, is split into as many sets as it needs. Runs that are named
    one by one must all pair up.
    """
    store = Store.open(create=False)
    if not isinstance(output, Destination):
        output = comparison_output(output)
    runs, sweep = _named(store, run_ids) if run_ids else _latest(store)
    paired = run_sets.paired_sets(runs, metric)
    titles = run_sets.set_titles(paired)
    if len(paired) > 1 and sweep is None:
        raise InputError(_cannot_pair(paired, titles))
    jobs = swept_runs(store, sweep, runs) if sweep else []
    sets = [_ranked(store, *each, metric, jobs) for each in zip(paired, titles, strict=True)]
    across = _across_data_sets(sets, jobs)
    choices = {run.id: {group: run.params.get(group) for group in run_sets.GROUPS} for run in runs}
    summary = summarise(sets, across, choices)
    with store.start_run(
        runs[0].tags["data_name"],
        "comparison",
        "compare",
        parent=sweep.id if sweep else None,
        params={"runs": len(runs), "sets": len(sets)},
        tags={"mlflow.note.content": _note(sets)},
    ) as logged:
        # A look through another metric stays with its own comparison.
        as_tuned = all(metric in (None, run.params["metric"]) for run in runs)
        with output.writing() as draft:
            write_comparison(draft, sets, across)
            write_summary(draft, summary)
            logged.log_folder(draft)
            if sweep and as_tuned:
                ActiveRun(store.client, sweep).log_folder(draft)
                _show_on_sweep(store, sweep, sets)
        if as_tuned:
            _annotate(store, [run for run in runs if _is_own_rank(run, sweep)], summary)
    link = (sweep or logged).link if store.has_ui else None
    return Comparison(logged.id, link, output.folder, sets, across, summary)


def comparison_output(folder: Path | None, *, overwrite: bool = False) -> Destination:
    """The checked place for a comparison's files: by default, a new folder in `outputs/`."""
    new = find_workspace() / "outputs" / f"compare_{datetime.now():%Y-%m-%d_%H-%M-%S_%f}"
    return Destination(folder or new, FILES, overwrite=overwrite)


def _named(store: Store, run_ids: Sequence[str]) -> tuple[list[RunInfo], RunInfo | None]:
    # A sweep ends by printing the id of its comparison, which therefore stands for it.
    found = [store.get_run(run_id) for run_id in run_ids]
    run_ids = [run.parent if run.kind == "compare" and run.parent else run.id for run in found]
    named = [run_sets.finished_run(store, run_id, ["train", "sweep"]) for run_id in run_ids]
    runs = {
        run.id: run
        for each in named
        for run in (run_sets.members_to_rank(store, each) if each.kind == "sweep" else [each])
    }
    return list(runs.values()), named[0] if [run.kind for run in named] == ["sweep"] else None


def _latest(store: Store) -> tuple[list[RunInfo], RunInfo | None]:
    sweep, newest = store.latest_run("sweep", finished=False), store.latest_run("train")
    if newest is None:
        raise InputError(
            "there is no finished train run. Try `minerisk train -m model=svm,linear`."
        )
    if sweep is None:
        logger.info("There is no sweep: comparing the runs that pair with %s.", newest.id[:8])
        alike = store.finished_runs("train", tags=run_sets.pairing(newest))
        return run_sets.paired_sets(alike)[0], None
    logger.info("Comparing the latest sweep, %s.", sweep.id[:8])
    if newest.parent is None and newest.start_time > sweep.start_time:
        logger.info(
            "Run %s is newer. To include it: minerisk compare %s %s",
            *(run.id[:8] for run in (newest, sweep, newest)),
        )
    return run_sets.members_to_rank(store, sweep), sweep


def _cannot_pair(sets: Sequence[Sequence[RunInfo]], titles: Sequence[str]) -> str:
    listing = "".join(
        f"\n  {title}: {' '.join(run.id[:8] for run in runs)}"
        for runs, title in zip(sets, titles, strict=True)
    )
    if all(run_sets.pairing(runs[0]) == run_sets.pairing(sets[0][0]) for runs in sets):
        return f"these runs were tuned for different metrics. Choose one with --metric.{listing}"
    return (
        "these runs were tested on different data or splits, so they cannot be paired. Compare "
        f"one set at a time, or train them with the same data, seed and eval settings.{listing}"
    )


def _ranked(
    store: Store, runs: Sequence[RunInfo], title: str, metric: str | None, jobs: SweptRuns
) -> RankedSet:
    first = runs[0]
    metric = metric or first.params["metric"]
    board = leaderboard(run_sets.contenders(store, runs, metric), metric)
    infos, contenders = {run.id: run for run in runs}, {s.run.id: s.run for s in board.standings}
    best, jobs = infos[board.best.run.id], [job for job in jobs if job[1].id in infos]
    return RankedSet(
        title,
        board,
        references={
            name: best.metrics[f"{name}_{metric}"]
            for name in board.best.skill
            if f"{name}_{metric}" in best.metrics
        },
        links={run.id: run.link for run in runs},
        lineage={
            "File": first.params["data.path"],
            "MD5": first.tags["data_md5"],
            "Target": first.params["data.target"],
            "Rows held out at least once": str(len(set(board.best.run.held.row))),
            "Splits": f"{len(set(board.best.run.held.repeat))}, from seed {first.params['seed']}",
        },
        effects=factor_effects([(swept, contenders[run.id]) for swept, run in jobs], metric),
        searches=searches(store, [(infos[own.id], own.label) for own in contenders.values()], jobs),
    )


def _across_data_sets(sets: Sequence[RankedSet], jobs: SweptRuns) -> MeanRanks | None:
    """A method is a combination of the factors. It must have finished in every set."""
    factors = {name for ranked in sets for name in ranked.effects.factors}
    places = {
        s.run.id: (i, s.rank) for i, ranked in enumerate(sets) for s in ranked.board.standings
    }
    by_set: dict[tuple[str, int], dict[str, int]] = defaultdict(dict)
    for swept, run in jobs:
        number, rank = places[run.id]
        table = [run.tags["data_md5"], run.params.get("data.sheet"), run.params["data.target"]]
        method = named({key: value for key, value in swept.items() if key in factors})
        by_set[str(table), number][method] = rank
    if len({table for table, _ in by_set}) < 2:
        return None
    ranks = pd.DataFrame.from_dict(by_set, orient="index").dropna(axis="columns").rank(axis=1)
    # Other splits of one table are no new evidence.
    return mean_ranks(ranks.groupby(level=0).mean()) if ranks.shape[1] > 1 else None


def _note(sets: Sequence[RankedSet]) -> str:
    """The run's description in the UI: Markdown with links to the leaders, within a tag's size."""
    lines = []
    for number, ranked in enumerate(sets, 1):
        lines += ["", f"**Set {number}**" if len(sets) > 1 else "", ""]
        sentences = " ".join([findings(ranked)[0], *advice(ranked)])
        # Users' text stays text in Markdown.
        lines += [re.sub(r"([][\\`*_<>!#|~])", r"\\\1", sentences), ""]
        lines += [
            f"- Rank {standing.rank}: [`{standing.run.label.replace('`', ' ')}`]"
            f"(#{ranked.links[standing.run.id].partition('#')[2]}), "
            f"{ranked.board.metric} {standing.run.score.mean:.4g}"
            for standing in ranked.board.standings
        ]
    text = "`report.html` and `leaderboard.csv`, among the artifacts, list every run."
    return "\n".join([text, *lines, ""])[:4000].rpartition("\n")[0]


def _show_on_sweep(store: Store, sweep: RunInfo, sets: Sequence[RankedSet]) -> None:
    board = sets[0].board
    best = {f"best_{board.metric}": board.best.run.score.mean} if len(sets) == 1 else {}
    store.annotate(sweep, tags={"mlflow.note.content": _note(sets)}, metrics=best)


def _is_own_rank(run: RunInfo, sweep: RunInfo | None) -> bool:
    """A run's own rank is that in the sweep that made it, or else in its first comparison."""
    if run.parent is None:
        return "rank" not in run.metrics
    return sweep is not None and run.parent == sweep.id


def _annotate(store: Store, runs: Sequence[RunInfo], summary: dict[str, Any]) -> None:
    """Metrics are the columns that the UI sorts as numbers."""
    rows = {row["run_id"]: row for row in summary["leaderboard"]}
    for run in runs:
        columns = {name: rows[run.id][name] for name in ("rank", "p_vs_best", "p_vs_baseline")}
        if not columns.items() <= run.metrics.items():
            store.annotate(run, metrics=columns)
