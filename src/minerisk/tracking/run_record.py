"""The name, parameters, metrics and files under which a training run is kept."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from minerisk.config.compose import Config
from minerisk.evaluation import training_rows
from minerisk.evaluation.intervals import Estimate, estimates
from minerisk.evaluation.record import Evaluation
from minerisk.notices import Notice
from minerisk.recipes.fitness import loss_as_metric
from minerisk.recipes.recipe import Recipe
from minerisk.tables import write_table
from minerisk.tracking import ActiveRun, outputs

CURVE_POINTS = 50
FILES = (
    "headline.json",
    "held_out.npz",
    "honest_held_out.npz",
    training_rows.FILE,
    "predictions.csv",
    "features.csv",
    "convergence.csv",
)


def name(config: Config, recipe: Recipe, swept: Mapping[str, str]) -> str:
    """Such as mcmc-group4-issa-svm, after what sets it apart in its sweep: the UI cuts the end."""
    searched = any(member.tuning for member in recipe.members)
    groups = ("imputer", "features", *(["optimizer"] if searched else []), "model")
    steps = "-".join(config["choices"][group] for group in groups)
    apart = [
        value if key in config["choices"] else f"{key.rpartition('.')[2]}={value}"
        for key, value in swept.items()
    ]
    return f"{' '.join(apart)} ({steps})" if apart else steps


def parameters(config: Config, recipe: Recipe) -> dict[str, object]:
    """A portfolio is listed by its members' names, and the budget is the one that was used."""
    if "members" in config["model"]:
        config = config | {"model": {"members": [member.name for member in recipe.members]}}
    flat = outputs.parameters(config)
    for member in recipe.members:
        if member.tuning:
            flat["optimizer.population"] = member.tuning.population
            flat["optimizer.generations"] = member.tuning.generations
    return flat


def metrics(evaluation: Evaluation) -> dict[str, float]:
    """Held-out means have plain names. Every other score carries a prefix that says what it is."""
    flat: dict[str, float] = {
        "n_rows": len(evaluation.data.y),
        "n_splits": len(evaluation.searches),
        "evaluations": evaluation.evaluations,
        "seconds": evaluation.seconds,
    }
    flat |= _with_intervals(evaluation.estimates)
    if (external := evaluation.external) is not None:
        flat["test_n_rows"] = len(external.data.y)
        flat |= _with_intervals(external.estimates, "test_")
    for reference, own in evaluation.references.items():
        flat |= {f"{reference}_{key}": estimate.mean for key, estimate in own.items()}
    if evaluation.honest is not None:
        flat |= {f"honest_{key}": found.mean for key, found in estimates(evaluation.honest).items()}
    flat |= {f"train_{key}": value for key, value in evaluation.training.items()}
    if curve := evaluation.convergence:
        flat["inner_cv_fitness"] = float(loss_as_metric(evaluation.recipe.metric, curve.best)[-1])
    return {key: value for key, value in flat.items() if np.isfinite(value)}


def _with_intervals(scores: Mapping[str, Estimate], prefix: str = "") -> dict[str, float]:
    return {
        f"{prefix}{key}{end}": value
        for key, score in scores.items()
        for end, value in (("", score.mean), ("_low", score.low), ("_high", score.high))
    }


def headline(evaluation: Evaluation) -> dict[str, float]:
    """The few metrics to look at first: the tuned one, what to judge it by, and the safety ones."""
    metric, every = evaluation.recipe.metric, metrics(evaluation)
    names = [metric, f"{metric}_low", f"{metric}_high", f"baseline_{metric}"]
    names += [f"test_{metric}", "missed_hazard_rate", "false_alarm_rate", "coverage"]
    return {name: every[name] for name in names if name in every}


def write_files(evaluation: Evaluation, folder: Path) -> None:
    features = _features(evaluation)
    # DVC plots these. It cannot read them from a CSV file that has a byte-order mark.
    importances = features[["indicator", "importance"]].dropna().to_dict("records")
    text = json.dumps(headline(evaluation) | {"importances": importances}, indent=2)
    (folder / "headline.json").write_text(text + "\n", encoding="utf-8", newline="\n")
    (folder / "held_out.npz").write_bytes(evaluation.held_out.to_bytes())
    if evaluation.honest is not None:
        (folder / "honest_held_out.npz").write_bytes(evaluation.honest.to_bytes())
    rows = training_rows.TrainingRows.of(evaluation.data)
    (folder / training_rows.FILE).write_bytes(rows.to_bytes())
    write_table(evaluation.predictions(), folder / "predictions.csv", for_programs=True)
    write_table(features, folder / "features.csv", for_programs=True)
    if curves := _curves(evaluation):
        pd.DataFrame(curves).to_csv(folder / "convergence.csv", index=False)


def log_results(run: ActiveRun, evaluation: Evaluation) -> None:
    data = evaluation.data
    chosen = {
        "split": data.split,
        "split_group": data.group_column,
        "split_time": data.time_column,
        "left_out": ", ".join(data.left_out),
    }
    target = pd.Series(dtype="str" if data.schema.levels else float)
    columns = evaluation.final.model.example().assign(**{data.schema.target: target})
    run.log_dataset(data.name, data.source, columns)
    if external := evaluation.external:
        run.log_dataset(external.data.name, external.data.source, columns, use="test")
    scores = headline(evaluation)
    listing = ", ".join(f"{name} {value:.3g}" for name, value in scores.items())
    run.log_headline(scores, Notice("store.held_out", scores=listing))
    run.set_tags(
        {
            **{name: value for name, value in chosen.items() if value},
            # The UI shows tags at the top of a run's page, and as a column of the runs.
            "score": listing.partition(",")[0],
            "splits_hash": evaluation.held_out.splits_hash,
            "target_hash": training_rows.TrainingRows.of(evaluation.data).target_hash,
        }
    )
    run.log_params(
        {
            f"tuned.{member}.{key}": value
            for member, search in evaluation.final.searches.items()
            for key, value in search.best_params.items()
        }
    )
    curves = _curves(evaluation)
    for key in curves.keys() & {"best_fitness", "mean_fitness"}:
        run.log_series(key, curves["evaluations"], curves[key])


def _curves(evaluation: Evaluation) -> dict[str, Any]:
    if (curve := evaluation.convergence) is None:
        return {}
    metric, count = evaluation.recipe.metric, len(curve.best)
    steps = np.unique(np.ceil(np.arange(1, CURVE_POINTS + 1) * count / CURVE_POINTS).astype(int))
    # Where a higher metric is better, the loss has its quartiles the other way round.
    quartiles = np.stack([loss_as_metric(metric, each[steps - 1]) for each in curve.quartiles])
    return {
        "evaluations": steps,
        "best_fitness": loss_as_metric(metric, curve.best[steps - 1]),
        "mean_fitness": loss_as_metric(metric, curve.mean[steps - 1]),
        "best_q1": quartiles.min(axis=0),
        "best_q3": quartiles.max(axis=0),
    }


def _features(evaluation: Evaluation) -> pd.DataFrame:
    """The final fit's ranking, beside the held-out importance."""
    grades, kept = evaluation.final.model.blend.preparation.grades()
    return pd.DataFrame(
        {
            "indicator": evaluation.data.schema.columns,
            "grade": np.nan if grades is None else grades,
            "kept": kept.astype(int),
            "importance": evaluation.importances.mean(axis=0),
        }
    )
