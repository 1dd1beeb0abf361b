"""The name, parameters, metrics and files under which a training run is kept."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from minerisk.config.compose import Config
from minerisk.evaluation import training_rows
from minerisk.evaluation.intervals import estimates
from minerisk.evaluation.record import Evaluation
from minerisk.recipes.fitness import loss_as_metric
from minerisk.recipes.recipe import Recipe
from minerisk.tables import write_table
from minerisk.tracking import ActiveRun, outputs

CURVE_POINTS = 50
FILES = (
    "held_out.npz",
    "honest_held_out.npz",
    training_rows.FILE,
    "predictions.csv",
    "features.csv",
    "convergence.csv",
)


def name(config: Config, recipe: Recipe, swept: Mapping[str, str]) -> str:
    """Such as mcmc-group4-issa-svm, and then whatever else sets it apart in its sweep."""
    searched = any(member.tuning for member in recipe.members)
    groups = ("imputer", "features", *(["optimizer"] if searched else []), "model")
    apart = (f" {key}={value}" for key, value in swept.items() if key not in groups)
    return "-".join(config["choices"][group] for group in groups) + "".join(apart)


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
    flat = {
        "n_rows": len(evaluation.data.y),
        "n_splits": len(evaluation.searches),
        "evaluations": evaluation.evaluations,
        "seconds": evaluation.seconds,
    }
    for key, estimate in evaluation.estimates.items():
        flat |= {key: estimate.mean, f"{key}_low": estimate.low, f"{key}_high": estimate.high}
    for reference, own in evaluation.references.items():
        flat |= {f"{reference}_{key}": estimate.mean for key, estimate in own.items()}
    if evaluation.honest is not None:
        flat |= {f"honest_{key}": found.mean for key, found in estimates(evaluation.honest).items()}
    flat |= {f"train_{key}": value for key, value in evaluation.training.items()}
    if curve := evaluation.convergence:
        flat["inner_cv_fitness"] = float(loss_as_metric(evaluation.recipe.metric, curve.best)[-1])
    return {key: value for key, value in flat.items() if np.isfinite(value)}


def write_files(evaluation: Evaluation, folder: Path) -> None:
    (folder / "held_out.npz").write_bytes(evaluation.held_out.to_bytes())
    if evaluation.honest is not None:
        (folder / "honest_held_out.npz").write_bytes(evaluation.honest.to_bytes())
    rows = training_rows.TrainingRows.of(evaluation.data)
    (folder / training_rows.FILE).write_bytes(rows.to_bytes())
    write_table(evaluation.predictions(), folder / "predictions.csv", for_programs=True)
    write_table(_features(evaluation), folder / "features.csv", for_programs=True)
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
    run.set_tags({name: value for name, value in chosen.items() if value})
    run.log_dataset(evaluation.data.name, evaluation.data.source)
    run.set_tags(
        {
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
    for key in curves.keys() - {"evaluations"}:
        run.log_series(key, curves["evaluations"], curves[key])


def _curves(evaluation: Evaluation) -> dict[str, Any]:
    if (curve := evaluation.convergence) is None:
        return {}
    metric, count = evaluation.recipe.metric, len(curve.best)
    steps = np.unique(np.ceil(np.arange(1, CURVE_POINTS + 1) * count / CURVE_POINTS).astype(int))
    return {
        "evaluations": steps,
        "best_fitness": loss_as_metric(metric, curve.best[steps - 1]),
        "mean_fitness": loss_as_metric(metric, curve.mean[steps - 1]),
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
