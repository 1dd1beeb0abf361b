"""Waits for the jobs of Hydra's submitit launchers, and cancels them on Ctrl-C."""

import getpass
import logging
import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from minerisk.errors import InputError
from minerisk.sweep.job import Task

logger = logging.getLogger(__name__)

# Spares the controller, and gives a network drive time to show a job's last note.
_QUEUE_SECONDS = 30


def check_cluster(*, studies: bool) -> None:
    if studies:
        raise InputError(
            "studies=true writes an SQLite file, which several machines cannot safely share. "
            "Leave it out, and repeat the job that interests you on one machine."
        )
    # Opening the store to ask it would create the very file that is refused.
    if (os.environ.get("MLFLOW_TRACKING_URI", "").strip() or "sqlite").startswith("sqlite"):
        raise InputError(
            "several machines cannot safely share an SQLite store. Start `mlflow server` on "
            "PostgreSQL, where every node can reach it, and set "
            "MLFLOW_TRACKING_URI=http://HOST:PORT. On one machine, use hydra/launcher=joblib."
        )
    if not shutil.which("sbatch"):
        raise InputError(
            "SLURM's sbatch is not on PATH. Start the sweep on the cluster's login node, or use "
            "hydra/launcher=joblib."
        )


@contextmanager
def waiting_for_all(task: Task, batch: Sequence[int]) -> Iterator[None]:
    """The launcher keeps its jobs to itself, and would give up at the first one that dies."""
    from submitit import AutoExecutor
    from submitit.core.utils import FailedJobError

    submit = AutoExecutor.map_array

    def submit_and_wait(*arguments: Any) -> list[Any]:
        try:
            jobs = dict(zip(batch, submit(*arguments), strict=True))
        except FailedJobError as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"SLURM refused the sweep: {cause}. Check hydra.launcher.") from None
        try:
            _wait(task, jobs, on_slurm=arguments[0].cluster == "slurm")
        except KeyboardInterrupt:
            for job in jobs.values():
                job.cancel(check=False)
            raise
        for number in jobs.keys() - task.ended():
            task.fail(number, f"it died or ran out of time: see {jobs[number].paths.stderr}")
        return []

    with patch.object(AutoExecutor, "map_array", submit_and_wait):
        yield


def _wait(task: Task, jobs: dict[int, Any], *, on_slurm: bool) -> None:
    if not on_slurm:
        for job in jobs.values():
            job.wait()
        return
    # submitit asks SLURM's accounting, and waits for ever on a cluster that keeps none.
    array = next(iter(jobs.values())).job_id.partition("_")[0]
    logger.info("Submitted %d job(s) to SLURM as %s. Ctrl-C cancels them.", len(jobs), array)
    queued, asked = True, time.monotonic()
    while jobs.keys() - task.ended():
        time.sleep(1)
        if time.monotonic() - asked > _QUEUE_SECONDS:
            if not queued:
                return
            queued, asked = _is_queued(array), time.monotonic()


def _is_queued(array: str) -> bool:
    command = ["squeue", "--all", "--noheader", "--format=%F", f"--user={getpass.getuser()}"]
    answer = subprocess.run(command, capture_output=True)
    # A controller that does not answer has not lost the jobs.
    return answer.returncode != 0 or array.encode() in answer.stdout.split()
