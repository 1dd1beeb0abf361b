import csv
import json
from pathlib import Path

import optuna
import pandas as pd
import pytest

from minerisk.cli.main import main
from minerisk.config.compose import SAMPLES
from minerisk.tracking import Store

QUICK = ["eval.repeats=3", "optimizer.population=5", "optimizer.generations=4", "jobs=1"]
CASES = Path(__file__).parents[1] / "tables" / "files"


@pytest.fixture(scope="module")
def paper_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("train")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        (folder / "out").mkdir()
        (folder / "out" / "mine.txt").write_text("not this run's")
        assert (
            main(["train", "experiment=outburst_paper", *QUICK, "output=out", "studies=true"]) == 0
        )
        metrics = json.loads((folder / "out" / "metrics.json").read_text())
        yield folder, metrics, Store.open()


def test_metrics_are_the_held_out_predictions_means(paper_run):
    folder, metrics, _ = paper_run
    with (folder / "out" / "predictions.csv").open(encoding="utf-8") as file:
        assert next(csv.reader(file))[:4] == ["repeat", "row", "actual", "predicted"]
    held = pd.read_csv(folder / "out" / "predictions.csv")
    assert (
        held["actual"].tolist()
        == pd.read_csv(SAMPLES / "outburst.csv")["hazard"][held["row"]].tolist()
    )
    assert metrics["accuracy"] == pytest.approx((held["actual"] == held["predicted"]).mean())
    assert metrics["accuracy_low"] < metrics["accuracy"] <= metrics["accuracy_high"]
    assert metrics["baseline_accuracy"] == pytest.approx(7 / 15)
    assert (metrics["n_rows"], metrics["evaluations"]) == (50, 3 * 20)


def test_mlflow_holds_the_choices_the_data_hash_the_curves_and_only_this_runs_files(paper_run):
    _, metrics, store = paper_run
    run = store.client.get_run(metrics["run_id"])
    choices = {"imputer": "mcmc", "features": "group4", "optimizer": "issa", "model": "svm"}
    assert choices.items() <= run.data.params.items()
    assert run.data.metrics["accuracy"] == metrics["accuracy"]
    digest = run.inputs.dataset_inputs[0].dataset.digest
    remote = Path(__file__).parents[2] / "dvc-remote" / "files" / "md5"
    assert (remote / digest[:2] / digest[2:]).read_bytes() == (
        SAMPLES / "outburst.csv"
    ).read_bytes()
    curve = sorted(
        store.client.get_metric_history(run.info.run_id, "best_fitness"), key=lambda m: m.step
    )
    assert [point.step for point in curve] == list(range(1, 21))
    files = {file.path for file in store.client.list_artifacts(run.info.run_id)}
    figures = {"convergence.svg", "confusion_matrix.svg", "feature_ranking.svg"}
    assert {"config.yaml", "predictions.csv", "report.html", "model", *figures} <= files
    assert "mine.txt" not in files


def test_the_logged_model_holds_the_whole_pipeline(paper_run):
    _, metrics, store = paper_run
    table = pd.read_csv(SAMPLES / "outburst.csv")
    predicted = store.load_model(metrics["run_id"]).predict_table(table)
    assert (predicted["prediction"].astype(int) == table["hazard"]).mean() > 0.8
    assert predicted["imputed"].iloc[-1] == "coal_thickness; tectonic_distance"


def test_studies_open_in_optunas_own_storage(paper_run):
    url = f"sqlite:///{(paper_run[0] / 'mlruns' / 'optuna.db').as_posix()}"
    assert [study.n_trials for study in optuna.get_all_study_summaries(url)] == [20] * 4


def test_a_chinese_gbk_log_trains_with_unquoted_names(workspace, capsys):
    log = CASES / "log_chinese_gbk.csv"
    frame = pd.read_csv(log, encoding="gbk")
    target, levels = frame.columns[-1], ",".join(frame.iloc[:, -1].unique())
    words = [f"data.path={log}", f"data.target={target}", f"data.levels=[{levels}]"]
    assert main(["train", *words, "model=svm", *QUICK, "output=结果"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("log_chinese_gbk: 22 rows")
    assert "missed-hazard rate" in printed
    held = pd.read_csv("结果/predictions.csv", encoding="utf-8-sig")
    assert set(held["predicted"]) <= set(frame[target])


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04truncated", b"\x89PNG\r\n\x1a\n\x00\x00"])
def test_an_unreadable_file_gives_exit_2_and_leaves_nothing_behind(workspace, capsys, content):
    Path("log.xlsx").write_bytes(content)
    assert main(["train", "data=table", "data.path=log.xlsx", "data.target=y"]) == 2
    assert "log.xlsx" in capsys.readouterr().err
    assert [path.name for path in workspace.iterdir()] == ["log.xlsx"]


def test_results_never_replace_the_table_that_was_read(workspace, capsys):
    table = Path("predictions.csv")
    table.write_bytes(content := (SAMPLES / "outburst.csv").read_bytes())
    assert main(["train", f"data.path={table}", "model=dummy", *QUICK, "output=."]) == 2
    assert table.read_bytes() == content


def test_a_file_that_cannot_be_replaced_is_named(workspace, capsys):
    Path("out", "predictions.csv").mkdir(parents=True)
    assert main(["train", "model=dummy", "imputer=mean", *QUICK, "output=out"]) == 2
    assert "predictions.csv cannot be written" in capsys.readouterr().err
