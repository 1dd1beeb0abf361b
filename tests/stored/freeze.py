"""Writes a small store, with a model of each kind and its answers, as format_N.zip.

Run it once for each new format, from the repository: python -m tests.stored.freeze
"""

import os
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import numpy as np

from minerisk.cli.main import main
from minerisk.config.compose import SAMPLES
from minerisk.persistence.model_format import FORMAT_VERSION
from minerisk.tracking import Store
from tests import synthetic

COMMON = "eval.repeats=6 optimizer.population=4 optimizer.generations=2 jobs=1 data=table"
CLASSES = f"{COMMON} data.path=classes.csv data.target=y"
VALUES = f"{COMMON} data.path=values.csv data.target=y"
FEW_TREES = " ".join(
    f"model.members.{member}.{role}.trees=5"
    for member in ("forest", "extra_trees")
    for role in ("classifier", "regressor")
)
FORECAST = (
    f"{COMMON} {FEW_TREES} eval.repeats=1 data.path=self_heating.csv data.target=co data.time=time "
    "data.ahead=6h data.limits=self_heating_limits.csv "
    "model.members.gaussian_process.max_rows=30 model.members.power_law.max_rows=30"
)
STANDARDS = """indicator,safest,worst,safest_above
ignition_period,180,20,
air_leakage,0.02,0.17,0.6
rock_temperature,15,40,
oxygen_supply_time,0,40,
floating_coal_thickness,0,2,
advance_speed,8,1,
"""
RUNS = {
    "limits_and_orders": (
        f"{CLASSES} {FEW_TREES} data.limits=limits.csv data.orders={{顶板:[砂岩,页岩,泥岩]}}"
    ),
    "rule": f"{CLASSES} model=rule",
    "auto_classes": f"{CLASSES} {FEW_TREES}",
    "auto_values": f"{VALUES} {FEW_TREES} imputer=knn",
    "svr": f"{VALUES} model=svm features=grey features.k=2",
    "forest": f"{VALUES} model=forest model.regressor.trees=5 imputer=forest imputer.trees=3",
    "dummy": f"{CLASSES} model=dummy imputer=mean",
    **{f"{net}_classes": f"{CLASSES} model={net} eval.repeats=1" for net in ("bp", "rbf", "lstm")},
    **{f"{net}_values": f"{VALUES} model={net} eval.repeats=1" for net in ("bp", "rbf")},
    "lstm_window": f"{VALUES} model=lstm eval.repeats=1 data.time=row data.window=3",
}


def command(line):
    assert main(line.split()) == 0, line


def fill_the_store():
    for name, frame in {"classes": synthetic.classes(60), "values": synthetic.values(60)}.items():
        frame.loc[::7, "x1"] = np.nan
        frame.assign(顶板=["砂岩", "泥岩", "页岩"] * 20).to_csv(f"{name}.csv", index=False)
    skewed = synthetic.values(60).transform(np.exp).round(4)
    skewed.to_csv("skewed.csv", index=False)
    Path("limits.csv").write_text("indicator,at_or_above,at_or_below\nx0,1.2,\nx2,,-2\n", "utf-8")
    for name in ("combustion", "combustion_judgements", "self_heating_limits", "self_heating_now"):
        shutil.copy(SAMPLES / f"{name}.csv", ".")
    shutil.copy(SAMPLES / "self_heating.csv", ".")
    Path("answers").mkdir()

    def keep(name, table, kind="train"):
        run = Store.open().latest_run(kind)
        command(f"predict {table} --model {run.id} -o answers/{name}.{run.id}.{table}")

    command(f"train {FORECAST}")
    keep("forecaster", "self_heating_now.csv")
    command(f"train {COMMON} data.path=skewed.csv data.target=y {FEW_TREES}")
    keep("logarithms", "skewed.csv")
    for name, settings in RUNS.items():
        command(f"train {settings}")
        keep(name, "classes.csv" if CLASSES in settings else "values.csv")
    command(
        "score data=combustion data.path=combustion.csv risk.judgements=combustion_judgements.csv"
    )
    keep("topsis", "combustion.csv", "score")
    command("promote")
    Path("standards.csv").write_text(STANDARDS, "utf-8")
    command("score data=table data.path=combustion.csv risk.standards=standards.csv")
    keep("standards", "combustion.csv", "score")
    for model in ("linear", "svm"):
        command(f"train -m {CLASSES} model={model} optimizer=issa,pso")
        keep(model, "classes.csv")
        command("promote --force --reason fixture")
    shutil.rmtree("outputs")


if __name__ == "__main__":
    archive = Path(__file__).with_name(f"format_{FORMAT_VERSION}.zip")
    if archive.exists():
        raise SystemExit(f"{archive.name} exists, and must stay as it was written.")
    os.environ["LOGNAME"] = "fixture"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        fill_the_store()
        with closing(sqlite3.connect("mlruns/mlflow.db", isolation_level=None)) as database:
            database.execute("UPDATE tags SET value = 'fixture' WHERE key = 'minerisk.machine'")
            database.execute("VACUUM")
        # They are most of the bytes, and nothing reads them back.
        for picture in [*Path().rglob("*.svg"), *Path().rglob("*.html")]:
            picture.unlink()
        shutil.make_archive(str(archive.with_suffix("")), "zip")
