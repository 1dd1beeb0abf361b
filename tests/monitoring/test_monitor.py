"""The command, on a synthetic mine whose champion learned from the first 120 rows of its log."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from minerisk.cli.main import main
from minerisk.evaluation.training_rows import TrainingRows
from minerisk.monitoring.rows import first_sightings, learned_from
from minerisk.tracking import Store
from tests.promotion.simulation import CHEAP, mine

LOG = mine(300, np.random.default_rng(0), classes=2)
LOG = LOG.assign(id=[f"S{n}" for n in range(300)], date=pd.date_range("2025-01-01", periods=300))
TRAIN = ["train", "data=table", "data.path=mine.csv", "data.target=y", "jobs=1", *CHEAP]


@pytest.fixture(scope="module")
def promoted(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("mine")):
        LOG[:120].to_csv("mine.csv", index=False)
        assert main(TRAIN) == main(["promote"]) == 0
    return folder


@pytest.fixture
def run(promoted, workspace, capsys):
    shutil.copytree(promoted / "mlruns", "mlruns")

    def command(name, table=None, *options):
        if table is not None:
            table.to_csv("log.csv", index=False)
            options = ("log.csv", *options)
        capsys.readouterr()
        status = main([name, *options, *(["--json"] if name == "monitor" else [])])
        printed = capsys.readouterr()
        if name == "monitor" and status in (0, 4):
            found = json.loads(printed.out)
            assert (status == 0) == (found["status"] == "ok")
            return found
        return status, printed

    return command


def test_a_faulty_instrument_is_named_once_it_is_faulty_and_logged(run):
    log = LOG.assign(gas=LOG["gas"] * np.where(LOG.index >= 220, 1.5, 1))
    quiet = run("monitor", log[:220])
    assert (quiet["status"], quiet["n_rows"], quiet["n_training_rows"]) == ("ok", 100, 120)
    found = run("monitor", log[::-1])
    assert (found["drifted"], found["advice"]) == (["gas"], "check_instrument")
    assert found["scores"]["false_alarm_rate"] > 2 * found["promised"]["false_alarm_rate"]
    assert "Since about 2025-08" in Path(found["report"]).read_text("utf-8")
    logged = Store.open().latest_run("monitor")
    assert (logged.tags["status"], logged.metrics["n_rows"]) == (found["status"], 180)


def test_recorded_rows_count_once_and_training_rows_never(run):
    assert run("monitor")["n_rows"] == 0
    for rows in (LOG[120:130], LOG[120:130], LOG[:150], LOG[5:8]):
        run("predict", rows.drop(columns="y"))
    found = run("monitor")
    assert (found["status"], found["n_rows"], found["scores"]) == ("ok", 30, {})
    run("predict", LOG[150:160].assign(pressure=LOG["pressure"] * 10))
    assert run("monitor")["drifted"] == ["pressure"]
    assert run("monitor", None, "--since", "2999-01-01")["status"] == "ok"


def test_outcomes_meet_what_was_predicted_then_and_unknown_ones_wait(run):
    Path("limits.csv").write_text("indicator,at_or_above\ngas,0\n")
    run("predict", LOG[120:160], "--limits", "limits.csv")
    log = LOG[:180].assign(y=LOG["y"].mask(LOG.index >= 160))
    log.loc[[3, 125], "pressure"] += 0.1
    found = run("monitor", log)
    assert (found["n_rows"], found["n_outcomes"], found["n_recorded"]) == (60, 40, 40)
    assert found["scores"]["false_alarm_rate"] == 1
    assert found["status"] == "degraded"
    assert found["advice"] == "retrain"
    status, printed = run("monitor", LOG.assign(y="maybe"))
    assert (status, "'maybe'" in printed.err) == (2, True)


def test_a_measured_target_past_its_limit_is_not_taken_for_the_models_alarm(run):
    log = mine(160, np.random.default_rng(1), classes=0)
    log[:100].to_csv("mine.csv", index=False)
    Path("limits.csv").write_text("indicator,at_or_above\ny,20\n")
    assert main([*TRAIN, "data.limits=limits.csv"]) == 0
    model = ("--model", Store.open().latest_run("train").id)
    coded = log.assign(y=log["y"].mask(log.index % 40 == 39, -9999))[100:]
    assert run("monitor", coded, *model)["n_outcomes"] == 58
    log.loc[100:, "y"] *= 60
    run("predict", log[100:130], *model)
    found = run("monitor", log, *model)
    assert (found["status"], found["scores"]["hazards_alarmed"]) == ("degraded", 0)
    assert found["advice"] == "check_instrument"


def test_a_run_that_kept_no_rows_is_still_not_scored_on_them(run):
    for file in Path("mlruns").rglob("training_rows.npz"):
        file.unlink()
    log = LOG.assign(pressure=LOG["pressure"] * np.where(LOG.index >= 250, 10, 1))
    found = run("monitor", log)
    assert (found["n_training_rows"], found["drifted"]) == (120, ["pressure"])
    assert run("monitor", LOG[120:].assign(gas=LOG["gas"] / 1000))["drifted"] == ["gas"]


def test_a_few_missed_hazards_are_counted_and_never_called_no_change(run):
    log = LOG[120:].query("gas < 8.5 and y == 0")[:24]
    log = log.assign(y=(np.arange(24) % 6 == 0).astype(int))
    found = run("monitor", log)
    page = Path(found["report"]).read_text("utf-8")
    assert "missed_hazard_rate" in found["short_of_promise"]
    assert "missed 4 of 4 hazards" in page and "51% – 100%" in page and "Carry on" not in page


def test_a_corrected_row_meets_its_own_days_answer_though_ids_restart(run):
    log = LOG[120:126].assign(
        id=[*"ababab"],
        date=pd.to_datetime(["2026-01-01"] * 2 + ["2026-01-02"] * 2 + ["2026-01-03"] * 2),
    )
    log.loc[122, ["gas", "pressure", "y"]] = 18, 1.5, 1
    run("predict", log[:2])
    run("predict", log[2:4].assign(gas=[5, log["gas"][123]]))
    # The same site on another day, which was never predicted.
    log.loc[124] = log.loc[122].to_dict() | {"gas": 19, "date": log["date"][124]}
    for rows, n_recorded, missed in (([120, 122, 124], 2, 1), ([124], 0, 0)):
        found = run("monitor", log.loc[rows].assign(y=lambda own: (own.index > 120).astype(int)))
        assert found["n_recorded"] == n_recorded
        assert found["scores"]["missed_hazard_rate"] == missed / 2


def test_a_log_as_people_keep_it_gives_the_clean_logs_answer(run):
    log = LOG[120:].assign(gas=LOG["gas"] * np.where(LOG.index >= 220, 1.5, 1))
    edited = LOG[60:120].assign(thickness=LOG["thickness"] + 0.01)
    untidy = pd.concat([edited, log, log[:30]]).sort_index(ascending=False)
    untidy.loc[200, "date"] = pd.NaT
    clean, found = run("monitor", log), run("monitor", untidy)
    assert found["n_training_rows"] == 60
    assert found["scores"] == pytest.approx(clean["scores"])
    for key in ("n_rows", "drifted", "degraded"):
        assert found[key] == clean[key]
    found = run("monitor", LOG[120:].drop(columns="date").sort_values("thickness"))
    assert "in order of" in Path(found["report"]).read_text("utf-8")


def test_a_forecaster_is_retrained_and_monitored_and_a_rising_reading_is_no_fault(run):
    rng, hours = np.random.default_rng(0), np.arange(900)
    co = 10 + 3 * np.sin(hours / 6) + rng.normal(0, 0.1, 900) + 0.03 * (hours - 750).clip(0)
    log = pd.DataFrame(
        {"time": pd.date_range("2026-01-01", periods=900, freq="h"), "y": co.round(2)}
    )
    Path("limits.csv").write_text("indicator,at_or_above\ny,12.5\n")
    forecast = [
        *TRAIN,
        "data.time=time",
        "data.window=6",
        "data.limits=limits.csv",
        "eval.repeats=1",
    ]
    for rows, ahead, status, words in (
        (500, 3, 0, "no worse than a threshold"),
        (600, 3, 0, "100 new rows"),
        (600, 4, 3, "data.ahead"),
    ):
        log[:rows].to_csv("mine.csv", index=False)
        assert main([*forecast, f"data.ahead={ahead}"]) == 0
        found, printed = run("promote", None, "--name", "co")
        assert found == status and words in printed.out + printed.err
    assert run("monitor", log[:750], "--model", "co")["status"] == "ok"
    assert run("monitor", log, "--model", "co")["drifted"] == []


def test_among_coarse_readings_an_equal_row_is_another_row():
    X = np.random.default_rng(0).integers(2, size=(80, 2)).astype(float)
    trained, files = TrainingRows(X[:40], X[:40, 0], np.arange(40)), np.zeros(80, int)
    assert learned_from(trained, X, files).tolist() == [True] * 40 + [False] * 40
    assert not learned_from(trained, X[40:], files[40:]).any()
    days = pd.DataFrame({"entry": [1, 2, 3], "row": 2, "row_id": ["a", "b", "a"]})
    assert first_sightings(pd.DataFrame({"x": [1, 1, 1]}), days, True).tolist() == [1, 1, 0]
