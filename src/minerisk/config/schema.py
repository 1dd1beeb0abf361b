"""Every key of `train`, `score` and `imputers`. docs/configuration.md explains them.

`minerisk.keys.checked` validates a config, or a part of one, against these classes. The sections
that a lower layer reads are declared there: `DataSpec`, `RiskSpec`, `Protocol` and `Budget`.
The gate validates configs that earlier releases stored, so a new key needs a default.
"""

from dataclasses import dataclass, field
from typing import Annotated, Any

from minerisk.errors import InputError
from minerisk.evaluation.protocol import Protocol
from minerisk.keys import Cores, Count, Positive, Seed, Share, Switch, at_least, unknown_key
from minerisk.recipes.log_scale import Logs
from minerisk.recipes.recipe import Budget
from minerisk.risk.spec import RiskSpec
from minerisk.tables.spec import DataSpec, Name

Node = dict[str, Any]
"""Keys that another class checks: a `_target_` with its arguments, or a search space."""


@dataclass(frozen=True)
class MemberKeys:
    """A model's YAML, or one entry under a portfolio's `members`."""

    classifier: Node | None = None
    regressor: Node | None = None
    batch_scorer: str = "minerisk.models.batch.PlainScorer"
    space: Node = field(default_factory=dict)
    classifier_space: Node = field(default_factory=dict)
    regressor_space: Node = field(default_factory=dict)
    budget: Budget = field(default_factory=Budget)
    out_of_fold: Node = field(default_factory=dict)
    calibrate: Switch = True
    logs: Logs = "none"
    max_rows: Annotated[int, at_least(10)] | None = None
    only_up_to: Count | None = None


@dataclass(frozen=True)
class ModelKeys(MemberKeys):
    """The `model` section: one model's keys, or else `members`. A null member is left out."""

    members: dict[str, MemberKeys | None] | None = None

    def __post_init__(self) -> None:
        for key, default in vars(MemberKeys()).items():
            if self.members is not None and getattr(self, key) != default:
                raise InputError(unknown_key(f"model.{key}", ["members"]))


@dataclass(frozen=True)
class OptimizerKeys:
    """The `optimizer` section. With no budget, the model's own applies."""

    sampler: Node | None
    population: Annotated[int, at_least(2)] | None = None
    generations: Count | None = None


@dataclass(frozen=True, kw_only=True)
class PlainKeys:
    """The top-level keys that the Python estimators take too."""

    metric: str | None
    miss_cost: Positive | None
    coverage: Share
    seed: Seed
    jobs: Cores


@dataclass(frozen=True, kw_only=True)
class _CommandKeys:
    data: DataSpec
    seed: Seed
    output: Name
    overwrite: Switch = False
    choices: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class TrainConfig(PlainKeys, _CommandKeys):
    """The config of `minerisk train`."""

    imputer: Node
    features: Node
    optimizer: OptimizerKeys
    model: ModelKeys
    eval: Protocol
    risk: RiskSpec = field(default_factory=RiskSpec)
    accelerator: str
    lstm_shortcut: Switch
    studies: Switch
    rerun: Switch


@dataclass(frozen=True, kw_only=True)
class ScoreConfig(_CommandKeys):
    """The config of `minerisk score`."""

    imputer: Node
    risk: RiskSpec


@dataclass(frozen=True, kw_only=True)
class ImputersConfig(_CommandKeys):
    """The config of `minerisk imputers`. A null imputer is left out."""

    imputers: dict[str, Node | None]
    hide: Share
    repeats: Count | None
