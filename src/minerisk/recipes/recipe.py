"""A recipe: everything that decides how rows become a model, and nothing learned from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from sklearn.base import BaseEstimator

from minerisk.arrays import Ints
from minerisk.keys import Count, Positive, at_least
from minerisk.models.batch import BatchScorer, Params, PlainScorer
from minerisk.recipes.decision import DecisionRule
from minerisk.recipes.fitness import class_weights
from minerisk.recipes.log_scale import Logs

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution
    from optuna.samplers import BaseSampler


@dataclass(frozen=True)
class Tuning:
    space: Mapping[str, "BaseDistribution"]
    sampler: Callable[..., "BaseSampler"]
    population: int
    generations: int


@dataclass(frozen=True)
class Member:
    """One model of a portfolio. A plain model is a portfolio of one."""

    name: str
    estimator: BaseEstimator
    scorer: Callable[..., BatchScorer] = PlainScorer
    tuning: Tuning | None = None
    max_rows: int | None = None
    """The most rows that one fit may see."""
    out_of_fold: Params = field(default_factory=dict)
    """Cheaper settings for the fits that only calibrate and weigh it, such as fewer trees."""
    calibrate: bool = True
    logs: Logs = "none"


@dataclass(frozen=True)
class Recipe:
    imputer: BaseEstimator
    selector: BaseEstimator
    members: tuple[Member, ...]
    metric: str
    miss_cost: float | None = None
    coverage: float = 0.9
    notices: tuple[str, ...] = ()

    def decision_rule(self, y: Ints, n_classes: int) -> DecisionRule:
        """With no stated cost, each class counts equally, unless plain accuracy was asked for."""
        balanced = self.miss_cost is None and self.metric != "accuracy"
        return DecisionRule(class_weights(y, n_classes, balanced), self.miss_cost or 1.0)


@dataclass(frozen=True)
class Budget:
    """A model's default search, which shrinks on large tables by rule and not by the clock."""

    population: Annotated[int, at_least(2)] = 10
    generations: Count = 4
    rows: Count = 1000
    """The largest table that gets the whole budget."""
    power: Positive = 1.0
    """How fast one evaluation's cost grows with the table's size."""

    def for_table(self, n_rows: int) -> tuple[int, int]:
        """Population and generations, each cut by the same factor, to no less than 4 × 2."""
        factor = min(1.0, self.rows / n_rows) ** (self.power / 2)
        return (
            max(round(self.population * factor), min(self.population, 4)),
            max(round(self.generations * factor), min(self.generations, 2)),
        )
