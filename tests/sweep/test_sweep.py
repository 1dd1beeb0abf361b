import json
import os
import shutil
import threading
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from minerisk.cli.main import main
from minerisk.config.locations import SAMPLES
from minerisk.sweep import runner
from minerisk.tracking import Store
from scripts import faults

CHEAP = [
    "model=linear",
    "imputer=mean",
    "eval.repeats=2",
    "eval.folds=2",
    "optimizer.generations=2",
]
SWEEP = ["train", "-m", *CHEAP, "features=all,grey", "jobs=1"]


def predictions(folder):
    return {path.parent.name: path.read_bytes() for path in Path(folder).glob("*/predictions.csv")}


def ranked(folder):
    summary = json.loads(Path(folder, "comparison.json").read_bytes())
    return {row["run_id"] for row in summary["leaderboard"]}


def trained():
    return Store.open().finished_runs("train")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    with chdir(folder):
        assert main([*SWEEP, "output=first"]) == 0
    return folder


@pytest.fixture
def swept(original, workspace):
    """A copy, in another place, of a workspace with one finished sweep."""
    shutil.copytree(original, workspace, dirs_exist_ok=True)


def test_jobs_share_a_parent_and_are_compared_at_the_end(swept):
    store = Store.open()
    parent = store.latest_run("sweep")
    children = store.finished_runs("train", parent=parent.id)
    assert {run.name for run in children} == {
        "all (mean-all-issa-linear)",
        "grey (mean-grey-issa-linear)",
    }
    assert store.latest_run("compare").parent == parent.id
    assert ranked("first") == {run.id for run in children}
    assert predictions("first").keys() == {"features=all", "features=grey"}


def test_a_longer_sweep_runs_only_its_new_jobs_and_compares_them_all(swept, capsys):
    assert main([*SWEEP, "features=all,grey,group4", "output=second"]) == 0
    shown = capsys.readouterr()
    assert "Skipping 2 of 3 jobs" in shown.err
    assert shown.err.count("/3] features=") == 3
    assert len(trained()) == 3
    assert ranked("second") == {run.id for run in trained()}
    for file in Path("first", "features=all").iterdir():
        assert Path("second", "features=all", file.name).read_bytes() == file.read_bytes()


def test_a_job_whose_run_has_lost_its_files_runs_again(swept):
    shutil.rmtree(Path("mlruns", "runs"))
    assert main([*SWEEP, "features=all"]) == 0
    assert len(trained()) == 3


def test_a_failing_job_is_listed_and_does_not_stop_the_others(swept, monkeypatch, capsys):
    def train(job, **options):
        if job.config["coverage"] == 0.7:
            raise MemoryError("too big")
        return real(job, **options)

    real = runner.train
    monkeypatch.setattr(runner, "train", train)
    assert main([*SWEEP, "features=all", "coverage=0.7,0.8", "output=out"]) == 1
    shown = capsys.readouterr().err
    assert "coverage=0.7: MemoryError: too big" in shown.splitlines()[-1]
    assert "Traceback" not in shown
    assert "Traceback" in Path("out", "coverage=0.7", "error.txt").read_text("utf-8")
    assert trained()[0].name == "coverage=0.8 (mean-all-issa-linear)"
    assert ranked("out") == {trained()[0].id}

    assert main([*SWEEP, "coverage=0.7"]) == 1
    assert Store.open().latest_run("sweep", finished=False).status == "FAILED"


def test_a_metric_that_the_test_sets_cannot_give_is_named(swept, capsys):
    words = ["data=combustion", "features=all", "metric=r2", "eval.test_size=0.05"]
    for _ in ("run", "resumed"):
        assert main([*SWEEP, *words]) == 2
        shown = capsys.readouterr().err
        assert "no r2, run" in shown
        assert "cannot be compared on r2" in shown


def test_ctrl_c_ends_the_sweep_even_when_a_clean_up_masks_it(swept, monkeypatch):
    def train(job, **options):
        try:
            raise KeyboardInterrupt
        finally:
            raise AttributeError("half built")

    monkeypatch.setattr(runner, "train", train)
    assert main([*SWEEP, "features=all,group4"]) == 130
    assert Store.open().latest_run("sweep", finished=False).status == "KILLED"


def test_joblib_outlives_a_workers_death_and_predicts_as_a_serial_sweep_does(
    swept, monkeypatch, capsys
):
    class Fatal(runner.JobRunner):
        def _run(self, job):
            if job.swept["features"] == "group4":
                os._exit(9)
            assert any("_end_with" in thread.name for thread in threading.enumerate())
            return super()._run(job)

    monkeypatch.setattr("minerisk.sweep.run.JobRunner", Fatal)
    words = ["features=group4,grey", "hydra/launcher=joblib", "jobs=2", "rerun=true", "output=out"]
    assert main([*SWEEP, *words]) == 1
    assert "features=group4: its process died" in capsys.readouterr().err.splitlines()[-1]
    assert not ranked("out") & ranked("first")
    assert predictions("out") == {"features=grey": predictions("first")["features=grey"]}


