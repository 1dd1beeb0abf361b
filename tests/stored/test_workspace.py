"""A workspace and a script that were made by following the first release's manual still work."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from minerisk.cli.main import main
from minerisk.persistence.model_format import load_model
from minerisk.tracking import Store

HERE = Path(__file__).parent


@pytest.fixture
def old_workspace(workspace):
    shutil.unpack_archive(HERE / "workspace_0.1.0.zip")


def test_its_script_finds_what_it_found_then(old_workspace):
    then = json.loads(Path("found.json").read_bytes())
    Path("found.json").unlink()
    subprocess.run([sys.executable, "script.py"], check=True)
    assert json.loads(Path("found.json").read_bytes()) == then


def test_its_champion_replaces_its_own_earlier_result(old_workspace):
    then = pd.read_excel("predicted.xlsx", engine="calamine")
    assert main(["predict", "data/today.csv", "--explain", "-o", "predicted.xlsx"]) == 0
    now = pd.read_excel("predicted.xlsx", sheet_name=None, engine="calamine").values()
    (now,) = (sheet for sheet in now if "prediction_set" in sheet)
    assert "verdict" in now
    pd.testing.assert_series_equal(now["prediction"], then["prediction"])


def test_its_pipeline_is_up_to_date_and_retrains_against_its_champion(old_workspace, capsys):
    subprocess.run([sys.executable, "-m", "dvc", "status", "--quiet"], check=True)
    (stage,) = yaml.safe_load(Path("dvc.yaml").read_bytes())["stages"].values()
    assert main(shlex.split(stage["cmd"])[1:]) == 0
    assert len(Store.open().finished_runs("train")) == 2
    assert main(["promote"]) == 3
    assert "beats the champion" in capsys.readouterr().err


def test_a_users_own_boosted_trees_open_under_any_scikit_learn():
    """Loading predicts the stored example again, and refuses any other answer."""
    model = load_model(HERE / "own_estimator")
    (member,) = model.blend.members
    assert type(member.function.scores.estimator).__name__ == "GradientBoostingClassifier"
    assert model.predict_table(model.example())["prediction"].tolist()[::2] == ["1", "3"]
