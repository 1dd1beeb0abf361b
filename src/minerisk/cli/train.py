"""`minerisk train`: one run, or a sweep."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from omegaconf import DictConfig

    from minerisk.config.compose import Config
    from minerisk.config.hydra_app import App
    from minerisk.sweep.runner import Outcome
    from minerisk.workflows.repeat import EarlierRun

_HELP = """\
usage: minerisk train [-m] [--from RUN_ID] [KEY=VALUE ...]

Evaluate a recipe on held-out rows, refit it on all rows, and log it. This is a Hydra app.

examples:
  minerisk train                                 the bundled outburst table
  minerisk train data=table data.path=faces.xlsx data.target=hazard data.levels=[low,high]
  minerisk train -m model=svm,linear imputer=mcmc,knn          four runs, and their comparison
  minerisk train experiment=which_optimizer hydra/launcher=joblib

groups (add your own options in the workspace's conf/):
{groups}

keys:
  data.path, data.target       the file, and the column to predict
  data.levels                  class labels, from the safest to the most dangerous
  data.limits, data.danger     a table of critical values; a numeric target's dangerous side
  data.orders                  columns of ordered words: "data.orders={{COLUMN:[a,b,c]}}"
  data.id, data.ignore         the column that names the rows; columns to leave out
  data.group, data.time        keep each mine's rows together; test only on later rows
  eval.repeats, eval.folds     outer splits; inner folds for tuning
  optimizer.population         with optimizer.generations, the search's budget
  metric, miss_cost            what is optimised; how much worse a missed hazard is
  seed, jobs, output           the one seed; cores (-1 for all); the folder for the files
  overwrite=true               also replace files in output that minerisk did not write
  rerun=true                   in a sweep, also run the jobs that have finished before
  hydra/launcher               joblib runs a sweep's jobs side by side, submitit_slurm on a cluster

options:
  -m, --multirun               run every combination of the values listed with commas
  --from RUN_ID                start from that run's config, and say what has changed since
  -sc install=bash             tab completion: eval "$(minerisk train -sc install=bash)"
  --cfg job [--resolve]        show every key and its value, without running
  --hydra-help                 Hydra's other options"""
_GROUPS = ("data", "imputer", "features", "optimizer", "model", "experiment")


def run(argv: Sequence[str]) -> int:
    if {"-h", "--help"} & {*argv}:
        print(_help())
        return 0

    if flags := {"-sc", "--shell-completion"} & {*argv}:
        from minerisk.config.completion import shell_completion

        print(shell_completion([word for word in argv if word not in flags]))
        return 0

    from minerisk.config.hydra_app import App

    app, earlier = App(argv), None
    if app.from_run is not None:
        from minerisk.workflows.repeat import EarlierRun

        earlier = EarlierRun.read(app.from_run)
        app.start_from(earlier.config)
    if (first := app.sweep_config()) is not None:
        return _sweep(app, first)
    app.main(lambda config: _train(config, earlier))
    return 0


def _help() -> str:
    from textwrap import fill

    from minerisk.config.locations import group_options

    lines = (
        fill(f"  {group:12}{', '.join(group_options(group))}", 100, subsequent_indent=" " * 14)
        for group in _GROUPS
    )
    return _HELP.format(groups="\n".join(lines))


def _train(config: "Config", earlier: "EarlierRun | None") -> None:
    from minerisk.api.jobs import prepare
    from minerisk.cli.summary import summary
    from minerisk.workflows.ingredients import run_tags
    from minerisk.workflows.train import train

    job = prepare(config)
    for notice in (*job.notices, *(earlier.changes(job) if earlier else ())):
        print(notice, file=sys.stderr)
    trained = train(job, tags=run_tags(config), progress=_progress)
    print(summary(trained))
    if earlier:
        print(earlier.outcome(trained.evaluation.held_out))


def _progress(fits: Iterable[Any], total: int) -> Iterable[Any]:
    from tqdm import tqdm

    return tqdm(fits, total=total, unit="fit", leave=False, disable=None)


def _sweep(app: "App", first: "DictConfig") -> int:
    from minerisk.cli.compare import show
    from minerisk.sweep.run import sweep

    ended: list[Outcome] = []

    def one_line(job: "Outcome", total: int) -> None:
        ended.append(job)
        score = f"no {job.metric}" if job.score is None else f"{job.metric} {job.score:.3g}"
        result = f"{score}, run {job.run_id[:8]}" if job.run_id else "failed"
        count = f"[{len(ended):{len(str(total))}}/{total}]"
        if job.reused:
            result += " (skipped)"
        print(f"{count} {job.label}: {result}", file=sys.stderr)

    try:
        if comparison := sweep(app, first, one_line):
            print(file=sys.stderr)
            show(comparison)
    finally:
        if failed := [job for job in ended if not job.run_id]:
            sys.stdout.flush()
            print(
                f"\n{len(failed)} job(s) failed. The same command runs only those again:",
                *(f"  {job.label}: {job.error}" for job in failed),
                sep="\n",
                file=sys.stderr,
            )
    return 1 if failed else 0
