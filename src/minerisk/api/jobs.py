"""An estimator with its table and splits: what `evaluate` and `minerisk train` both run."""

from dataclasses import dataclass, field, replace
from typing import Self

from minerisk.api.estimators import GROUPS, HazardClassifier, HazardEstimator, HazardRegressor
from minerisk.config.compose import Config
from minerisk.config.schema import TrainConfig
from minerisk.errors import InputError
from minerisk.estimators import is_setting_error
from minerisk.evaluation.external import ExternalScores, load_test_rows
from minerisk.evaluation.nested import Progress, evaluate
from minerisk.evaluation.protocol import Protocol
from minerisk.evaluation.record import Evaluation
from minerisk.evaluation.splits import Splitter
from minerisk.keys import checked
from minerisk.notices import Notice
from minerisk.recipes.recipe import Recipe
from minerisk.tables import Dataset, build_dataset, load_table
from minerisk.tables.spec import FORMULA_TARGET
from minerisk.tracking.versioning import versioning_notice
from minerisk.workspace import find_workspace

RECIPE_KEYS = (*GROUPS, "metric", "miss_cost", "coverage")


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    splitter: Splitter
    cores: int
    config: Config = field(default_factory=dict)
    """Empty for a job that was made in Python."""
    test_rows: Dataset | None = None
    """Those of `eval.test_path`."""

    @classmethod
    def of(
        cls,
        estimator: HazardEstimator,
        data: Dataset,
        protocol: Protocol,
        jobs: int,
        model_name: str | None = None,
    ) -> Self:
        """Finds bad input before any work is done."""
        keys = estimator.plain_keys(jobs)
        splitter = Splitter(protocol.applied_to(data), protocol, keys.seed)
        splitter.outer()
        return cls(estimator.recipe_for(splitter.data, model_name), splitter, keys.jobs)

    @property
    def data(self) -> Dataset:
        return self.splitter.data

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self.data.notices, *self.recipe.notices)

    def evaluate(self, progress: Progress | None = None) -> Evaluation:
        try:
            found = evaluate(self.recipe, self.splitter, jobs=self.cores, progress=progress)
        except ValueError as error:
            # The other steps' settings were tried when the recipe was built.
            if is_setting_error(error):
                raise InputError(f"model: {error}") from None
            raise
        # The gate replays a job on other tables, which the test file was not read for.
        if self.test_rows is None or self.test_rows.schema != self.data.schema:
            return found
        external = ExternalScores.of(found.final.model, self.test_rows)
        metric = self.recipe.metric
        notices = (*external.notices(metric, found.estimates.get(metric)), *found.notices)
        return replace(found, external=external, notices=notices)


def prepare(config: Config) -> Job:
    """The job that a composed config describes."""
    keys = checked(TrainConfig, config)
    data = _load(keys)
    settings = {key: config[key] for key in (*GROUPS, "metric", "coverage", "seed")}
    estimator: HazardEstimator
    if data.schema.levels:
        estimator = HazardClassifier(**settings, miss_cost=keys.miss_cost)
    elif keys.miss_cost is None:
        estimator = HazardRegressor(**settings)
    else:
        raise InputError(
            f"miss_cost applies to classes, and '{data.schema.target}' is a number. Remove it."
        )
    job = Job.of(estimator, data, keys.eval, keys.jobs, keys.choices["model"])
    if keys.eval.test_path:
        job = replace(job, test_rows=load_test_rows(keys.eval.test_path, keys.data, job.data))
    settled = {"metric": job.recipe.metric, "data": config["data"] | {"path": data.source.path}}
    return replace(job, config=config | settled)


def _load(keys: TrainConfig) -> Dataset:
    table = load_table(keys.data)
    notices = [versioning_notice(find_workspace(), table.source)]
    if keys.data.target == FORMULA_TARGET:
        from minerisk.risk.target import closeness_target

        table = table.with_column(
            FORMULA_TARGET, closeness_target(table, keys.risk, keys.data.orders)
        )
        notices.append(Notice("evaluation.formula_target"))
    data = build_dataset(table, keys.data)
    return replace(data, notices=(*data.notices, *filter(None, notices)))
