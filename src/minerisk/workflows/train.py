"""`minerisk train`: evaluate a recipe on held-out rows, refit it on all rows, and log it."""

import logging
from dataclasses import dataclass
from pathlib import Path

from minerisk.api.jobs import Job
from minerisk.errors import InputError
from minerisk.evaluation.nested import Progress
from minerisk.evaluation.record import Evaluation
from minerisk.reports.run.report import REPORT_FILES, write_run_report
from minerisk.search.tuner import save_study
from minerisk.tracking import ActiveRun, Store, run_record
from minerisk.tracking.outputs import run_output, run_results
from minerisk.workers import starting_workers

FILES = (*run_record.FILES, *REPORT_FILES, "error.txt")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    evaluation: Evaluation
    run_id: str
    folder: Path
    is_stored: bool
    link: str | None = None
    """The run's page, if a UI is serving it."""


def train(
    job: Job,
    *,
    parent: str | None = None,
    tags: dict[str, str] | None = None,
    swept: dict[str, str] | None = None,
    progress: Progress | None = None,
) -> Trained:
    config, data = job.config, job.data
    output = run_output(config, FILES)
    store = Store.open()
    labels = {
        "data_name": data.name,
        "data_md5": data.source.md5,
    }
    with (
        # Starting them takes about as long as importing MLflow and opening the store.
        starting_workers(job.cores, "minerisk.evaluation.nested"),
        store.start_run(
            data.name,
            run_record.name(config, job.recipe, swept or {}),
            "train",
            parent=parent,
            params=run_record.parameters(config, job.recipe),
            tags=labels | (tags or {}),
        ) as run,
    ):
        evaluation = job.evaluate(progress)
        is_stored = _store_model(run, evaluation)
        run_record.log_results(run, evaluation)
        metrics = run_record.metrics(evaluation)
        with run_results(run, output, config, metrics) as files:
            run_record.write_files(evaluation, files)
            write_run_report(files, evaluation, config["choices"], run.id)
        if config["studies"]:
            _save_studies(evaluation, run.id, store.workspace / "mlruns" / "optuna.db")
    return Trained(evaluation, run.id, output.folder, is_stored, run.link if store.has_ui else None)


def _store_model(run: ActiveRun, evaluation: Evaluation) -> bool:
    """The scores of a model that cannot be stored are worth keeping all the same."""
    try:
        run.log_model(evaluation.final.model)
    except InputError as error:
        logger.warning("The run keeps its scores, but has no model to promote: %s", error)
        return False
    return True


def _save_studies(evaluation: Evaluation, run_id: str, database: Path) -> None:
    fits = {f"split-{i}": searches for i, searches in enumerate(evaluation.searches)}
    database.parent.mkdir(exist_ok=True)
    for fit, searches in (fits | {"final": evaluation.final.searches}).items():
        for member in evaluation.recipe.members:
            if member.tuning:
                name = f"{run_id}/{member.name}/{fit}"
                save_study(searches[member.name], member.tuning.space, database, name)
