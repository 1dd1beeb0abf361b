"""Gathers the runs of `dvc repro` into the papers' tables and the data of their figures."""

import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from minerisk.workflows.compare import compare

RESULTS = Path("results")
TABLE_4 = ["accuracy", "re_max", "mre", "rmse", "r2"]
TABLE_3 = [
    f"{rows}{name}" for rows in ("", "train_") for name in ("rmse", "mse", "mae", "mape", "r2")
]

Runs = dict[str, Path]


def sweep(name: str) -> Runs:
    """Each job's folder, by its swept value."""
    folders = sorted((RESULTS / name).glob("*=*"))
    return {folder.name.partition("=")[2]: folder for folder in folders}


def metrics(folder: Path) -> dict:
    return json.loads((folder / "metrics.json").read_text(encoding="utf-8"))


def scores(runs: Runs, names: list[str]) -> pd.DataFrame:
    table = pd.DataFrame([{"run": run} | metrics(folder) for run, folder in runs.items()])
    return table[["run", *names]]


def stacked(runs: Runs, read: Callable[[Path], pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(read(folder).assign(run=run) for run, folder in runs.items())


def row_errors(folder: Path) -> pd.DataFrame:
    held = pd.read_csv(folder / "predictions.csv")
    held["relative_error"] = (held["predicted"] - held["actual"]).abs() / held["actual"]
    return held.groupby("row", as_index=False)["relative_error"].mean()


def split_accuracy(folder: Path) -> pd.DataFrame:
    held = pd.read_csv(folder / "predictions.csv").rename(columns={"repeat": "split"})
    held["accuracy"] = held["predicted"] == held["actual"]
    return held.groupby("split", as_index=False)["accuracy"].mean()


def main() -> None:
    groups, optimisers, networks = sweep("groups"), sweep("optimisers"), sweep("networks")
    ablation = {
        folder.name.replace("optimizer.sampler.", ""): folder
        for folder in sweep("ablation").values()
    }
    rivals = optimisers | {"auto": RESULTS / "auto"}
    compare([metrics(folder)["run_id"] for folder in rivals.values()], output=RESULTS / "rivals")

    grey = pd.read_csv(RESULTS / "as_printed" / "features.csv")[["indicator", "grade"]]
    # Table 2 divides each grade by the number of rows.
    grey["as_in_table_2"] = grey["grade"] / metrics(RESULTS / "as_printed")["n_rows"]
    summaries = {
        "groups": scores(groups, TABLE_4),
        "optimisers": scores(
            rivals | {"issa_as_printed": RESULTS / "as_printed"},
            ["accuracy", "accuracy_low", "accuracy_high", "inner_cv_fitness"],
        ),
        "ablation": scores(
            ablation, ["accuracy", "accuracy_low", "accuracy_high", "inner_cv_fitness"]
        ),
        "networks": scores(networks, TABLE_3),
    }
    figures = {
        "grey_ranking": grey.sort_values("grade", ascending=False),
        "row_errors": stacked(groups, row_errors),
        "split_accuracy": stacked(rivals, split_accuracy),
        "convergence": stacked(optimisers, lambda folder: pd.read_csv(folder / "convergence.csv")),
        "sites": pd.read_csv(RESULTS / "ranking" / "ranking.csv")[["site", "closeness", "share"]],
    }
    (RESULTS / "tables").mkdir(exist_ok=True)
    for name, table in (summaries | figures).items():
        table.to_csv(RESULTS / "tables" / f"{name}.csv", index=False)
    headlines = {
        name: table.set_index("run")
        .iloc[:, 0]
        .round(4)
        .add_suffix(f"_{table.columns[1]}")
        .to_dict()
        for name, table in summaries.items()
    }
    (RESULTS / "metrics.json").write_text(json.dumps(headlines, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
