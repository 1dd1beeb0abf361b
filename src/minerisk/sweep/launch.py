"""Hands jobs to one of Hydra's launchers, within the cores allowed, and outlives their deaths."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from typing import Any, cast

from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from joblib import effective_n_jobs
from omegaconf import DictConfig

from minerisk.config.adapter import raise_first_failure
from minerisk.config.overrides import quote_text
from minerisk.keys import Cores, Count, checked
from minerisk.sweep.cluster import check_cluster, run_array
from minerisk.sweep.plan import PlannedJob, sweep_folder
from minerisk.sweep.runner import JobRunner, raise_if_interrupted
from minerisk.workers import worker_arguments

_JOBLIB, _SLURM, _LOCAL = "JoblibLauncher", "SlurmLauncher", "LocalLauncher"


class Launcher:
    """The launcher that the sweep's first config names. Making one checks its settings."""

    def __init__(self, context: HydraContext, first: DictConfig, *, studies: bool = False) -> None:
        self._context, self._first, self.folder = context, first, sweep_folder(first)
        self._kind = first.hydra.launcher._target_.rpartition(".")[2]
        self._batch_size = first.hydra.sweeper.max_batch_size
        if self._batch_size is not None:
            checked(Count, self._batch_size, "hydra.sweeper.max_batch_size")
        if self._kind == _JOBLIB:
            checked(Cores, first.hydra.launcher.n_jobs, "hydra.launcher.n_jobs")
        if self._kind == _SLURM:
            check_cluster(studies=studies)
        self._folder_override = f"hydra.sweep.dir={quote_text(str(self.folder))}"
        first.hydra.sweep.dir = str(self.folder).replace("${", "\\${")

    def share_cores(self, allowed: int, count: int) -> int:
        """Split the `allowed` cores between `count` jobs, and give each one's number."""
        settings, cores = self._first.hydra.launcher, effective_n_jobs(allowed)
        if self._kind == _SLURM:
            # The cores here are the login node's, which say nothing about a job's.
            settings.cpus_per_task = settings.cpus_per_task or max(allowed, 1)
            return settings.cpus_per_task
        if self._kind == _JOBLIB:
            workers = cores if settings.n_jobs == -1 else effective_n_jobs(settings.n_jobs)
            # With one worker, joblib would run a lone job in this process, and die with it.
            settings.n_jobs, settings.batch_size = min(workers, max(count, 2)), "1"
            return max(cores // min(workers, count), 1)
        if self._kind == _LOCAL:
            # It starts all the jobs of a batch at once.
            self._batch_size = self._batch_size or cores
            return max(cores // min(self._batch_size, count), 1)
        return cores

    def run(self, runner: JobRunner) -> None:
        """Returns once every job has an outcome."""
        launcher = Plugins.instance().instantiate_launcher(self._context, runner, self._first)
        if self._kind == _JOBLIB:
            # The launcher names its own backend, so `parallel_config` would not reach it.
            cast(Any, launcher).joblib |= worker_arguments()
        numbers = list(range(len(runner.jobs)))
        size = self._batch_size or len(numbers)
        batches = [numbers[start : start + size] for start in range(0, len(numbers), size)]
        while batches:
            batch = batches.pop(0)
            overrides = {number: self._overrides(runner.jobs[number]) for number in batch}
            try:
                if self._kind in (_SLURM, _LOCAL):
                    run_array(launcher, runner, overrides, on_slurm=self._kind == _SLURM)
                else:
                    # Only what keeps a job from leaving its note, as a full disk, is raised.
                    raise_first_failure(launcher.launch([*overrides.values()], batch[0]))
            except Exception as error:
                raise_if_interrupted(error)
                if not isinstance(error, BrokenExecutor):
                    raise
                batches = _after_a_death(runner, batch) + batches

    def _overrides(self, job: PlannedJob) -> list[str]:
        subdir = f"hydra.sweep.subdir={quote_text(job.subdir)}"
        # The store and the user's files are found from the working folder.
        return [*job.overrides, self._folder_override, subdir, "hydra.job.chdir=false"]


def _after_a_death(runner: JobRunner, batch: Sequence[int]) -> list[list[int]]:
    """The batches to try next. Joblib ends every worker when one dies, and does not say which."""
    left = sorted({*batch} - runner.ended())
    if len(batch) == 1:
        for number in left:
            runner.fail(number, "its process died, perhaps for want of memory")
        return []
    suspects = [number for number in left if runner.started(number).exists()] or left[:1]
    others = [number for number in left if number not in suspects]
    return [*([number] for number in suspects), *filter(None, [others])]
