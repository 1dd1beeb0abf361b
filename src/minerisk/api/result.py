"""Held-out evaluation and comparison from Python, as records that display in a notebook."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import Self

import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier

from minerisk.api.estimators import HazardClassifier, HazardEstimator, HazardRegressor
from minerisk.api.frames import Column, Rows
from minerisk.api.jobs import Job
from minerisk.errors import InputError
from minerisk.evaluation.intervals import Estimate
from minerisk.evaluation.leaderboard import Contender, leaderboard
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.record import Evaluation
from minerisk.recipes.fitness import TUNABLE
from minerisk.reports.run.conclusion import conclusion
from minerisk.reports.run.summary import score_table
from minerisk.results import Destination


class Score(float):
    """A held-out mean, as a number that also has `low` and `high`: its 95% interval."""

    low: float
    high: float

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        score = cls(estimate.mean)
        score.low, score.high = estimate.low, estimate.high
        return score

    @property
    def mean(self) -> float:
        return float(self)

    def __repr__(self) -> str:
        return f"{self:.4g} (95% interval {self.low:.4g} to {self.high:.4g})"

    def __str__(self) -> str:
        return str(float(self))


@dataclass(frozen=True, repr=False)
class Result:
    """What `evaluate` found.

    Attributes
    ----------
    model : HazardClassifier or HazardRegressor
        A copy, fitted on all the rows.
    """

    model: HazardEstimator
    evaluation: Evaluation = field(repr=False)

    @property
    def scores(self) -> dict[str, Score]:
        """Every metric, by the name that it has in `metrics.json`."""
        return {name: Score.of(found) for name, found in self.evaluation.estimates.items()}

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every held-out prediction, as in `predictions.csv`. `row` is a position in `X`."""
        table = self.evaluation.predictions()
        if isinstance(self.model, HazardClassifier):
            for name in ("actual", "predicted", *self.evaluation.references):
                table[name] = self.model.as_labels(table[name])
        return table

    @property
    def notices(self) -> list[str]:
        """What to know before trusting the scores."""
        return list(self._conclusion()[1])

    def write_report(self, folder: str | PathLike[str], *, overwrite: bool = False) -> Path:
        """Write `report.html` and its figures, and return the page's path.

        Parameters
        ----------
        folder : path
        overwrite : bool, default False
            Also replace files there that minerisk did not write.
        """
        from minerisk.reports.run.report import REPORT_FILES, write_run_report  # Slow to import.

        output = Destination(folder, REPORT_FILES, overwrite=overwrite, flag="overwrite=True")
        with output.writing() as draft:
            write_run_report(draft, self.evaluation, self.model.names(), run_id=None)
        return output.folder / "report.html"

    def __repr__(self) -> str:
        headline, cautions = self._conclusion()
        lines = [headline, self._table().to_string(), *(f"Note: {note}" for note in cautions)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        headline, cautions = self._conclusion()
        notes = "".join(f"<li>{escape(note)}</li>" for note in cautions)
        return f"<p><b>{escape(headline)}</b></p>{self._table().to_html()}<ul>{notes}</ul>"

    def _conclusion(self) -> tuple[str, list[str]]:
        evaluation = self.evaluation
        found = conclusion(evaluation, Losses(evaluation.held_out, evaluation.recipe.metric))
        return f"{found.headline} {found.details[0]}", [
            *found.cautions,
            *found.more_cautions,
            *found.notes,
        ]

    def _table(self) -> pd.DataFrame:
        header, rows = score_table(self.evaluation)
        return pd.DataFrame(rows, columns=header).set_index(header[0]).rename_axis(None)


def evaluate(
    model: BaseEstimator,
    X: Rows,
    y: Column,
    *,
    repeats: int | None = None,
    groups: Column | None = None,
    time: Column | None = None,
    test_size: float = 0.3,
    unseen_groups: bool = True,
    jobs: int = -1,
) -> Result:
    """Score a model on held-out rows, exactly as ``minerisk train`` does.

    Parameters
    ----------
    model : HazardClassifier or HazardRegressor
        It is copied, and its `seed` draws the splits. Any other estimator is wrapped in one.
    X, y, groups, time
        As for `fit`. With neither `groups` nor `time`, the honest split is chosen from the rows.
    repeats : int, optional
        How many splits. By default 50, and fewer for a large table or one in time order.
    test_size : float, default 0.3
        The share of the rows, or of the groups, that a split tests on.
    unseen_groups : bool, default True
        With both `groups` and `time`, False tests on later rows of the same groups.
    jobs : int, default -1
        The cores to use; -1 is all of them. It changes no result.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = HazardClassifier(model="linear", optimizer="none")
    >>> result = evaluate(model, X, y, repeats=3, jobs=1)
    >>> result.scores["balanced_accuracy"] > 0.9, len(result.predictions) > 100
    (True, True)
    """
    if not isinstance(model, HazardEstimator):
        model = HazardClassifier(model) if is_classifier(model) else HazardRegressor(model)
    model = clone(model)
    table = model.read(X, y, groups, time)
    protocol = model.protocol(repeats=repeats, test_size=test_size, unseen_groups=unseen_groups)
    evaluation = Job.of(model, table.data, protocol, jobs).evaluate()
    return Result(model.adopt(evaluation.final.model, table), evaluation)


def compare(results: Mapping[str, Result], *, metric: str | None = None) -> pd.DataFrame:
    """Rank results, and test each against the best and against no skill.

    Parameters
    ----------
    results : dict of str to Result
        Of the same rows, seed and splits, so that their predictions pair up.
    metric : str, optional
        By default, the one that they were all tuned for.

    Returns
    -------
    DataFrame
        A row for each result, the best first, with the columns of `leaderboard.csv`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> models = {name: HazardClassifier(name, optimizer="none") for name in ("dummy", "linear")}
    >>> results = {name: evaluate(m, X, y, repeats=3, jobs=1) for name, m in models.items()}
    >>> compare(results)[["rank", "worse_than_best", "has_skill"]]
            rank  worse_than_best  has_skill
    linear     1            False       True
    dummy      2             True      False
    """
    found = {str(name): result.evaluation for name, result in results.items()}
    if len({each.held_out.splits_hash for each in found.values()}) != 1:
        raise InputError(
            "compare needs results that were tested on the same rows. Evaluate each with the same "
            "X, y, seed, repeats, groups and time."
        )
    tuned_for = {each.recipe.metric for each in found.values()}
    if metric is None and len(tuned_for) > 1:
        raise InputError(f"Choose a metric: these were tuned for {', '.join(sorted(tuned_for))}.")
    first, metric = next(iter(found.values())), metric or tuned_for.pop()
    valid = [name for name in TUNABLE[first.data.schema.task] if name in first.estimates]
    if metric not in valid:
        raise InputError(f"These cannot be compared on {metric}. Choose from: {', '.join(valid)}.")
    contenders = []
    for name, each in found.items():
        missed = each.estimates.get("missed_hazard_rate")
        score = each.estimates[metric]
        contenders.append(
            Contender(name, name, each.held_out, score, missed.mean if missed else None)
        )
    rows = {
        standing.run.label: {
            "rank": standing.rank,
            "metric": metric,
            "score": standing.run.score.mean,
            "low": standing.run.score.low,
            "high": standing.run.score.high,
            "missed_hazard_rate": standing.run.missed_hazard_rate,
            "p_vs_best": standing.p_vs_best,
            "worse_than_best": standing.worse_than_best,
            **{f"p_vs_{name}": skill.p_value for name, skill in standing.skill.items()},
            "has_skill": standing.has_skill,
        }
        for standing in leaderboard(contenders, metric).standings
    }
    return pd.DataFrame.from_dict(rows, orient="index").dropna(axis="columns", how="all")
