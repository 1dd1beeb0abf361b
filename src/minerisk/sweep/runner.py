"""One job of a sweep, wherever it runs, and the notes by which it reports to the sweep."""

import json
import traceback
from dataclasses import asdict, dataclass
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from minerisk.api.jobs import prepare
from minerisk.config.compose import output_folder
from minerisk.errors import InputError
from minerisk.sweep.plan import PlannedJob
from minerisk.sweep.resume import FINGERPRINT, code_version, fingerprint
from minerisk.tracking.connection import redact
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
        return self.notes / f"{number}.started"

    def fail(self, number: int, error: str) -> None:
        """For a job that cannot speak for itself."""
        self._report(number, Outcome(self.jobs[number].label, error=error))

    def ended(self) -> set[int]:
        return {int(note.stem) for note in self.notes.glob("*.json")}

    def outcome(self, number: int) -> Outcome:
        return Outcome(**json.loads((self.notes / f"{number}.json").read_bytes()))

    def _report(self, number: int, outcome: Outcome) -> None:
        draft = self.notes / f"{number}.draft"
        draft.write_text(json.dumps(asdict(outcome)), encoding="utf-8")
        draft.replace(draft.with_suffix(".json"))

    def _run(self, job: PlannedJob) -> Outcome:
        error_file = output_folder(job.config) / ERROR_FILE
        error_file.unlink(missing_ok=True)
        try:
            # Taken beside the reading: the table may have been edited while the job was queued.
            tags = {FINGERPRINT: fingerprint(job.config), "code_version": code_version()}
            prepared = prepare(job.config | ({} if "jobs" in job.swept else {"jobs": self.cores}))
            trained = train(prepared, parent=self.parent, tags=tags, swept=job.swept)
        except Exception as error:
            raise_if_interrupted(error)
            error_file.write_text(redact(traceback.format_exc()), encoding="utf-8")
            cause = redact(str(error)).strip().partition("\n")[0]
            if not isinstance(error, InputError | OSError):
                cause = f"{type(error).__name__}: {cause} (see {error_file})"
            return Outcome(job.label, error=cause)
        metric = prepared.recipe.metric
        estimate = trained.evaluation.estimates.get(metric)
        return Outcome(job.label, trained.run_id, metric, estimate.mean if estimate else None)
