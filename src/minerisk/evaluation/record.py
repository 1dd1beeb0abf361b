"""What a nested evaluation found. Tracking and reports read this, and nothing else."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from minerisk.arrays import Floats
from minerisk.evaluation.external import ExternalScores
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import Estimate
from minerisk.models.threshold import ThresholdRule
from minerisk.recipes.answers import forecast_columns
from minerisk.recipes.fitting import Fit
from minerisk.recipes.forecast import Forecast
from minerisk.recipes.recipe import Recipe
from minerisk.search.tuner import Search
from minerisk.tables.dataset import Dataset
from minerisk.tables.result_table import for_pandas
from minerisk.tables.verdicts import VERDICTS


@dataclass(frozen=True)
class Convergence:
    """Inner cross-validation losses, averaged over the splits. They are not held-out scores."""

    best: Floats
    """After each evaluation, the least loss so far."""
    mean: Floats
    """After each evaluation, the mean loss of the latest population's worth of candidates."""
    quartiles: Floats
    """2 × evaluations: the lower and upper quartiles of `best` over the splits."""


@dataclass(frozen=True)
class TradeOff:
    """Held-out rates at several values of `miss_cost`."""

    miss_costs: Floats
    missed_hazard_rates: Floats
    false_alarm_rates: Floats


@dataclass(frozen=True)
class Evaluation:
    data: Dataset
    recipe: Recipe
    held_out: HeldOut
    estimates: dict[str, Estimate]
    references: dict[str, dict[str, Estimate]]
    """The same for each of `held_out.references`."""
    training: dict[str, float]
    """The same metrics on the rows that each fit had seen."""
    importances: Floats
    """Splits × columns."""
    blend_weights: dict[str, float]
    """Each member's mean weight over the splits."""
    searches: list[dict[str, Search]]
    """For each split, by member."""
    convergence: Convergence | None
    trade_off: TradeOff | None
    final: Fit
    """Fitted on all rows, so it has no held-out score of its own."""
    honest: HeldOut | None
    """The same recipe under the split that the user switched off, if there is one."""
    rule: ThresholdRule | None
    """The best one-indicator rule on all rows."""
    seconds: float
    notices: tuple[str, ...]
    external: ExternalScores | None = None
    """The final model on the file of `eval.test_path`."""

    @property
    def evaluations(self) -> int:
        """Candidates scored, over all splits."""
        return sum(len(search.losses) for split in self.searches for search in split.values())

    def predictions(self) -> pd.DataFrame:
        """A row for each held-out prediction, beside the truth and the simpler predictions."""
        data, held = self.data, self.held_out
        labels = np.array(held.levels, dtype=object)
        forecast = Forecast(held.predicted, held.probabilities, held.sets, held.bounds, held.chance)
        answers = forecast_columns(forecast, held.levels)
        columns = {name: for_pandas(cells) for name, cells in answers.items()}
        table = {
            "repeat": held.repeat,
            "row": held.row,
            "actual": labels[held.actual] if held.levels else held.actual,
            "predicted": columns.pop("prediction"),
            **columns,
        }
        if held.verdict is not None:
            table["verdict"] = np.array(VERDICTS)[held.verdict]
        for key in filter(held.references.__contains__, self.references):
            table[key] = labels[held.references[key]] if held.levels else held.references[key]
        if data.ids is not None:
            table["id"] = pd.Series(data.ids, index=data.rows)[held.row].to_numpy()
        return pd.DataFrame(table)
