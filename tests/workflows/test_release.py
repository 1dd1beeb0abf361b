"""From a sweep to a served prediction, on a real store."""

import csv
import io
import json
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from minerisk.api.jobs import prepare
from minerisk.cli.main import main
from minerisk.config.compose import load_config
from minerisk.errors import PromotionRefusedError
from minerisk.tracking import Store
from minerisk.workflows.promote import history, promote
from minerisk.workflows.score import score, score_config
from minerisk.workflows.train import train
from tests.serving import model_server

CHEAP = ["imputer=mean", "optimizer=none", "eval.repeats=6", "jobs=1"]
FACES = ["data=table", "data.path=faces.csv", "data.target=hazard", "data.levels=[low,high]"]
WEAK = ["data.ignore=[depth]"]
COMMAND = [sys.executable, "-m", "minerisk"]


@pytest.fixture
def table(workspace):
    """Synthetic faces, whose hazard depends on their gas and somewhat less on their depth."""
    gas, depth, noise = np.random.default_rng(0).normal(size=(3, 200))
    hazard = np.where(gas + 0.8 * depth > 0, "high", "low")
    noise[:5] = np.nan
    path = workspace / "faces.csv"
    pd.DataFrame({"gas": gas, "depth": depth, "noise": noise, "hazard": hazard}).to_csv(
        path, index=False
    )
    return path


def trained(*overrides, data=FACES):
    return train(prepare(load_config("train", [*data, *CHEAP, "model=linear", *overrides]))).run_id


def test_sweep_compare_promote_roll_back_predict_and_serve(table, capsys):
    assert main(["train", "-m", "model=dummy,linear", *FACES, *WEAK, *CHEAP]) == 0
    assert "Report:" in capsys.readouterr().out
    assert main(["compare", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    first, dummy = (row["run_id"] for row in summary["leaderboard"])
    assert [row["model"] for row in summary["leaderboard"]] == ["linear", "dummy"]
    assert summary["pairs"][0]["verdict"] == "a"

    assert main(["promote"]) == 0
    assert main(["promote", dummy]) == 3
    assert "FAIL  beats the champion" in capsys.readouterr().err
    better = trained()
    assert main(["promote", better]) == 0
    assert main(["rollback"]) == 0
    assert [event.run_id for event in history()["faces"]] == [first, better, first]

    store, rows = Store.open(), pd.read_csv(table).drop(columns="hazard")
    restored, replaced = (
        store.load_model(run).predict_table(rows)["prediction"].astype(str).tolist()
        for run in (first, better)
    )
    assert restored != replaced
    printed = subprocess.check_output([*COMMAND, "predict", table])
    assert [row["prediction"] for row in csv.DictReader(io.StringIO(printed.decode()))] == restored

    body = f'{{"dataframe_split": {rows.to_json(orient="split", index=False)}}}'
    with (
        model_server(store, "models:/faces@champion") as server,
        closing(HTTPConnection(urlsplit(server.url).netloc)) as connection,
    ):
        connection.request("POST", "/invocations", body, {"Content-Type": "application/json"})
        served = json.load(connection.getresponse())["predictions"]
    assert [str(row["prediction"]) for row in served] == restored


def test_on_other_splits_the_champions_recipe_is_evaluated_again(table):
    promote(trained(*WEAK))
    challenger, content = trained("seed=1"), table.read_bytes()

    table.write_bytes(content + b"\n")
    with pytest.raises(PromotionRefusedError, match=r"faces\.csv has changed since"):
        promote(challenger)
    table.unlink()
    with pytest.raises(PromotionRefusedError, match=r"cannot be compared: .*faces\.csv"):
        promote(challenger)
    table.write_bytes(content)
    same_rows = Store.open().get_run(trained("seed=1", *WEAK))
    checks = promote(challenger).event.checks
    duel = next(check for check in checks if check.name == "beats the champion")
    assert f"against {same_rows.metrics['balanced_accuracy']:.3f};" in duel.evidence


def test_the_exact_scorer_replaces_its_imitation_and_not_the_reverse(workspace):
    imitation = trained(data=["data=combustion"])
    promote(imitation, force=True, reason="15 sites")
    score(score_config([]))
    checks = promote().event.checks
    assert (checks[0].name, checks[0].passed) == ("consistent judgements", True)
    with pytest.raises(PromotionRefusedError, match="only imitates"):
        promote(imitation)
