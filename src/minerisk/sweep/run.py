"""A multirun: one parent run, the jobs that have not finished before, and their comparison."""

import json
import logging
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from omegaconf import DictConfig

from minerisk.config.hydra_app import App
from minerisk.errors import InputError
from minerisk.results import Destination
from minerisk.sweep.check import check_jobs
from minerisk.sweep.launch import Launcher
from minerisk.sweep.plan import PlannedJob, plan
from minerisk.sweep.resume import finished_before, restore_files
from minerisk.sweep.runner import JobRunner, Outcome
from minerisk.tracking import ActiveRun, RunInfo, Store
from minerisk.tracking.outputs import input_files, run_output
from minerisk.workflows.compare import FILES as COMPARISON_FILES
from minerisk.workflows.compare import Comparison, compare
from minerisk.workflows.train import FILES as RUN_FILES

logger = logging.getLogger(__name__)

Listener = Callable[[Outcome, int], None]
"""Told of each job as it ends, and of how many jobs there are."""

_POLL_SECONDS = 0.5


class _EveryJobFailedError(Exception):
    """Ends the parent run as FAILED."""


def sweep(app: App, first: DictConfig, listener: Listener) -> Comparison | None:
    """None if every job failed. Bad input in any job is an InputError before the first runs."""
    jobs = plan(app, first)
    with app.multirun(first) as context, suppress(_EveryJobFailedError):
        launcher = Launcher(context, first, studies=any(job.config["studies"] for job in jobs))
        return _run(jobs, launcher, lambda ended: listener(ended, len(jobs)))
    return None


def _run(
    jobs: Sequence[PlannedJob], launcher: Launcher, tell: Callable[[Outcome], None]
) -> Comparison:
    # Every folder is checked against every job's inputs before anything is written.
    inputs, overwrite = input_files(job.config for job in jobs), jobs[0].config["overwrite"]
    root = Destination(
        launcher.folder, COMPARISON_FILES, inputs=inputs, overwrite=overwrite, flag="overwrite=true"
    )
    outputs = [run_output(job.config, RUN_FILES, inputs) for job in jobs]
    reused = _reusable(jobs, outputs)
    pending = [job for job in jobs if job.subdir not in reused]
    tables = [*check_jobs(pending), *(run.tags["data_name"] for run in reused.values())]
    name = f"sweep {' × '.join(jobs[0].swept)}".strip()
    with Store.open().start_run(min(tables), name, "sweep", tags={"n_jobs": len(jobs)}) as parent:
        if reused:
            _log_members(parent, [run.id for run in reused.values()])
            logger.info(
                "Skipping %d of %d jobs, already finished with the same config, data and code. "
                "Add rerun=true to run them again.",
                *(len(reused), len(jobs)),
            )
        for job in jobs:
            if run := reused.get(job.subdir):
                metric = run.params["metric"]
                tell(Outcome(job.label, run.id, metric, run.metrics.get(metric), reused=True))
        failed = _launch(pending, launcher, parent.id, tell) if pending else 0
        parent.set_tags({"n_skipped": len(reused), "n_failed": failed})
        if failed == len(jobs):
            raise _EveryJobFailedError
        return compare([parent.id], output=root)


def _reusable(jobs: Sequence[PlannedJob], outputs: Sequence[Destination]) -> dict[str, RunInfo]:
    """The earlier runs by folder, with their files put back."""
    try:
        store = Store.open(create=False)
    except InputError:
        return {}
    reused = {}
    for job, output in zip(jobs, outputs, strict=True):
        run = None if job.config["rerun"] else finished_before(store, job.config)
        if run and restore_files(store, run, output):
            reused[job.subdir] = run
    return reused


def _log_members(parent: ActiveRun, run_ids: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "members.json").write_text(json.dumps(run_ids), encoding="utf-8")
        parent.log_folder(Path(scratch))


def _launch(
    jobs: list[PlannedJob], launcher: Launcher, parent: str, tell: Callable[[Outcome], None]
) -> int:
    """Runs the jobs, and gives the number that failed."""
    cores = launcher.share_cores(jobs[0].config["jobs"], len(jobs))
    # Under `output`, which a cluster's nodes share.
    launcher.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=".running-", dir=launcher.folder, ignore_cleanup_errors=True
    ) as notes:
        runner = JobRunner(jobs, parent, Path(notes), cores)
        with _following(runner, tell):
            launcher.run(runner)
        return sum(runner.outcome(number).run_id is None for number in range(len(jobs)))


@contextmanager
def _following(runner: JobRunner, tell: Callable[[Outcome], None]) -> Iterator[None]:
    """Passes on each outcome as it appears, while the launcher blocks the main thread."""
    done, seen = threading.Event(), set[int]()

    def follow() -> None:
        last = False
        while not last:
            last = done.wait(_POLL_SECONDS)
            for number in sorted(runner.ended() - seen):
                seen.add(number)
                tell(runner.outcome(number))

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
