"""Cold, bulk and served prediction, against a scikit-learn SVM from the same MLflow registry.

The peer fills gaps with means and prints a label. minerisk predicts each row that has a gap 17
times, to learn what the gap could change, and uses up to four cores. The tables are synthetic.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import Timing, show
from benchmarks.processes import OUTBURST, minerisk, python, race, synthetic_faces, workspace
from minerisk.tables import write_table
from minerisk.tracking import Store
from tests.serving import model_server

SVM, AUTO, THEIRS = (f"models:/{name}@champion" for name in ("svm", "auto", "theirs"))
PEER_SCRIPT = f"""
import sys, mlflow, pandas
mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
model = mlflow.sklearn.load_model("{THEIRS}")
rows = pandas.read_csv("rows.csv")
rows.assign(prediction=model.predict(rows)).to_csv(sys.stdout, index=False)
"""
REQUESTS = 50


def timings() -> Iterator[Timing]:
    rows = synthetic_faces(1_000_000).drop(columns="hazard")
    with workspace():
        store = _register_all()
        for model, count, repeats in (SVM, 10, 2), (SVM, len(rows), 1), (AUTO, len(rows), 1):
            write_table(rows[:count], "rows.csv", for_programs=True)
            yield race(
                f"Cold `predict`, {'SVM' if model == SVM else 'auto'}, {count:,} rows with gaps",
                minerisk("predict", "rows.csv", "--model", model),
                "mlflow.sklearn (pickle) script",
                python("-c", PEER_SCRIPT),
                repeats=repeats,
            )
        yield from _warm(store, rows[rows.isna().any(axis=1)])


def _warm(store: Store, gappy: pd.DataFrame) -> Iterator[Timing]:
    from mlflow import pyfunc, set_tracking_uri

    set_tracking_uri(store.uri)
    loaded = [pyfunc.load_model(uri).predict for uri in (SVM, THEIRS)]
    with model_server(store, SVM) as server, model_server(store, THEIRS) as peer_server:
        for count in 1, 500:
            rows, size = gappy[:count], "one row" if count == 1 else f"{count} rows"
            ours, theirs = (partial(predict, rows) for predict in loaded)
            yield race(f"pyfunc call, {size} with gaps", ours, "mlflow.sklearn", theirs, repeats=9)
            ours, theirs = (_requests(each.url, rows) for each in (server, peer_server))
            yield race(
                f"Served request, {size} with gaps",
                ours,
                "served mlflow.sklearn",
                theirs,
                repeats=2,
                units=(REQUESTS, REQUESTS),
            )


def _register_all() -> Store:
    store, sources = Store.open(), {}
    for name in "svm", "auto":
        minerisk("train", f"model={name}", "eval.repeats=2", "jobs=1")()
        sources[name] = max(store.finished_runs("train"), key=lambda run: run.start_time).model_uri
    import mlflow.sklearn

    table = pd.read_csv(OUTBURST)
    hazard = table.pop("hazard")
    peer = make_pipeline(SimpleImputer(), StandardScaler(), SVC()).fit(table, hazard)
    theirs = store.workspace / "peer"
    mlflow.sklearn.save_model(peer, theirs, serialization_format="pickle", pip_requirements=[])
    for name, source in (sources | {"theirs": theirs.as_uri()}).items():
        store.client.create_registered_model(name)
        store.client.create_model_version(name, source)
        store.client.set_registered_model_alias(name, "champion", "1")
    return store


def _requests(url: str, rows: pd.DataFrame) -> Callable[[], None]:
    body = json.dumps({"dataframe_records": json.loads(rows.to_json(orient="records"))})

    def post() -> None:
        connection = HTTPConnection(urlsplit(url).netloc)
        for _ in range(REQUESTS):
            connection.request("POST", "/invocations", body, {"Content-Type": "application/json"})
            if "predictions" not in (answer := json.load(connection.getresponse())):
                raise RuntimeError(answer)
        connection.close()

    return post


if __name__ == "__main__":
    show(timings())
