"""Ranks runs, tests their differences, and logs the comparison beside them."""

import json
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from minerisk.errors import InputError
from minerisk.evaluation.leaderboard import Pair, Standing, leaderboard
from minerisk.reports.comparison.report import write_comparison
from minerisk.reports.comparison.text import RankedSet, cautions, findings
from minerisk.results import Destination
from minerisk.tables.writing import write_table
from minerisk.tracking import RunInfo, Store, run_sets
from minerisk.workspace import find_workspace

FILES = (
    "comparison.json",
    "leaderboard.csv",
    "pairs.csv",
    "report.html",
    "significance.svg",
    *(f"significance_{number}.svg" for number in range(1, 20)),
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Comparison:
    run_id: str
    link: str
    folder: Path
    sets: list[RankedSet]
    """One for each combination of data, splits and metric."""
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
    sets = [_ranked(store, *each, metric) for each in zip(paired, titles, strict=True)]
    summary = _summary(sets, runs)
    with store.start_run(
        runs[0].tags["data_name"],
        "comparison",
        "compare",
        parent=sweep.id if sweep else None,
        params={"runs": len(runs), "sets": len(sets)},
        tags={"mlflow.note.content": _note(sets)},
    ) as logged:
        with output.writing() as draft:
            _write_files(draft, sets, summary)
            logged.log_folder(draft)
        # A look at two of a sweep's members must not renumber them in the sweep's own ranking.
        _annotate(store, [run for run in runs if sweep or not run.parent], summary)
    return Comparison(logged.id, logged.link, output.folder, sets, summary)


def comparison_output(folder: Path | None, *, overwrite: bool = False) -> Destination:
    """The checked place for a comparison's files: by default, a new folder in `outputs/`."""
    new = find_workspace() / "outputs" / f"compare_{datetime.now():%Y-%m-%d_%H-%M-%S_%f}"
    return Destination(folder or new, FILES, overwrite=overwrite)


def _named(store: Store, run_ids: Sequence[str]) -> tuple[list[RunInfo], RunInfo | None]:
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


def _ranked(store: Store, runs: Sequence[RunInfo], title: str, metric: str | None) -> RankedSet:
    first = runs[0]
    metric = metric or first.params["metric"]
    board = leaderboard(run_sets.contenders(store, runs, metric), metric)
    best = next(run for run in runs if run.id == board.best.run.id)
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
    )


def _summary(sets: Sequence[RankedSet], runs: Sequence[RunInfo]) -> dict[str, Any]:
    params = {run.id: run.params for run in runs}
    return {
        "sets": [
            {"set": ranked.title, "metric": ranked.board.metric, "findings": findings(ranked)}
            | {"cautions": cautions(ranked), **ranked.references}
            for ranked in sets
        ],
        "leaderboard": [
            _standing_row(ranked, standing, params[standing.run.id])
            for ranked in sets
            for standing in ranked.board.standings
        ],
        "pairs": [_pair_row(ranked, pair) for ranked in sets for pair in ranked.board.pairs],
    }


def _standing_row(ranked: RankedSet, standing: Standing, params: dict[str, str]) -> dict[str, Any]:
    run = standing.run
    return {
        "run_id": run.id,
        "set": ranked.title,
        "rank": standing.rank,
        "label": run.label,
        **{group: params.get(group) for group in run_sets.GROUPS},
        "metric": ranked.board.metric,
        "score": run.score.mean,
        "low": _finite(run.score.low),
        "high": _finite(run.score.high),
        "missed_hazard_rate": run.missed_hazard_rate,
        "p_vs_best": standing.p_vs_best,
        "worse_than_best": standing.worse_than_best,
        **{f"p_vs_{name}": skill.p_value for name, skill in standing.skill.items()},
        "has_skill": standing.has_skill,
        "link": ranked.links[run.id],
    }


def _pair_row(ranked: RankedSet, pair: Pair) -> dict[str, Any]:
    row: dict[str, Any] = {"a": pair.a.id, "b": pair.b.id, "set": ranked.title}
    row |= {"a_label": pair.a.label, "b_label": pair.b.label}
    row |= {"difference": pair.a.score.mean - pair.b.score.mean, "verdict": pair.adjusted.verdict}
    for name in ("dm", "wilcoxon", "t"):
        raw, adjusted = getattr(pair.raw, name), getattr(pair.adjusted, name)
        row[f"{name}_statistic"] = raw and _finite(raw.statistic)
        row[f"{name}_p"] = adjusted and adjusted.p_value
        row[f"{name}_p_unadjusted"] = raw and raw.p_value
    return row | {"dm_horizon": pair.raw.dm.horizon, "chance_a_better": pair.raw.chance_a_is_better}


def _finite(value: float) -> float | None:
    """JSON has no infinity."""
    return value if math.isfinite(value) else None


def _write_files(folder: Path, sets: Sequence[RankedSet], summary: dict[str, Any]) -> None:
    write_comparison(folder, sets)
    text = json.dumps(summary, indent=2, ensure_ascii=False)
    (folder / "comparison.json").write_text(text + "\n", encoding="utf-8", newline="\n")
    for name in ("leaderboard", "pairs"):
        write_table(pd.DataFrame(summary[name] or {"a": [], "b": []}), folder / f"{name}.csv")


def _note(sets: Sequence[RankedSet]) -> str:
    """The run's description in the UI: Markdown with links to the leaders, within a tag's size."""
    lines = []
    for number, ranked in enumerate(sets, 1):
        lines += ["", f"**Set {number}**" if len(sets) > 1 else "", ""]
        lines += [
            f"- Rank {standing.rank}: [`{standing.run.label.replace('`', ' ')}`]"
            f"(#{ranked.links[standing.run.id].partition('#')[2]}), "
            f"{ranked.board.metric} {standing.run.score.mean:.4g}"
            for standing in ranked.board.standings
        ]
    text = "`report.html` and `leaderboard.csv`, among the artifacts, list every run."
    return "\n".join([text, *lines, ""])[:4000].rpartition("\n")[0]


def _annotate(store: Store, runs: Sequence[RunInfo], summary: dict[str, Any]) -> None:
    """Metrics are the columns that the UI sorts as numbers."""
    rows = {row["run_id"]: row for row in summary["leaderboard"]}
    for run in runs:
        columns = {name: rows[run.id][name] for name in ("rank", "p_vs_best", "p_vs_baseline")}
        if not columns.items() <= run.metrics.items():
            store.annotate(run, metrics=columns)