def test_a_sweep_gives_effects_and_convergence_and_its_parent_holds_them(swept):
    effects = pd.read_csv("first/effects.csv", encoding="utf-8-sig").set_index("level")
    scores = {run.params["features"]: run.metrics["balanced_accuracy"] for run in trained()}
    assert effects["effect"]["grey"] == pytest.approx((scores["grey"] - scores["all"]) / 2)
    assert (effects["low"] < effects["high"]).all()
    figure = Path("first/convergence.svg").read_text("utf-8")
    assert "features=grey" in figure
    assert figure.count('id="FillBetweenPolyCollection') == 2
    store = Store.open()
    parent = store.latest_run("sweep")
    assert parent.metrics["best_balanced_accuracy"] == max(scores.values())
    assert store.read_artifact(parent, "effects.csv") == Path("first/effects.csv").read_bytes()


def test_jobs_that_are_one_fit_run_once_and_later_rankings_leave_earlier_ranks(swept, capsys):
    before = {run.id: run.metrics["rank"] for run in trained()}
    words = ["model=linear,dummy", "optimizer=issa,none", "features=all", "output=out"]
    assert main([*SWEEP, *words]) == 0
    assert "1 of 4 jobs would repeat" in capsys.readouterr().err
    assert len(trained()) == 4
    assert len(predictions("out")) == 4
    ranks = {run.id: run.metrics["rank"] for run in trained()}
    assert ranks.items() >= before.items()
    assert main(["compare", Store.open().latest_run("compare").id, "--metric", "brier"]) == 0
    assert {run.id: run.metrics["rank"] for run in trained()} == ranks


def test_from_repeats_a_run_exactly_or_names_what_changed(swept, capsys):
    shutil.copy(SAMPLES / "outburst.csv", "copy.csv")
    assert main(["train", "--from", trained()[0].id[:8], "data.path=copy.csv"]) == 0
    assert "exactly those of run" in capsys.readouterr().out
    pd.read_csv("copy.csv")[1:].to_csv("copy.csv", index=False)
    Path("sub").mkdir()
    with chdir("sub"):
        assert main(["train", "--from", trained()[0].id]) == 0
    shown = capsys.readouterr()
    assert shown.err.count("has changed") == shown.err.count("data.path has changed") == 1
    assert "predictions differ" in shown.out


def test_export_finds_a_sweeps_report_by_default_and_a_jobs_by_its_folder(swept):
    assert main(["export", "-o", "sweep"]) == 0
    assert {"convergence.pdf", "effects.png", "table_2_leaderboard.tex"} <= {
        path.name for path in Path("sweep").iterdir()
    }
    Path("first/features=all/logo.svg").write_text("<svg/>")
    assert main(["export", "first/features=all", "-o", "job", "--width", "30"]) == 0
    figures = {path.stem for path in Path("job").glob("*.pdf")}
    assert {"roc", "precision_recall", "response"} <= figures
    assert "logo" not in figures
    assert main(["export", "job"]) == 2


def test_no_job_replaces_another_jobs_input(workspace, capsys):
    table = Path("out", "seed=1", "features.csv")
    table.parent.mkdir(parents=True)
    shutil.copy(SAMPLES / "outburst.csv", table)
    words = [f"data.path={table}", "features=all", "seed=0,1", "output=out", "overwrite=true"]
    assert main([*SWEEP, *words]) == 2
    assert "which is an input" in capsys.readouterr().err
    assert [path for path in Path().rglob("*") if path.is_file()] == [table]


def test_a_users_module_reaches_joblibs_workers_and_its_edit_is_noticed(swept):
    Path("conf", "imputer").mkdir(parents=True)
    Path("conf", "imputer", "own.yaml").write_text("_target_: swept_parts.Imputer")
    source = "from sklearn.impute import SimpleImputer\nclass Imputer(SimpleImputer): pass\n"
    words = [*SWEEP, "imputer=own", "features=all", "output=out"]
    joblib = ["hydra/launcher=joblib", "jobs=2"]
    # Whether a job runs again is decided before it reaches any launcher.
    for edit, launcher, runs in (("", joblib, 3), ("", joblib, 3), ("", [], 3), ("# edit", [], 4)):
        Path("swept_parts.py").write_text(source + edit)
        assert main([*words, *launcher]) == 0
        assert len(trained()) == runs
        assert predictions("out")["run"] == predictions("first")["features=all"]


def test_a_kill_of_train_sweep_and_promote_loses_nothing(workspace):
    faults.kill_and_rerun(workspace, kills=3, parallel=False)
