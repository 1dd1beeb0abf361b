"""Writes a workspace as a user of one release would have made it, as workspace_VERSION.zip.

Run it with that release installed, or its source first on the path:

    PYTHONPATH=RELEASE/src python tests/stored/freeze_workspace.py

The options and the script are those of the manual of release 0.1.
"""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import minerisk

FILES = {
    "conf/data/my_mine.yaml": """\
defaults:
  - table

name: my_mine
path: ${workspace:}/data/outburst_log.xlsx
target: 突出危险性
levels: [低, 中, 高]
""",
    "conf/model/neighbours.yaml": """\
classifier: {_target_: sklearn.neighbors.KNeighborsClassifier}
regressor: {_target_: sklearn.neighbors.KNeighborsRegressor}
space:
  n_neighbors: {low: 1, high: 9}
  weights: {choices: [uniform, distance]}
budget: {population: 5, generations: 2}
""",
    "conf/optimizer/sobol.yaml": """\
population: null
generations: null
sampler: {_target_: optuna.samplers.QMCSampler, scramble: true}
""",
    "script.py": """\
import json

import mlflow
import numpy as np
import optuna
import pandas as pd

from minerisk.evaluation import diebold_mariano
from minerisk.features import GreyRelationalSelector
from minerisk.impute import GapSampler, MCMCImputer
from minerisk.risk import TopsisScorer, ahp_weights, rank_sites
from minerisk.search import ISSASampler
from minerisk.tables import DataSpec, encode, load_dataset, read_table
from minerisk.tracking import Store
from minerisk.workflows.predict import open_model, predict_file

found = {}

store = Store.open(create=False)
run = store.latest_run("train")
found["accuracy"] = run.metrics["accuracy"]
found["has a link"] = run.id in run.link
found["held-out file"] = len(store.read_artifact(run, "predictions.csv"))
store.load_model(run.id)

result = predict_file(open_model("my_mine"), "data/today.csv")
found["labels"] = list(result["prediction"])

mlflow.set_tracking_uri(store.uri)
model = mlflow.pyfunc.load_model("models:/my_mine@champion")
result = model.predict(pd.read_csv("data/today.csv"), params={"explain": True})
found["labels through MLflow"] = list(result["prediction"])

spec = DataSpec(path="data/outburst_log.xlsx", target="突出危险性", levels=["低", "中", "高"])
data = load_dataset(spec)
found["shapes"] = [*data.X.shape, *encode(data.schema, read_table("data/today.csv").frame).X.shape]

imputer = MCMCImputer(random_state=0).fit(data.X)
filled = imputer.transform(data.X)
sampler = GapSampler(imputer, draws=16, random_state=0).fit(data.X)
found["completions"] = sampler.sample(data.X).shape
found["ranking"] = GreyRelationalSelector(k=4).fit(filled, data.y).ranking_.tolist()

study = optuna.create_study(sampler=ISSASampler(population_size=10, generations=3, seed=0))
study.optimize(lambda trial: (trial.suggest_float("x", -5, 5) - 3) ** 2, n_trials=30)
found["best x"] = round(study.best_params["x"], 6)

judged = ahp_weights([[1, 3], [1 / 3, 1]])
scorer = TopsisScorer({"rock_temperature": "raises", "advance_speed": "lowers"}, judgements=judged)
closeness = scorer.fit_predict([[20, 6.5], [35, 2], [28, 4]])
found["risk"] = [*rank_sites(closeness).tolist(), *scorer.band(closeness).tolist()]

errors = np.sin(np.arange(40))
test = diebold_mariano(errors, errors + 0.3, horizon=6, power=2, variance="bartlett")
found["DM"] = [round(test.statistic, 6), round(test.p_value, 6)]

with open("found.json", "w", encoding="utf-8") as file:
    json.dump(found, file, ensure_ascii=False, indent=1)
""",
}
QUICK = "data=my_mine model=neighbours optimizer=sobol eval.repeats=6 jobs=1"
STEPS = """
git add .
git commit --quiet -m Start
dvc repro
minerisk promote
minerisk predict data/today.csv --explain -o predicted.xlsx
python script.py
git add .
git commit --quiet -m Train
"""


def fill_the_workspace():
    subprocess.run(["minerisk", "init"], check=True)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "utf-8")
    pipeline = Path("dvc.yaml")
    pipeline.write_text(pipeline.read_text("utf-8").replace("data=my_mine", QUICK), "utf-8")
    for line in STEPS.strip().splitlines():
        subprocess.run(line.split(), check=True)


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name(f"workspace_{minerisk.__version__}.zip")
    if archive.exists():
        raise SystemExit(f"{archive.name} exists, and must stay as it was written.")
    os.environ.update(LOGNAME="fixture", MLFLOW_DISABLE_TELEMETRY="true", DVC_NO_ANALYTICS="1")
    for role in ("AUTHOR", "COMMITTER"):
        os.environ.update(
            {f"GIT_{role}_NAME": "fixture", f"GIT_{role}_EMAIL": "fixture@example.com"}
        )
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        fill_the_workspace()
        with closing(sqlite3.connect("mlruns/mlflow.db", isolation_level=None)) as database:
            database.execute("UPDATE tags SET value = 'fixture' WHERE key = 'minerisk.machine'")
            database.execute("VACUUM")
        shutil.rmtree(".git/hooks")
        shutil.make_archive(str(archive).removesuffix(".zip"), "zip")
