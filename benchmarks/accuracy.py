"""Held-out scores of `model=auto` beside its peers, all on the same splits.

    python -m benchmarks.accuracy [FOLDER] [--seed N] [--autogluon PYTHON]

FOLDER holds the third-party tables that docs/benchmarks.md lists. AutoGluon pins older libraries,
so it runs in the environment of another Python.
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from minerisk.api.jobs import Job, prepare
from minerisk.config.compose import load_config
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import estimates
from minerisk.evaluation.nested import evaluate
from minerisk.evaluation.one_split import fit_rows
from minerisk.recipes.preparation import OneHot

MINE_TABLES = {
    "rockburst": ("data.target=MR", "data.time=none", "metric=accuracy"),
    "seismic_bumps": ("data.target=class", "data.time=none"),
    "coalbed_gas": ("data.target=C",),
}
BUNDLED = ("iris", "wine", "breast_cancer", "diabetes")
CLASSIFIERS = {
    "LDA": LinearDiscriminantAnalysis(),
    "logistic": LogisticRegression(max_iter=1000),
    "random forest": RandomForestClassifier(random_state=0),
    "extra trees": ExtraTreesClassifier(random_state=0),
}
REGRESSORS = {
    "ridge": RidgeCV(),
    "random forest": RandomForestRegressor(random_state=0),
    "extra trees": ExtraTreesRegressor(random_state=0),
}
TIMED_FITS = 10


def tables(folder: Path | None, scratch: Path) -> Iterator[tuple[str, tuple[str, ...]]]:
    yield "outburst", ("metric=accuracy",)
    for name, settings in MINE_TABLES.items() if folder else ():
        yield name, ("data=table", f"data.path={folder}/{name}.csv", *settings)
    for name in BUNDLED:
        getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(
            scratch / f"{name}.csv", index=False
        )
        metric = "rmse" if name == "diabetes" else "accuracy"
        own = (f"data.path={scratch / name}.csv", "data.target=target", f"metric={metric}")
        yield name, ("data=table", "data.time=none", *own)


def peer_outputs(job: Job) -> Iterator[tuple[str, np.ndarray]]:
    """Each peer's probabilities or values, for the test rows of all splits end to end."""
    data = job.data
    for name, model in (CLASSIFIERS if data.schema.levels else REGRESSORS).items():
        peer = make_pipeline(SimpleImputer(), StandardScaler(), model)
        method = "predict_proba" if data.schema.levels else "predict"
        outputs = []
        for train, test in job.splitter.outer():
            X = OneHot.of(data.X[train], data.schema.coded)(data.X)
            outputs.append(getattr(peer.fit(X[train], data.y[train]), method)(X[test]))
        yield name, np.concatenate(outputs)


def autogluon_outputs(job: Job, python: str, scratch: Path) -> tuple[np.ndarray, float]:
    """The same, and the median seconds that a fit took."""
    data = job.data
    frame = pd.DataFrame(data.X).add_prefix("x").assign(y=data.y)
    for i in data.schema.coded:
        frame[f"x{i}"] = "c" + frame[f"x{i}"].astype(str)
    frame.to_csv(scratch / "table.csv", index=False)
    splits = [[side.tolist() for side in split] for split in job.splitter.outer()]
    (scratch / "task.json").write_text(json.dumps([len(data.schema.levels), splits]))
    script = Path(__file__).with_name("autogluon_peer.py")
    subprocess.run([python, "-P", script], cwd=scratch, check=True, capture_output=True)
    outputs, seconds = json.loads((scratch / "result.json").read_text())
    return np.array(outputs), float(np.median(seconds))


def fit_seconds(job: Job) -> float:
    seconds = []
    for train, _ in job.splitter.outer()[:TIMED_FITS]:
        start = time.process_time()
        fit_rows(job.recipe, job.splitter, train, 0)
        seconds.append(time.process_time() - start)
    return float(np.median(seconds))


def scored(held: HeldOut, outputs: np.ndarray) -> dict:
    if held.levels:
        return estimates(replace(held, predicted=outputs.argmax(axis=1), probabilities=outputs))
    return estimates(replace(held, predicted=outputs))


def report(name: str, job: Job, autogluon: str | None, scratch: Path) -> Iterator[str]:
    ours = evaluate(job.recipe, job.splitter, jobs=job.config["jobs"])
    peers = {peer: scored(ours.held_out, outputs) for peer, outputs in peer_outputs(job)}
    timing = f"{fit_seconds(job):.2f} s a fit"
    if autogluon:
        outputs, seconds = autogluon_outputs(job, autogluon, scratch)
        peers["AutoGluon"] = scored(ours.held_out, outputs)
        timing += f", AutoGluon {seconds:.2f} s"
    metric = job.recipe.metric
    for shown in [metric, *["roc_auc"] * (metric == "balanced_accuracy")]:
        own = ours.estimates[shown]
        others = ", ".join(f"{peer} {found[shown].mean:.3f}" for peer, found in peers.items())
        yield f"{name} {shown}: auto {own.mean:.3f} ({own.low:.3f} to {own.high:.3f}), {others}"
    coverage = (f"{k} {v.mean:.3f}" for k, v in ours.estimates.items() if k.startswith("coverage"))
    yield f"  {', '.join(coverage)}; {timing}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=50)
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--autogluon", metavar="PYTHON")
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    common = (f"seed={args.seed}", f"eval.repeats={args.repeats}", f"jobs={args.jobs}")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for name, overrides in tables(args.folder, Path(folder)):
            if name in (args.only or [name]):
                job = prepare(load_config("train", [*overrides, *common]))
                print(*report(name, job, args.autogluon, Path(folder)), sep="\n", flush=True)


if __name__ == "__main__":
    main()
