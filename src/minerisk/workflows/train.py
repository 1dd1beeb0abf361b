"""`minerisk train`: evaluate a recipe on held-out rows, refit it on all rows, and log it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from minerisk.api.jobs import RECIPE_KEYS, Job
from minerisk.config.compose import Config, output_folder
from minerisk.evaluation.nested import Progress
from minerisk.evaluation.record import Evaluation
from minerisk.reports.run.report import write_run_report
from minerisk.search.tuner import save_study
from minerisk.tables.spec import FORMULA_TARGET
from minerisk.tracking import Store, run_record
from minerisk.tracking.outputs import run_files


@dataclass(frozen=True)
class Trained:
    evaluation: Evaluation
    run_id: str
    folder: Path


def train(
    job: Job,
    *,
    parent: str | None = None,
    tags: dict[str, str] | None = None,
    swept: dict[str, str] | None = None,
    progress: Progress | None = None,
) -> Trained:
    config, data = job.config, job.data
    folder, store = output_folder(config), Store.open()
    labels = {
        "data_name": data.name,
        "data_md5": data.source.md5,
        "recipe_hash": _recipe_hash(config),
    }
    with store.start_run(
        data.name,
        run_record.name(config, job.recipe, swept or {}),
        "train",
        parent=parent,
        params=run_record.parameters(config, job.recipe),
        tags=labels | (tags or {}),
    ) as run:
        evaluation, formula = job.evaluate(progress), data.schema.target == FORMULA_TARGET
        run.log_model(evaluation.final.model)
        run_record.log_results(run, evaluation)
        metrics = run_record.metrics(evaluation)
        with run_files(run, config, metrics, [data.source], ["convergence.csv"]) as files:
            run_record.write_files(evaluation, files)
            write_run_report(files, evaluation, config["choices"], run.id, formula=formula)
        if config["studies"]:
            _save_studies(evaluation, run.id, store.workspace / "mlruns" / "optuna.db")
    return Trained(evaluation, run.id, folder)


def _recipe_hash(config: Config) -> str:
    recipe = [config[key] for key in RECIPE_KEYS] + [config["data"]["window"]]
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]


def _save_studies(evaluation: Evaluation, run_id: str, database: Path) -> None:
    fits = {f"split-{i}": searches for i, searches in enumerate(evaluation.searches)}
    database.parent.mkdir(exist_ok=True)
    for fit, searches in (fits | {"final": evaluation.final.searches}).items():
        for member in evaluation.recipe.members:
            if member.tuning:
                name, url = f"{run_id}/{member.name}/{fit}", f"sqlite:///{database.as_posix()}"
                save_study(searches[member.name], member.tuning.space, url, name)
