"""A composed config as a job: its table, its splits and the model to evaluate."""

from dataclasses import dataclass, replace

from sklearn.utils._param_validation import InvalidParameterError

from minerisk.config.compose import Config, section
from minerisk.config.recipe import build_recipe
from minerisk.config.settings import check_settings
from minerisk.errors import InputError, SettingError
from minerisk.evaluation.nested import Progress, evaluate
from minerisk.evaluation.protocol import Protocol
from minerisk.evaluation.record import Evaluation
from minerisk.evaluation.splits import Splitter
from minerisk.recipes.recipe import Recipe
from minerisk.risk.spec import RiskSpec
from minerisk.tables import Dataset, DataSpec, build_dataset, load_table
from minerisk.tables.spec import FORMULA_TARGET
from minerisk.tracking.versioning import versioning_notice
from minerisk.workspace import find_workspace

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

    def evaluate(self, progress: Progress | None = None) -> Evaluation:
        try:
            return evaluate(self.recipe, self.splitter, jobs=self.config["jobs"], progress=progress)
        except (SettingError, InvalidParameterError) as error:
            # The other steps' settings were tried when the recipe was built.
            raise InputError(f"model: {error}") from None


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


def _load(config: Config) -> Dataset:
    spec = section(DataSpec, config["data"], "data")
    table = load_table(spec)
    notices = [versioning_notice(find_workspace(), table.source)]
    if spec.target == FORMULA_TARGET:
        from minerisk.risk.target import closeness_target

        closeness = closeness_target(table, section(RiskSpec, config.get("risk", {}), "risk"))
        table = table.with_column(FORMULA_TARGET, closeness)
        notices.append(
            "The target is the TOPSIS closeness, so these scores measure the approximation of a "
            "formula, not skill at predicting fires. `minerisk score` gives the formula exactly."
        )
    data = build_dataset(table, spec)
    return replace(data, notices=(*data.notices, *filter(None, notices)))
