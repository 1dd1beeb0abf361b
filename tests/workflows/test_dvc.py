"""A workspace under the real DVC: its experiments, and the data behind a run."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

from minerisk.cli.main import main
from minerisk.tables import read_table
from minerisk.tracking import Store
from minerisk.tracking.versioning import is_versioned
from tests.workflows.dvc_command import dvc


def git(*words):
    subprocess.run(["git", *words], check=True, capture_output=True)


def commit():
    git("add", ".")
    git("commit", "-m", "Change")


@pytest.fixture
def mine(workspace, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    assert main(["init", "mine"]) == 0
    monkeypatch.chdir("mine")
    git("config", "user.name", "test")
    git("config", "user.email", "test@example.com")
    return Path.cwd()


def test_experiments_are_compared_and_their_runs_outlive_dvcs_copy(mine, monkeypatch):
    table, params = Path("data/outburst.csv"), Path("params.yaml")
    table.write_bytes(table.read_bytes().replace(b"gas_content", "瓦斯含量".encode()))
    quick = {"imputer": "mean", "optimizer": "none", "model": "dummy", "repeats": 2}
    params.write_text(yaml.safe_dump(yaml.safe_load(params.read_text()) | quick))
    with Path("conf/data/my_mine.yaml").open("a") as config:
        config.write("# Its line endings are part of its hash.\n")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    dvc("repro")
    commit()

    dvc("exp", "run", "--temp", "--name", "linear", "-S", "model=linear")
    run = Store.open().latest_run("train")
    assert (run.params["model"], run.tags["data_versioned"]) == ("linear", "true")
    assert run.params["data.path"] == str(mine / "data" / "outburst.csv")
    assert (
        yaml.safe_load(Store.open().read_artifact(run, "config.yaml"))["data"]["path"]
        == run.params["data.path"]
    )
    assert "瓦斯含量" in Store.open().load_model(run.id).inputs

    assert "balanced_accuracy" in dvc("exp", "show", "--csv")
    scores = json.loads(dvc("metrics", "diff", "HEAD", "linear", "--json"))
    score = scores["results/train/headline.json"]["balanced_accuracy"]
    assert score["new"] == run.metrics["balanced_accuracy"] > score["old"]
    changed = json.loads(dvc("params", "diff", "HEAD", "linear", "--json"))
    assert changed == {"params.yaml": {"model": {"old": "dummy", "new": "linear"}}}
    (plot,) = json.loads(dvc("plots", "show", "--json"))["data"]["Importance of each indicator"]
    assert "瓦斯含量" in [point["indicator"] for point in plot["content"]["data"]["values"]]

    git("clone", "--config", "core.autocrlf=true", ".", "../clone")
    shutil.copytree("data", "../clone/data")
    monkeypatch.chdir("../clone")
    assert "train" not in json.loads(dvc("status", "--json"))


def test_only_the_bytes_in_the_last_commit_count_as_versioned(mine, workspace):
    def versioned(name):
        return is_versioned(mine, read_table(name).source)

    shutil.move(".dvc/cache", workspace / "cache")
    dvc("cache", "dir", str(workspace / "cache"))
    assert not versioned("data/outburst.csv")
    shutil.copyfile("data/outburst.csv", "in_git.csv")
    commit()
    shutil.copyfile("data/outburst.csv", "loose.csv")
    assert [*map(versioned, ["data/outburst.csv", "in_git.csv", "loose.csv"])] == [
        True,
        True,
        False,
    ]
    for name in ("data/outburst.csv", "in_git.csv"):
        Path(name).write_bytes(Path(name).read_bytes() + b"\n")
        assert not versioned(name)
