"""The install that only predicts, built as the manual says for a machine with no network."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import requests

from minerisk.config.compose import SAMPLES
from minerisk.tracking.server import mlflow_server

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[2]
ARCHIVES = sorted((ROOT / "tests" / "stored").glob("format_*.zip"))


@pytest.fixture(autouse=True)
def only_what_is_installed(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    return done


def install(folder, extra=""):
    """Makes an environment from wheels gathered beforehand, and returns its programs' folder."""
    wheels, programs = folder / "wheels", folder / "venv" / "bin"
    run(sys.executable, "-m", "pip", "wheel", f"{ROOT}/predict{extra}", "--wheel-dir", wheels)
    (wheel,) = wheels.glob("minerisk-*.whl")
    run(sys.executable, "-m", "venv", programs.parent)
    offline = ["--no-index", "--find-links", wheels]
    run(programs / "python", "-I", "-m", "pip", "install", *offline, f"{wheel}{extra}")
    return programs


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    return install(tmp_path_factory.mktemp("light"))


def test_it_takes_under_450_mb_with_its_bytecode(light):
    (packages,) = light.parent.glob("lib/*/site-packages")
    assert any(packages.glob("pandas/__pycache__/*.pyc"))
    assert sum(path.stat().st_blocks * 512 for path in packages.rglob("*")) < 450e6


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)
def test_every_stored_model_answers_as_in_the_whole_install(light, archive, workspace):
    shutil.unpack_archive(archive)
    script = Path(__file__).with_name("predict_stored.py")
    run(light / "python", script, "light")
    run(sys.executable, script, "whole")
    expected = sorted(Path("whole").glob("[!.]*"))
    assert len(expected) == 3 * len(list(Path("answers").glob("*.csv"))) > 0
    for file in expected:
        read = pd.read_excel if file.suffix == ".xlsx" else pd.read_csv
        pd.testing.assert_frame_equal(read(Path("light", file.name)), read(file), obj=file.name)


def test_a_copied_workspace_predicts_by_name_and_keeps_its_record(light, workspace):
    shutil.unpack_archive(ARCHIVES[-1])
    before = json.loads(run(light / "minerisk", "records", "--json").stdout)
    predict = ["predict", "classes.csv", "--model", "classes", "--limits", "limits.csv"]
    run(light / "minerisk", *predict, "-o", "today.csv")
    after = json.loads(run(light / "minerisk", "records", "--json").stdout)
    assert len(after) - len(before) == len(pd.read_csv("today.csv")) == 60


def test_training_says_what_to_install(light, workspace):
    message = run(light / "minerisk", "train", status=2).stderr
    assert "`pip install .` in a clone" in message
    assert "Traceback" not in message


def test_a_model_tied_to_a_users_own_estimator_names_its_library(light, workspace):
    tied, rows = ROOT / "tests" / "stored" / "own_estimator", SAMPLES / "outburst.csv"
    message = run(light / "minerisk", "predict", rows, "--model", tied, status=2).stderr
    assert "scikit-learn" in message
    assert "minerisk==" not in message


def test_the_serve_extra_serves_a_model_folder(workspace, monkeypatch):
    programs = install(workspace / "serving", "[serve]")
    shutil.unpack_archive(ARCHIVES[-1])
    (stored,) = Path("answers").glob("auto_classes.*")
    folder = workspace / "mlruns" / "runs" / stored.name.split(".")[1] / "artifacts" / "model"
    rows = json.loads(pd.read_csv("classes.csv").drop(columns="y").to_json(orient="records"))

    (programs / "bash").symlink_to(shutil.which("bash"))
    monkeypatch.setattr(sys, "executable", str(programs / "python"))
    serve = ["models", "serve", "--model-uri", str(folder), "--env-manager", "local"]
    with mlflow_server(serve, settings={"PATH": str(programs)}) as server:
        reply = requests.post(f"{server.url}/invocations", json={"dataframe_records": rows})
    served, expected = pd.DataFrame(reply.json()["predictions"]), pd.read_csv(stored)
    assert served["verdict"].tolist() == expected["verdict"].tolist()
    pd.testing.assert_frame_equal(served.filter(regex="^p_"), expected.filter(regex="^p_"))
