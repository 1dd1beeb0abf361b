"""What earlier releases stored must open, whole, and give the answers that it gave then."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from minerisk.cli.main import main
from minerisk.tracking import Store


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("format_*.zip")), ids=lambda path: path.stem
)
def stored(request, workspace):
    shutil.unpack_archive(request.param)


def test_a_model_of_each_kind_predicts_as_it_did(stored):
    answers = sorted(Path("answers").glob("*.csv"))
    assert len(answers) >= 14
    for file in answers:
        kind, run_id, table = file.name.split(".", 2)
        assert main(["predict", table, "--model", run_id, "-o", "now.csv"]) == 0, kind
        then = pd.read_csv(file)
        pd.testing.assert_frame_equal(pd.read_csv("now.csv")[then.columns], then, obj=kind)


def test_its_runs_compare_and_its_history_rolls_back(stored, capsys):
    assert main(["compare", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["leaderboard"]) == 2
    assert main(["rollback", "--name", "classes"]) == 0
    capsys.readouterr()
    assert main(["history", "--name", "classes", "--json"]) == 0
    assert [int(event["version"]) for event in json.loads(capsys.readouterr().out)] == [1, 2, 1]


def test_its_champions_recipe_still_runs_against_a_challenger_on_other_splits(stored, capsys):
    challenger = "data.path=classes.csv data.target=y model=dummy seed=1 eval.repeats=3 jobs=1"
    before = len(Store.open().finished_runs("train"))
    assert main(["train", *challenger.split()]) == 0
    assert main(["promote"]) == 3
    assert "likely to be better" in capsys.readouterr().err
    assert len(Store.open().finished_runs("train")) == before + 1


def test_its_prediction_record_holds_every_answer(stored, capsys):
    if not Path("mlruns/records.db").exists():
        pytest.skip("The first release kept no record.")
    assert main(["records", "--json"]) == 0
    answered = sum(len(pd.read_csv(file)) for file in Path("answers").glob("*.csv"))
    assert len(json.loads(capsys.readouterr().out)) == answered


def test_a_version_that_is_promoted_now_does_not_ask_pypi_for_minerisk(stored):
    run = Store.open().latest_run("train")
    assert main(["promote", run.id, "--name", "again", "--force", "--reason", "test"]) == 0
    with Store.open().model_folder("again") as folder:
        lines = (folder / "requirements.txt").read_text().splitlines()
    assert any(line.startswith("numpy") for line in lines)
    assert not any(line.startswith("minerisk") for line in lines)
