"""Predicts with each model of an unpacked tests/stored archive, in every way that a user can.

Run it in the archive's folder. It writes its answers into the folder that it is given.
"""

import sys
from pathlib import Path

import pandas as pd

import minerisk
from minerisk.cli.main import main


def predict_into(results):
    results.mkdir()
    for stored in Path("answers").glob("*.csv"):
        kind, run_id, table = stored.name.split(".", 2)
        folder = f"mlruns/runs/{run_id}/artifacts/model"
        rows = pd.read_csv(table)
        rows.to_excel(workbook := f"{results}_{kind}.xlsx", index=False)
        for arguments in (
            [table, "--model", folder, "-o", f"{results}/{kind}.csv"],
            [
                workbook,
                "--model",
                run_id,
                "--explain",
                "--lang",
                "zh",
                "-o",
                f"{results}/{kind}.xlsx",
            ],
        ):
            assert main(["predict", *arguments]) == 0, kind
        answers = minerisk.load_model(folder).predict_table(rows)
        answers.to_csv(results / f"{kind}.python.csv", index=False)


if __name__ == "__main__":
    predict_into(Path(sys.argv[1]))
