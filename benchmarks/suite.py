"""`model=auto` on a folder of mine tables, beside a random forest and the one-indicator rule.

    python -m benchmarks.suite FOLDER [--seed N] [--repeats N] [--model OPTION]

Each CSV file holds numbers, and the target `y`. docs/benchmarks.md lists the tables. The error is
the Brier score for classes and the RMSE for numbers, on the same shuffled splits for every model.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from minerisk.api.jobs import Job, prepare
from minerisk.config.compose import load_config
from minerisk.evaluation.one_split import fit_rows
from minerisk.recipes.fitness import brier

LEVELS = {"slope": ["data.levels=[1,0]"]}


def job_for(path: Path, model: str, seed: int, repeats: int) -> Job:
    table = ["data=table", f"data.path={path}", "data.target=y", "data.time=none"]
    settings = [f"model={model}", f"seed={seed}", f"eval.repeats={repeats}"]
    return prepare(load_config("train", [*table, *settings, *LEVELS.get(path.stem, [])]))


def error(outputs: np.ndarray, y: np.ndarray) -> float:
    if outputs.ndim == 2:
        return brier(outputs, y).mean()
    return np.sqrt(np.mean(np.square(outputs - y)))


def measure(job: Job) -> pd.Series:
    data, rows = job.data, []
    for number, (train, test) in enumerate(job.splitter.outer(), start=1):
        start = time.process_time()
        model = fit_rows(job.recipe, job.splitter, train, number).model
        row, y = {"seconds": time.process_time() - start}, data.y[test]
        forecast = model.judge(data.X[test]).forecast
        if data.schema.levels:
            row["error"] = error(forecast.probabilities, y)
            row["coverage"] = forecast.sets[np.arange(len(y)), y].mean()
            row["missed"] = (forecast.predicted < y)[y > 0].mean()
        else:
            row["error"] = error(forecast.predicted, y)
            row["coverage"] = np.mean((forecast.bounds[:, 0] <= y) & (y <= forecast.bounds[:, 1]))
        rows.append(row)
    found = pd.DataFrame(rows)
    return pd.Series({**found.mean(), "seconds": found["seconds"].median()})


def forest_error(job: Job) -> float:
    data, errors = job.data, []
    kind = RandomForestClassifier if data.schema.levels else RandomForestRegressor
    for train, test in job.splitter.outer():
        peer = make_pipeline(SimpleImputer(), kind(random_state=0)).fit(
            data.X[train], data.y[train]
        )
        predict = peer.predict_proba if data.schema.levels else peer.predict
        errors.append(error(predict(data.X[test]), data.y[test]))
    return float(np.mean(errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=30)
    parser.add_argument("--model", default="auto")
    args = parser.parse_args()
    rows = {}
    with threadpool_limits(1):
        for path in sorted(args.folder.glob("*.csv")):
            job, rule = (job_for(path, m, args.seed, args.repeats) for m in (args.model, "rule"))
            peers = {"forest": forest_error(job), "rule": measure(rule)["error"]}
            rows[path.stem] = {**measure(job), **peers}
    table = pd.DataFrame(rows).T
    print(table.round(4).to_string())
    for peer in ("forest", "rule"):
        ratios = table[peer] / table["error"]
        mean = np.exp(np.log(ratios).mean())
        print(
            f"{peer}: {mean:.3f} times our error, better on {(ratios < 1).sum()} of {len(ratios)}"
        )


if __name__ == "__main__":
    main()
