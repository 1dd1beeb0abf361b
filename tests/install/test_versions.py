"""A short use of each dependency but PyTorch, for `make test-lowest` and `make test-newest`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from minerisk.cli.main import main
from minerisk.config.compose import SAMPLES

pytestmark = pytest.mark.install

LOG = "data=table data.path=data/outburst_log.xlsx data.target=突出危险性 data.levels=低,中,高"
SHORT_SEARCH = "optimizer.population=4 optimizer.generations=2"


def minerisk(line, status=0):
    assert main(line.split()) == status, line


def shell(line):
    subprocess.run(line, shell=True, check=True)


@pytest.fixture
def mine(workspace, monkeypatch):
    """A new workspace, under git and DVC."""
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    minerisk("init mine")
    monkeypatch.chdir("mine")
    shell("git add . && git commit --quiet --message start")


def test_the_default_model_is_trained_promoted_and_used(mine, capsys):
    minerisk(f"train {LOG} eval.repeats=10 jobs=1")
    minerisk("promote")
    minerisk("predict data/today.csv --explain -o predicted.xlsx")
    sites = pd.read_excel("predicted.xlsx", engine="openpyxl")
    assert sites["prediction"].tolist()[:3] == ["低", "中", "高"]
    assert sites["verdict"].tolist()[:3] == ["clear", "alarm", "alarm"]

    later = pd.read_csv("data/outburst_log_a_year_on.csv", dtype=str)
    later.to_parquet("later.parquet")
    later.to_csv("later.csv", index=False, encoding="gb18030")
    minerisk("predict later.parquet -o from_parquet.csv")
    minerisk("predict later.csv -o from_gbk.csv")
    answers = [pd.read_csv(f"from_{kind}.csv").filter(like="p_") for kind in ("parquet", "gbk")]
    assert answers[0].shape == (170, 3)
    pd.testing.assert_frame_equal(*answers)

    capsys.readouterr()
    minerisk("records --json")
    assert len(json.loads(capsys.readouterr().out)) == len(sites) + 2 * 170
    minerisk("monitor data/outburst_log_a_year_on.csv", status=4)


def test_a_sweep_runs_in_workers_and_its_figures_are_exported(workspace, monkeypatch, capsys):
    (awkward := workspace / "矿 #1?").mkdir()
    monkeypatch.chdir(awkward)
    minerisk(
        f"train -m hydra/launcher=joblib model=svm optimizer=issa,cmaes {SHORT_SEARCH} "
        "imputer=knn eval.repeats=3 jobs=2"
    )
    minerisk("export -o paper")
    assert {".pdf", ".png", ".xlsx"} <= {file.suffix for file in Path("paper").rglob("*")}
    capsys.readouterr()
    minerisk("compare --json")
    assert len(json.loads(capsys.readouterr().out)["leaderboard"]) == 2


def test_sites_are_scored_against_standards(workspace):
    Path("sites.csv").write_text("site,co,air\na,5,0.1\nb,90,0.5\nc,40,0.3\n", "utf-8")
    Path("standards.csv").write_text("indicator,safest,worst\nco,0,100\nair,0,0.6\n", "utf-8")
    minerisk("score data=table data.path=sites.csv risk.standards=standards.csv output=scored")
    assert pd.read_csv("scored/ranking.csv")["site"].tolist() == ["b", "c", "a"]


def test_dvc_runs_the_pipeline_and_gives_back_the_data(mine):
    shell("dvc remote add --default backup ../backup && dvc push")
    shell("dvc get . data/outburst_log.xlsx -o as_it_was.xlsx")
    assert Path("as_it_was.xlsx").read_bytes() == (SAMPLES / "outburst_log.xlsx").read_bytes()
    shell("dvc exp run -S table=outburst -S model=linear -S imputer=mean -S repeats=2")
    assert json.loads(Path("results/train/headline.json").read_bytes())
