"""Cold `compare` and `promote` on sweeps in a store of 2,000 runs.

The members are one real 50-split run on the outburst table, with more and more of its predictions
made wrong. The peers are the scripts that one would write with MLflow, scikit-learn and SciPy: they
draw no report, log nothing, and promote without a gate.
"""

import sqlite3
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.harness import Timing, measure, show
from benchmarks.processes import minerisk, python, race, workspace
from minerisk.api.jobs import prepare
from minerisk.config.compose import load_config
from minerisk.evaluation.metrics import scores
from minerisk.tracking import Store
from minerisk.tracking.sweeps import FINGERPRINT, log_jobs
from minerisk.workflows.train import Trained, train

MEMBERS, CROWD = 64, 2000

SEARCH = """
import sys, mlflow
mlflow.set_tracking_uri(sys.argv[1])
runs = mlflow.search_runs(
    experiment_names=["outburst"],
    filter_string=f"tags.mlflow.parentRunId = '{sys.argv[2]}' and tags.minerisk.kind = 'train'",
    order_by=["metrics.balanced_accuracy DESC"],
)
"""
COMPARE = """
import numpy as np
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
best = None
for run_id in runs.run_id:
    path = mlflow.artifacts.download_artifacts(run_id=run_id, artifact_path="held_out.npz")
    held = dict(np.load(path))
    splits = [held["repeat"] == repeat for repeat in range(50)]
    actual, predicted, row = held["actual"], held["predicted"], held["row"]
    score = np.array([balanced_accuracy_score(actual[s], predicted[s]) for s in splits])
    loss = np.bincount(row, actual != predicted) / np.bincount(row)
    if best is None:
        best = score, loss
        continue
    gain = best[0] - score
    t = gain.mean() / np.sqrt(gain.var(ddof=1) * (1 / 50 + 3 / 7))
    print(stats.t.sf(t, 49), stats.ttest_rel(best[1], loss), stats.wilcoxon(best[1], loss))
"""
PROMOTE = """
source, client = runs.artifact_uri[0] + "/model", mlflow.MlflowClient()
mlflow.pyfunc.load_model(source)
client.create_registered_model(sys.argv[3])
version = client.create_model_version(sys.argv[3], source, runs.run_id[0]).version
client.set_registered_model_alias(sys.argv[3], "champion", version)
"""


def timings() -> Iterator[Timing]:
    with workspace():
        store = Store.open()
        overrides = ["model=linear", "optimizer=none", "imputer=mean", "jobs=1"]
        trained = train(prepare(load_config("train", overrides)))
        small, large = (log_sweep(store, trained, size) for size in (MEMBERS, 4 * MEMBERS))
        crowd(store, trained.run_id, CROWD - 5 * MEMBERS)
        first = race(
            f"`compare`, {MEMBERS} runs",
            minerisk("compare", small),
            "MLflow script",
            python("-c", SEARCH + COMPARE, store.uri, small),
        )
        yield first
        seconds, peak = measure(minerisk("compare", large))
        yield Timing(
            f"`compare`, {4 * MEMBERS} runs", seconds, f"{MEMBERS} runs", first.seconds, peak
        )
        yield race(
            f"`promote` the best of {MEMBERS}",
            minerisk("promote", small, "--name", "ours"),
            "MLflow script",
            python("-c", SEARCH + PROMOTE, store.uri, small, "peer"),
        )


def log_sweep(store: Store, trained: Trained, size: int) -> str:
    """The id of a sweep whose members are made from this run."""
    real, held = store.get_run(trained.run_id), trained.evaluation.held_out
    model, rng = store.load_model(real.id), np.random.default_rng(0)
    tags = {key: value for key, value in real.tags.items() if "." not in key}
    with store.start_run("outburst", "sweep", "sweep") as sweep:
        # Four factors, of which the last has as many values as the size needs.
        grid = [*product(range(4), range(4), range(2), range(size // 32))]
        log_jobs(
            sweep, [(dict(zip("abcd", map(str, job), strict=True)), str(job)) for job in grid], []
        )
        for index, job in enumerate(grid):
            tags[FINGERPRINT] = str(job)
            wrong = rng.random(len(held.row)) < 0.4 * index / size
            member = replace(held, predicted=(held.predicted + wrong) % 3)
            params = real.params | {"model.variant": index}
            with (
                store.start_run(
                    "outburst", real.name, "train", parent=sweep.id, params=params, tags=tags
                ) as run,
                tempfile.TemporaryDirectory() as files,
            ):
                Path(files, "held_out.npz").write_bytes(member.to_bytes())
                Path(files, "config.yaml").write_bytes(store.read_artifact(real, "config.yaml"))
                run.log_folder(Path(files))
                run.log_metrics(real.metrics | scores(member))
                if size == MEMBERS:  # Only this sweep is promoted.
                    run.log_model(model)
    return sweep.id


def crowd(store: Store, run_id: str, copies: int) -> None:
    """Copies a run's rows in the database, since logging so many runs would take minutes."""
    ids = [(uuid.uuid4().hex, run_id) for _ in range(copies)]
    with closing(sqlite3.connect(str(store.database))) as database, database:
        for table in ("runs", "params", "tags", "metrics", "latest_metrics"):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            values = ", ".join("?" if name == "run_uuid" else f'"{name}"' for name in columns)
            query = f"INSERT INTO {table} SELECT {values} FROM {table} WHERE run_uuid = ?"
            database.executemany(query, ids)


if __name__ == "__main__":
    show(timings())
