"""The default model, `auto`, against an imputer and a 200-tree forest under `mlflow.sklearn`.

The peer is at its quickest: a pickle, with no signature to enforce, that gives only a label.
minerisk adds probabilities, sets, flags, a verdict and its reasons, and uses up to four cores.
Both learn the outburst table, and then a synthetic one of another kind and ten times its length.
The rows to predict are synthetic.
"""

import argparse
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from benchmarks.harness import Timing, show
from benchmarks.processes import OUTBURST, minerisk, race, script, workspace
from minerisk import load_model
from minerisk.tables import write_table
from minerisk.tracking import Store
from tests.serving import model_server

OURS, THEIRS = "models:/ours@champion", "models:/theirs@champion"
CALLS = {1: 40, 500: 10}
"""By the number of rows, the warm calls that are timed together."""


def timings(parts: list[str], many: int) -> Iterator[Timing]:
    for table in pd.read_csv(OUTBURST), synthetic_panels(500):
        with workspace():
            store = _train_both(table)
            rows = partial(new_rows, table.drop(columns="hazard"))
            trained = f"trained on {len(table)} rows"
            if "cold" in parts:
                yield from _cold(rows(10, gappy=True), trained)
            if "many" in parts:
                for gappy in False, True:
                    yield _many(rows(many, gappy), trained)
            batches = [rows(count, gappy) for count in CALLS for gappy in (False, True)]
            if "served" in parts:
                yield from _served(store, batches, trained)
            if "calls" in parts:
                yield from _calls(store, batches, trained)


def synthetic_panels(count: int) -> pd.DataFrame:
    """Twelve correlated indicators, half of them skewed, with gaps and a noisy, curved hazard."""
    random = np.random.default_rng(1)
    causes = random.normal(size=(count, 4))
    signals = causes @ random.normal(size=(4, 12)) / 2 + random.normal(0, 0.5, (count, 12))
    danger = causes[:, 0] + causes[:, 1] * causes[:, 2] / 2 + np.abs(causes[:, 3])
    danger += random.normal(0, 0.4, count)
    readings = np.hstack([np.exp(signals[:, :6] / 2), 50 + 8 * signals[:, 6:]]).round(2)
    table = pd.DataFrame(readings).add_prefix("indicator_")
    hazard = 1 + np.digitize(danger, np.quantile(danger, [0.5, 0.8]))
    return table.mask(random.random(table.shape) < 0.03).assign(hazard=hazard)


def new_rows(known: pd.DataFrame, count: int, gappy: bool) -> pd.DataFrame:
    """Complete rows with 5% noise. If `gappy`, every tenth loses a cell, and 10% of its others."""
    random = np.random.default_rng(0)
    rows = known.dropna().sample(count, replace=True, random_state=random, ignore_index=True)
    rows = (rows * random.normal(1, 0.05, rows.shape)).round(2)
    gaps, tenth = np.zeros(rows.shape, bool), np.arange(0, count, 10)
    if gappy:
        gaps[tenth] = random.random((len(tenth), rows.shape[1])) < 0.1
        gaps[tenth, random.integers(rows.shape[1], size=len(tenth))] = True
    return rows.mask(gaps)


def _train_both(table: pd.DataFrame) -> Store:
    """Each is registered as a champion, and left in a folder: `folder`, and `theirs`."""
    table.to_csv("known.csv", index=False)
    minerisk("train", "data.path=known.csv", "data.target=hazard", "eval.repeats=2", "jobs=1")()
    script("train_forest", "known.csv", "theirs")()
    store = Store.open()
    (run,) = store.finished_runs("train")
    sources = {"ours": run.model_uri, "theirs": Path("theirs").resolve().as_uri()}
    for name, source in sources.items():
        store.client.create_registered_model(name)
        store.client.create_model_version(name, source)
        store.client.set_registered_model_alias(name, "champion", "1")
    shutil.copytree(next(Path("mlruns").rglob("minerisk.json")).parent, "folder")
    return store


def _cold(rows: pd.DataFrame, trained: str) -> Iterator[Timing]:
    write_table(rows, "rows.csv", for_programs=True)
    for how, ours, theirs in ("from a folder", "folder", "theirs"), ("by name", "ours", THEIRS):
        yield race(
            f"Cold `predict` {how}, ten rows, {trained}",
            minerisk("predict", "rows.csv", "--model", ours),
            "mlflow.sklearn script",
            script("predict_rows", "rows.csv", theirs),
            repeats=2,
        )


def _many(rows: pd.DataFrame, trained: str) -> Timing:
    write_table(rows, "rows.csv", for_programs=True)
    case = f"`predict` by name, {_described(rows)}, {trained}"
    ours = minerisk("predict", "rows.csv", "--model", "ours")
    return race(case, ours, "mlflow.sklearn script", script("predict_rows", "rows.csv", THEIRS))


def _served(store: Store, batches: list[pd.DataFrame], trained: str) -> Iterator[Timing]:
    with model_server(store, OURS) as server, model_server(store, THEIRS) as peer_server:
        for rows in batches:
            body = json.dumps({"dataframe_records": json.loads(rows.to_json(orient="records"))})
            with _client(server.url, body) as ours, _client(peer_server.url, body) as theirs:
                yield _warm("Served request", rows, trained, ours, "served mlflow.sklearn", theirs)


def _calls(store: Store, batches: list[pd.DataFrame], trained: str) -> Iterator[Timing]:
    import mlflow

    mlflow.set_tracking_uri(store.uri)
    wrapped = [mlflow.pyfunc.load_model(uri).predict for uri in (OURS, THEIRS)]
    bare = [load_model("folder").predict_table, mlflow.sklearn.load_model(THEIRS).predict]
    for call, peer, pair in (
        ("pyfunc call", "mlflow.sklearn pyfunc", wrapped),
        ("Python `predict_table`", "scikit-learn `predict`", bare),
    ):
        for rows in batches:
            ours, theirs = (partial(predict, rows) for predict in pair)
            yield _warm(call, rows, trained, ours, peer, theirs)


def _warm(
    call: str,
    rows: pd.DataFrame,
    trained: str,
    ours: Callable[[], object],
    peer: str,
    theirs: Callable[[], object],
) -> Timing:
    calls = CALLS[len(rows)]
    return race(
        f"{call}, {_described(rows)}, {trained}",
        lambda: [ours() for _ in range(calls)],
        peer,
        lambda: [theirs() for _ in range(calls)],
        repeats=4,
        units=(calls, calls),
    )


@contextmanager
def _client(url: str, body: str) -> Iterator[Callable[[], None]]:
    """Posts `body` each time that it is called, over one connection."""

    def post() -> None:
        connection.request("POST", "/invocations", body, {"Content-Type": "application/json"})
        if "predictions" not in (answer := json.load(connection.getresponse())):
            raise RuntimeError(answer)

    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        yield post


def _described(rows: pd.DataFrame) -> str:
    gappy = rows.isna().any(axis=None)
    if len(rows) == 1:
        return "one row with gaps" if gappy else "one complete row"
    return f"{len(rows):,} rows, a tenth with gaps" if gappy else f"{len(rows):,} complete rows"


if __name__ == "__main__":
    every = ["cold", "many", "served", "calls"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.predict", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=every, default=every)
    parser.add_argument("--rows", type=int, default=1_000_000, help="how many are many")
    arguments = parser.parse_args()
    show(timings(arguments.parts, arguments.rows))
