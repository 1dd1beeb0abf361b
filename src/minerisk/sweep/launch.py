"""Hands jobs to one of Hydra's launchers, within the cores allowed, and outlives their deaths."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor

from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from joblib import effective_n_jobs, parallel_config
from omegaconf import DictConfig

from minerisk.config.adapter import raise_first_failure
from minerisk.config.overrides import quote_text
from minerisk.config.settings import CORES, check_values, whole
from minerisk.sweep.cluster import check_cluster, waiting_for_all
from minerisk.sweep.grid import sweep_folder
from minerisk.sweep.job import Task, raise_if_interrupted

_JOBLIB, _SLURM, _LOCAL = "JoblibLauncher", "SlurmLauncher", "LocalLauncher"


class Launcher:
    def __init__(self, context: HydraContext, first: DictConfig, *, studies: bool = False) -> None:
        self._context, self._first, self.folder = context, first, sweep_folder(first)
        self._kind = first.hydra.launcher._target_.rpartition(".")[2]
        self._batch_size = first.hydra.sweeper.max_batch_size
        check_values(
            first.hydra.sweeper, {"max_batch_size": whole(1, or_null=True)}, "hydra.sweeper."
        )
        if self._kind == _JOBLIB:
            check_values(first.hydra.launcher, {"n_jobs": CORES}, "hydra.launcher.")
        if self._kind == _SLURM:
            check_cluster(studies=studies)
        self._folder_override = f"hydra.sweep.dir={quote_text(str(self.folder))}"
        first.hydra.sweep.dir = str(self.folder).replace("${", "\\${")

    def share_cores(self, jobs: int, count: int) -> int:
        """Splits `jobs` cores between `count` jobs, and gives the cores for each one's splits."""
        settings, cores = self._first.hydra.launcher, effective_n_jobs(jobs)
        if self._kind == _SLURM:
            # The cores here are the login node's, which say nothing about a job's.
            settings.cpus_per_task = settings.cpus_per_task or max(jobs, 1)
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

    def run(self, task: Task) -> None:
        """Returns once every job has an outcome."""
        launcher = Plugins.instance().instantiate_launcher(self._context, task, self._first)
        numbers = list(range(len(task.cells)))
        size = self._batch_size or len(numbers)
        batches = [numbers[start : start + size] for start in range(0, len(numbers), size)]
        while batches:
            batch = batches.pop(0)
            overrides = [self._overrides(task, number) for number in batch]
            try:
                with (
                    waiting_for_all(task, batch)
                    if self._kind in (_SLURM, _LOCAL)
                    else parallel_config("loky", inner_max_num_threads=1)
                ):
                    # Only what keeps a job from leaving its note, such as a full disk, gets here.
                    raise_first_failure(launcher.launch(overrides, batch[0]))
            except Exception as error:
                raise_if_interrupted(error)
                if not isinstance(error, BrokenExecutor):
                    raise
                batches = _after_a_death(task, batch) + batches

    def _overrides(self, task: Task, number: int) -> list[str]:
        cell = task.cells[number]
        subdir = f"hydra.sweep.subdir={quote_text(cell.subdir)}"
        # The store and the user's files are found from the working folder.
        return [*cell.overrides, self._folder_override, subdir, "hydra.job.chdir=false"]


def _after_a_death(task: Task, batch: Sequence[int]) -> list[list[int]]:
    """The batches to try next. Joblib ends every worker when one dies, and does not say which."""
    left = sorted({*batch} - task.ended())
    if len(batch) == 1:
        for number in left:
            task.fail(number, "its process died, perhaps for want of memory")
        return []
    suspects = [number for number in left if task.started(number).exists()] or left[:1]
    others = [number for number in left if number not in suspects]
    return [*([number] for number in suspects), *filter(None, [others])]
