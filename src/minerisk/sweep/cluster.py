"""Submits the jobs of Hydra's submitit launchers, waits for them, and cancels them on Ctrl-C."""

import getpass
import logging
import os
import shutil
import subprocess
import time
from collections.abc import Mapping
from typing import Any

from hydra.core.singleton import Singleton

from minerisk.errors import InputError
from minerisk.sweep.runner import JobRunner

logger = logging.getLogger(__name__)

# Spares the controller, and gives a network drive time to show a job's last note.
_QUEUE_SECONDS = 30


def check_cluster(*, studies: bool) -> None:
    """Refuse a SLURM sweep that cannot start, or that would share an SQLite file."""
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


def run_array(
    launcher: Any, runner: JobRunner, overrides: Mapping[int, list[str]], *, on_slurm: bool
) -> None:
    """Submit the numbered jobs as one array, and return once each has an outcome.

    This stands in for the launcher's own `launch`, which keeps its jobs to itself, so that they
    cannot be cancelled, and gives up at the first one that dies.
    """
    from submitit.core.utils import FailedJobError

    executor = _executor(launcher.params, "slurm" if on_slurm else "local")
    state = Singleton.get_state()
    arguments = [
        (words, "hydra.sweep.dir", number, str(number), state)
        for number, words in overrides.items()
    ]
    try:
        submitted = executor.map_array(launcher, *zip(*arguments, strict=True))
    except FailedJobError as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"SLURM refused the sweep: {cause}. Check hydra.launcher.") from None
    jobs = dict(zip(overrides, submitted, strict=True))
    try:
        _wait(runner, jobs, on_slurm=on_slurm)
    except KeyboardInterrupt:
        for job in submitted:
            job.cancel(check=False)
        raise
    for number in jobs.keys() - runner.ended():
        runner.fail(number, f"it died or ran out of time: see {jobs[number].paths.stderr}")


def _executor(settings: Mapping[str, Any], cluster: str) -> Any:
    from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf
    from submitit import AutoExecutor

    # submitit wants the cluster's name before each setting that is not common to all clusters.
    common = vars(BaseQueueConf())
    named = {key if key in common else f"{cluster}_{key}": settings[key] for key in settings}
    folder, timeouts = named.pop("submitit_folder"), named.pop("slurm_max_num_timeout", 0)
    executor = AutoExecutor(folder, cluster, slurm_max_num_timeout=timeouts)
    executor.update_parameters(**named)
    return executor


def _wait(runner: JobRunner, jobs: dict[int, Any], *, on_slurm: bool) -> None:
    if not on_slurm:
        for job in jobs.values():
            job.wait()
        return
    # submitit asks SLURM's accounting, and waits for ever on a cluster that keeps none.
    array = next(iter(jobs.values())).job_id.partition("_")[0]
    logger.info("Submitted %d job(s) to SLURM as %s. Ctrl-C cancels them.", len(jobs), array)
    queued, asked = True, time.monotonic()
    while jobs.keys() - runner.ended():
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
