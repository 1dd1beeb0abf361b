"""The scores of one set of predictions. A score that the rows cannot give is NaN."""

from dataclasses import dataclass
from math import inf, nan

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Bools
from minerisk.evaluation.early_warning import warning_scores
from minerisk.evaluation.held_out import HeldOut
from minerisk.recipes.fitness import area_under_roc, brier
from minerisk.tables.verdicts import ALARM, CLEAR


@dataclass(frozen=True)
class Metric:
    label: str
    higher_is_better: bool
    low: float = 0.0
    high: float = 1.0

    @property
    def direction(self) -> str:
        return f"{'higher' if self.higher_is_better else 'lower'} is better"


METRICS = {
    "accuracy": Metric("accuracy", True),
    "balanced_accuracy": Metric("balanced accuracy", True),
    "recall": Metric("recall", True),
    "precision": Metric("precision", True),
    "f1": Metric("F1", True),
    "kappa": Metric("Cohen's kappa", True, -1),
    "missed_hazard_rate": Metric("missed-hazard rate", False),
    "false_alarm_rate": Metric("false-alarm rate", False),
    "hazards_alarmed": Metric("hazards that alarm", True),
    "hazards_cleared": Metric("hazards cleared", False),
    "safe_alarmed": Metric("safe rows that alarm", False),
    "safe_cleared": Metric("safe rows cleared", True),
    "crossings_caught": Metric("crossings caught", True),
    "warning_minutes": Metric("minutes of warning", True, high=inf),
    "warning_rows": Metric("rows of warning", True, high=inf),
    "false_alarms_a_day": Metric("false alarms a day", False, high=inf),
    "false_alarms_per_1000": Metric("false alarms per 1,000 rows", False, high=inf),
    "roc_auc": Metric("ROC AUC", True),
    "brier": Metric("Brier score", False),
    "coverage": Metric("coverage", True),
    "set_size": Metric("set size", False, 1, inf),
    "interval_width": Metric("interval width", False, high=inf),
    "rmse": Metric("RMSE", False, high=inf),
    "mse": Metric("MSE", False, high=inf),
    "mae": Metric("MAE", False, high=inf),
    "mape": Metric("MAPE (%)", False, high=inf),
    "mre": Metric("MRE", False, high=inf),
    "re_max": Metric("REmax", False, high=inf),
    "r2": Metric("R²", True, -inf),
}


VERDICT_RATES = ("hazards_alarmed", "hazards_cleared", "safe_alarmed", "safe_cleared")


def describe(name: str) -> Metric:
    """A metric of one class is named `METRIC/LABEL`, as in `recall/3`."""
    general, per_class, level = name.partition("/")
    metric = METRICS[general]
    if not per_class:
        return metric
    return Metric(f"{metric.label} of class {level}", metric.higher_is_better)


def scores(held: HeldOut) -> dict[str, float]:
    """Every metric that applies to these entries, pooled."""
    found = {name: _mean(hits[among]) for name, (hits, among) in proportions(held).items()}
    if not held.levels:
        if held.bounds is not None:
            widths = held.bounds[:, 1] - held.bounds[:, 0]
            found["interval_width"] = _mean(widths[np.isfinite(widths)])
        return _errors(held.actual, held.predicted) | found | warning_scores(held)
    recalls = np.array([found[f"recall/{level}"] for level in held.levels])
    tested = recalls[~np.isnan(recalls)]
    # On rows of one class, never raising an alarm would score full marks.
    found["balanced_accuracy"] = _mean(tested) if len(tested) > 1 else nan
    if len(tested) > 1:
        found |= _agreement(held)
    if held.probabilities is not None:
        found["brier"] = _mean(brier(held.probabilities, held.actual))
        if len(held.levels) == 2:
            found["roc_auc"] = float(area_under_roc(held.probabilities[:, 1], held.actual))
    if held.sets is not None:
        found["set_size"] = _mean(held.sets.sum(axis=1))
    if held.ordered:
        # Paper 1 measures these on the class numbers 1, 2, 3.
        errors = _errors(held.actual + 1, held.predicted + 1)
        found |= {name: errors[name] for name in ("re_max", "mre", "rmse", "r2")}
    return found


def proportions(held: HeldOut) -> dict[str, tuple[Bools, Bools]]:
    """The metrics that are a share of some entries: which count, and among which."""
    actual, predicted = held.actual, held.predicted
    every = np.ones(len(actual), dtype=bool)
    shares = verdict_shares(held)
    if held.bounds is not None:
        shares["coverage"] = ((held.bounds[:, 0] <= actual) & (actual <= held.bounds[:, 1]), every)
    if not held.levels:
        return shares
    classes = {level: actual == code for code, level in enumerate(held.levels)}
    shares["accuracy"] = (predicted == actual, every)
    shares |= {f"recall/{level}": (predicted == actual, rows) for level, rows in classes.items()}
    if held.ordered:
        shares["missed_hazard_rate"] = (predicted < actual, actual > 0)
        shares["false_alarm_rate"] = (predicted > actual, actual < len(held.levels) - 1)
    if held.sets is not None:
        covered = held.sets[np.arange(len(actual)), actual]
        shares["coverage"] = (covered, every)
        shares |= {f"coverage/{level}": (covered, rows) for level, rows in classes.items()}
    return shares


def verdict_shares(held: HeldOut) -> dict[str, tuple[Bools, Bools]]:
    """How often hazardous and safe rows alarm, and how often they are cleared."""
    if held.verdict is None or held.hazardous is None:
        return {}
    return {
        f"{rows}_{outcome}": (held.verdict == code, among)
        for rows, among in (("hazards", held.hazardous), ("safe", ~held.hazardous))
        for outcome, code in (("alarmed", ALARM), ("cleared", CLEAR))
    }


def _agreement(held: HeldOut) -> dict[str, float]:
    """Precision and F1 are the dangerous class's of two ordered ones, and else macro averages."""
    actual, predicted, right = (
        np.bincount(codes, minlength=len(held.levels)) / len(held.actual)
        for codes in (held.actual, held.predicted, held.actual[held.actual == held.predicted])
    )
    classes = [1] if held.ordered and len(actual) == 2 else np.flatnonzero(actual + predicted)
    by_chance = actual @ predicted
    return {
        # A class that is never predicted has a precision of 0, as in scikit-learn.
        "precision": _mean((right / np.where(predicted, predicted, 1))[classes]),
        "f1": _mean(2 * right[classes] / (actual + predicted)[classes]),
        "kappa": float((right.sum() - by_chance) / (1 - by_chance)),
    }


def _errors(actual: NDArray, predicted: NDArray) -> dict[str, float]:
    error = np.abs(predicted - actual)
    # A relative error has no meaning at a target of zero, so those rows are left out of it.
    relative = error[actual != 0] / np.abs(actual[actual != 0])
    mse = _mean(np.square(error))
    return {
        "rmse": mse**0.5,
        "mse": mse,
        "mae": _mean(error),
        "mape": 100 * _mean(relative),
        "mre": _mean(relative),
        "re_max": float(relative.max()) if relative.size else nan,
        "r2": 1 - mse / float(np.var(actual)) if np.ptp(actual) else nan,
    }


def _mean(values: NDArray) -> float:
    return float(values.sum() / values.size) if values.size else nan
