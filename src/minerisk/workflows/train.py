"""`minerisk train`: evaluate a recipe on held-out rows, refit it on all rows, and log it."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path

from sklearn.utils._param_validation import InvalidParameterError

from minerisk.config.compose import Config, output_folder, section
from minerisk.config.recipe import build_recipe
from minerisk.config.settings import check_settings
from minerisk.errors import InputError, SettingError
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.nested import Progress, evaluate
from minerisk.evaluation.protocol import Protocol
from minerisk.evaluation.record import Evaluation
from minerisk.evaluation.splits import Splitter
from minerisk.recipes.predictor import HazardModel
from minerisk.recipes.recipe import Recipe
from minerisk.reports.run.report import write_run_report
from minerisk.search.tuner import save_study
from minerisk.tables import Dataset, DataSpec, build_dataset, load_table
from minerisk.tracking import Store, run_record
from minerisk.tracking.outputs import run_files
from minerisk.tracking.versioning import versioning_notice
from minerisk.workspace import find_workspace

FORMULA_TARGET = "topsis_closeness"
"""As `data.target`, it stands for the closeness under the `risk` settings."""
RECIPE_KEYS = ("imputer", "features", "optimizer", "model", "metric", "miss_cost", "coverage")


@dataclass(frozen=True)
class Job:
    """A config that has been checked, with its table read and its recipe built."""

    config: Config
    recipe: Recipe
    splitter: Splitter

    @property
    def data(self) -> Dataset:
        return self.splitter.data

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self.data.notices, *self.recipe.notices)


@dataclass(frozen=True)
class Trained:
    evaluation: Evaluation
    run_id: str
    folder: Path


def prepare(config: Config) -> Job:
    """Finds bad input before anything is written."""
    check_settings(config)
    protocol = Protocol(**config["eval"])
    data = protocol.applied_to(_load(config))
    splitter = Splitter(data, protocol, config["seed"])
    splitter.outer()
    recipe = build_recipe(config, data)
    settled = {"metric": recipe.metric, "data": config["data"] | {"path": data.source.path}}
    return Job(config | settled, recipe, splitter)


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
        evaluation, formula = _evaluate(job, progress), _is_formula(config)
        run.log_model(HazardModel.of(data, evaluation.final.forecaster))
        run_record.log_results(run, evaluation)
        metrics = run_record.metrics(evaluation)
        with run_files(run, config, metrics, [data.source], ["convergence.csv"]) as files:
            run_record.write_files(evaluation, files)
            write_run_report(files, evaluation, config["choices"], run.id, formula=formula)
        if config["studies"]:
            _save_studies(evaluation, run.id, store.workspace / "mlruns" / "optuna.db")
    return Trained(evaluation, run.id, folder)


def held_out_of(recipe_config: Config, on_config: Config) -> tuple[HeldOut, str]:
    """One run's recipe on another's data, splits and metric, and the MD5 of the data read."""
    borrowed = {key: recipe_config[key] for key in (*RECIPE_KEYS, "choices") if key != "metric"}
    job = prepare(on_config | borrowed)
    return _evaluate(job, None).held_out, job.data.source.md5


def _evaluate(job: Job, progress: Progress | None) -> Evaluation:
    try:
        return evaluate(job.recipe, job.splitter, jobs=job.config["jobs"], progress=progress)
    except (SettingError, InvalidParameterError) as error:
        # The other steps' settings were tried when the recipe was built.
        raise InputError(f"model: {error}") from None


def _load(config: Config) -> Dataset:
    spec = section(DataSpec, config["data"], "data")
    table = load_table(spec)
    notices = [versioning_notice(find_workspace(), table.source)]
    if _is_formula(config):
        from minerisk.workflows.score import closeness_target

        closeness = closeness_target(table, config.get("risk", {}))
        table = table.with_column(FORMULA_TARGET, closeness)
        notices.append(
            "The target is the TOPSIS closeness, so these scores measure the approximation of a "
            "formula, not skill at predicting fires. `minerisk score` gives the formula exactly."
        )
    data = build_dataset(table, spec)
    return replace(data, notices=(*data.notices, *filter(None, notices)))


def _is_formula(config: Config) -> bool:
    return bool(config["data"]["target"] == FORMULA_TARGET)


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
