"""One job of a sweep, wherever it runs, and the notes by which it reports to the sweep."""

import json
import traceback
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from minerisk.api.jobs import prepare
from minerisk.errors import InputError
from minerisk.results import Destination
from minerisk.sweep.plan import PlannedJob
from minerisk.sweep.resume import fingerprint
from minerisk.tracking.connection import redact
from minerisk.tracking.sweeps import FINGERPRINT
from minerisk.workflows.ingredients import run_tags
from minerisk.workflows.train import train

ERROR_FILE = "error.txt"


def raise_if_interrupted(error: BaseException | None) -> None:
    """Ctrl-C can trip a library's clean-up, and then arrives as that library's own error."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt
        error = error.__context__


@dataclass(frozen=True)
class Outcome:
    """How a job ended."""

    label: str
    run_id: str | None = None
    """None if the job failed."""
    metric: str = ""
    score: float | None = None
    """None if the test sets cannot give the metric."""
    error: str = ""
    reused: bool = False


@dataclass(frozen=True)
class JobRunner:
    """What a launcher calls for each job.

    A launcher returns nothing until all its jobs end, and nothing at all if one of them dies. So
    each job leaves notes in a folder: one as it starts, and one with its outcome.
    """

    jobs: list[PlannedJob]
    parent: str
    notes: Path
    cores: int

    def __call__(self, _: DictConfig) -> None:
        number = [job.subdir for job in self.jobs].index(HydraConfig.get().sweep.subdir)
        self.started(number).touch()
        self._report(number, self._run(self.jobs[number]))

    def started(self, number: int) -> Path:
        """The note that exists once the job has started."""
        return self.notes / f"{number}.started"

    def fail(self, number: int, error: str) -> None:
        """Record the failure of a job whose process has died."""
        self._report(number, Outcome(self.jobs[number].label, error=error))

    def ended(self) -> set[int]:
        """The numbers of the jobs that have an outcome."""
        return {int(note.stem) for note in self.notes.glob("*.json")}

    def outcome(self, number: int) -> Outcome:
        """How the job ended."""
        return Outcome(**json.loads((self.notes / f"{number}.json").read_bytes()))

    def _report(self, number: int, outcome: Outcome) -> None:
        draft = self.notes / f"{number}.draft"
        draft.write_text(json.dumps(asdict(outcome)), encoding="utf-8")
        draft.replace(draft.with_suffix(".json"))

    def _run(self, job: PlannedJob) -> Outcome:
        try:
            # Taken beside the reading: the table may have been edited while the job was queued.
            tags = {FINGERPRINT: fingerprint(job.config), **run_tags(job.config)}
            prepared = prepare(job.config | ({} if "jobs" in job.swept else {"jobs": self.cores}))
            trained = train(prepared, parent=self.parent, tags=tags, swept=job.swept)
        except Exception as error:
            raise_if_interrupted(error)
            folder, details = job.config["output"], redact(traceback.format_exc())
            # The job may have failed because its folder cannot be written.
            with (
                suppress(InputError, OSError),
                Destination(folder, [ERROR_FILE]).writing() as draft,
            ):
                (draft / ERROR_FILE).write_text(details, encoding="utf-8")
            cause = redact(str(error)).strip().partition("\n")[0]
            if not isinstance(error, InputError | OSError):
                cause = f"{type(error).__name__}: {cause} (see {Path(folder, ERROR_FILE)})"
            return Outcome(job.label, error=cause)
        metric = prepared.recipe.metric
        estimate = trained.evaluation.estimates.get(metric)
        return Outcome(job.label, trained.run_id, metric, estimate.mean if estimate else None)
