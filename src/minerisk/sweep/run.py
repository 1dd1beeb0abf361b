"""A multirun: one parent run, the jobs that have not finished before, and their comparison."""

import logging
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from omegaconf import DictConfig

from minerisk.config.hydra_app import App
from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.results import Destination
from minerisk.sweep.check import check_jobs
from minerisk.sweep.launch import Launcher
from minerisk.sweep.plan import PlannedJob, plan
from minerisk.sweep.resume import fingerprint, finished_before, restore_files
from minerisk.sweep.runner import JobRunner, Outcome
from minerisk.tracking import RunInfo, Store
from minerisk.tracking.outputs import input_files, run_output
from minerisk.tracking.sweeps import log_jobs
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
    keys = [fingerprint(job.config) for job in jobs]
    reused = _reusable(jobs, keys, outputs)
    # Of the jobs that would be the same fit, the first runs and its twins share that run.
    left = [number for number in range(len(jobs)) if number not in reused]
    firsts = {keys[number]: number for number in reversed(left)}
    twins = [number for number in left if firsts[keys[number]] != number]
    pending = {keys[number]: jobs[number] for number in sorted(firsts.values())}
    tables = [*check_jobs([*pending.values()]), *(run.tags["data_name"] for run in reused.values())]
    name, store = f"sweep {' × '.join(jobs[0].swept)}".strip(), Store.open()
    with store.start_run(min(tables), name, "sweep", tags={"n_jobs": len(jobs)}) as parent:
        swept = [(job.swept, key) for job, key in zip(jobs, keys, strict=True)]
        log_jobs(parent, swept, [run.id for run in reused.values()])
        if reused:
            logger.info(Notice("sweeps.skipping", skipped=len(reused), jobs=len(jobs)))
        if twins:
            logger.info(Notice("sweeps.same_fit", twins=len(twins), jobs=len(jobs)))
        for number, run in reused.items():
            metric = run.params["metric"]
            tell(Outcome(jobs[number].label, run.id, metric, run.metrics.get(metric), reused=True))
        outcomes = _launch([*pending.values()], launcher, parent.id, tell) if pending else []
        by_key = dict(zip(pending, outcomes, strict=True))
        for number in twins:
            outcome = replace(by_key[keys[number]], label=jobs[number].label, reused=True)
            if outcome.run_id:
                restore_files(store, store.get_run(outcome.run_id), outputs[number])
            tell(outcome)
        failed = sum(by_key[keys[number]].run_id is None for number in left)
        parent.set_tags({"n_skipped": len(reused), "n_failed": failed})
        if failed == len(jobs):
            raise _EveryJobFailedError
        return compare([parent.id], output=root)


def _reusable(
    jobs: Sequence[PlannedJob], keys: Sequence[str], outputs: Sequence[Destination]
) -> dict[int, RunInfo]:
    """The earlier runs by the numbers of their jobs, with their files put back."""
    try:
        store = Store.open(create=False)
    except InputError:
        return {}
    reused = {}
    for number, job in enumerate(jobs):
        run = None if job.config["rerun"] else finished_before(store, keys[number])
        if run and restore_files(store, run, outputs[number]):
            reused[number] = run
    return reused


def _launch(
    jobs: list[PlannedJob], launcher: Launcher, parent: str, tell: Callable[[Outcome], None]
) -> list[Outcome]:
    cores = launcher.share_cores(jobs[0].config["jobs"], len(jobs))
    # Under `output`, which a cluster's nodes share.
    launcher.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=".running-", dir=launcher.folder, ignore_cleanup_errors=True
    ) as notes:
        runner = JobRunner(jobs, parent, Path(notes), cores)
        with _following(runner, tell):
            launcher.run(runner)
        return [runner.outcome(number) for number in range(len(jobs))]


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
