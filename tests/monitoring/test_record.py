"""The prediction record, through `predict` and `records`. The rows are synthetic."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import chdir, closing
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from minerisk.cli.main import main
from minerisk.monitoring import packed
from minerisk.monitoring.packed import PackedRows
from minerisk.monitoring.record import Entry, Record
from minerisk.tracking import Store
from minerisk.user import current_user
from scripts import record_faults

TODAY = "测点,time,GAS,depth\n007,早班,4.50,420\n008,早班,>15,500\n"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("mine")):
        gas, depth = np.random.default_rng(0).uniform([2, 400], [18, 700], (80, 2)).round(2).T
        mine = pd.DataFrame({"gas": gas, "depth": depth, "y": np.where(gas > 10, "有", "无")})
        mine.to_csv("mine.csv", index=False)
        recipe = "data=table data.path=mine.csv data.target=y data.levels=[无,有] model=linear"
        assert main(["train", *recipe.split(), "eval.repeats=2", "jobs=1"]) == 0
        store = Store.open()
        run = store.latest_run("train")
        store.client.create_registered_model("突出")
        store.client.create_model_version("突出", run.model_uri, run.id)
        store.client.set_registered_model_alias("突出", "champion", "1")
    return store.workspace, run.id


@pytest.fixture
def mine(trained, monkeypatch):
    """The trained workspace, with no record yet."""
    monkeypatch.chdir(trained[0])
    Record.of_workspace().path.unlink(missing_ok=True)
    Path("today.csv").write_text(TODAY, "utf-8")
    return trained[0]


@pytest.fixture
def command(capsys):
    def run(*words, status=0):
        capsys.readouterr()
        assert main(list(map(str, words))) == status
        return capsys.readouterr()

    return run


def append(record, time, model="models:/m/1", prediction="low", ids=("1",)):
    entry = Entry(datetime.fromisoformat(time), "user", model, "f.csv", "0", len(ids), "abc123")
    rows = pd.DataFrame({"row": range(2, len(ids) + 2), "row_id": list(ids)})
    frames = {"cells": rows[["row"]].astype(str), "answers": rows[[]].assign(prediction=prediction)}
    return record.append(entry, parts(rows=rows, **frames))


def parts(**frames):
    return {part: PackedRows([frame]) for part, frame in frames.items()}


def test_each_row_is_kept_with_its_answer_time_user_version_and_hash(mine, trained, command):
    Path("limits.csv").write_text("indicator,at_or_above\ngas,12\n")
    command("predict", "today.csv", "--limits", "limits.csv")
    safe, hazardous = json.loads(command("records", "--json").out)
    assert (
        abs(datetime.fromisoformat(safe["time"]) - datetime.now().astimezone()).total_seconds() < 60
    )
    assert (safe["user"], safe["model"], safe["run_id"]) == (
        current_user(),
        "models:/突出/1",
        trained[1],
    )
    assert safe["md5"] == hashlib.md5(Path("today.csv").read_bytes()).hexdigest()
    assert (safe["row"], safe["row_id"], safe["GAS"], safe["time (input)"]) == (
        2,
        "007",
        "4.50",
        "早班",
    )
    assert (safe["prediction"], hazardous["verdict"], safe["limits"]) == ("无", "alarm", "gas ≥ 12")
    record = Record.of_workspace()
    inputs = record.read(record.entries(), "inputs")
    assert inputs.to_dict("list") == {"gas": [4.5, 15], "depth": [420, 500]}
    assert "models:/突出/1 today.csv 2 1" in " ".join(command("records").out.split())


def test_an_export_holds_every_row_and_replaces_no_file_of_the_users(mine, command, tmp_path):
    command("predict", "today.csv")
    command("predict", "today.csv")
    command("records", "-o", tmp_path / "all.xlsx")
    exported = pd.read_excel(tmp_path / "all.xlsx", dtype={"row_id": str}, engine="openpyxl")
    assert exported["entry"].tolist() == [1, 1, 2, 2]
    assert exported["row_id"].tolist() == ["007", "008"] * 2
    command("records", "-o", "today.csv", status=2)
    assert Path("today.csv").read_text("utf-8") == TODAY


def test_an_export_in_batches_has_the_columns_of_them_all(workspace, command, monkeypatch):
    monkeypatch.setattr(packed, "BLOCK_ROWS", 2)
    monkeypatch.setattr("minerisk.workflows.records._ROWS_AT_A_TIME", 2)
    (workspace / "mlruns").mkdir()
    record = Record.of_workspace()
    append(record, "2026-01-04T08:00:00+08:00", ids=list("abcde"))
    rows = pd.DataFrame({"row": [2], "row_id": ["f"]})
    entry = Entry.now(model="m", file="f.csv", md5="0", n_rows=1)
    cells, answers = rows[[]].assign(K1="0.4"), rows[[]].assign(prediction=1.5)
    record.append(entry, parts(rows=rows, cells=cells, answers=answers))
    command("records", "-o", "all.csv")
    exported = pd.read_csv("all.csv", dtype=str, keep_default_na=False)
    assert exported["row_id"].tolist() == list("abcdef")
    assert exported.iloc[-2:][["prediction", "K1"]].to_numpy().tolist() == [
        ["low", ""],
        ["1.5", "0.4"],
    ]


def test_a_result_workbook_names_its_model_and_the_recorded_time(mine, command, tmp_path):
    command("predict", "today.csv", "-o", tmp_path / "shift.xlsx")
    (entry,) = Record.of_workspace().entries()
    sheet = pd.read_excel(tmp_path / "shift.xlsx", sheet_name=1, header=None, engine="openpyxl")
    text = sheet.to_csv()
    assert "突出 v1" in text and f"{entry.time:%Y-%m-%d %H:%M}" in text and "008" in text


def test_a_row_is_found_by_its_site_and_a_miss_says_what_was_searched(mine, command):
    Path("today.csv").write_text("序号,地点,gas,depth\n1,1204,4,420\n2,东翼,15,500\n", "utf-8")
    command("predict", "today.csv")
    for site in ("1204", "东翼"):
        (row,) = json.loads(command("records", "--json", "--id", site).out)
        assert row["地点"] == site
    assert "Predictions were recorded" in command("records", "--id", "420").err


def test_the_record_moves_with_its_workspace(mine, command, tmp_path, monkeypatch):
    command("predict", "today.csv")
    shutil.copytree(mine, tmp_path / "moved")
    monkeypatch.chdir(tmp_path / "moved")
    command("predict", "today.csv")
    assert [row["entry"] for row in json.loads(command("records", "--json").out)] == [1, 1, 2, 2]


@pytest.mark.parametrize("fault", ["folder", "damaged", "locked", "newer"])
def test_predict_answers_and_says_so_where_it_cannot_record(mine, command, monkeypatch, fault):
    path = Record.of_workspace().path
    monkeypatch.setattr("minerisk.monitoring.record._WAIT_SECONDS", 0.05)
    if fault == "damaged":
        path.write_text("not a database, though long enough to have a header")
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        if fault in ("locked", "newer"):
            other.execute("BEGIN EXCLUSIVE" if fault == "locked" else "PRAGMA user_version = 99")
        elif fault == "folder":
            monkeypatch.setattr(Record, "of_workspace", lambda: Record(mine / "mlruns" / "runs"))
        printed = command("predict", "today.csv")
    assert "Not recorded" in printed.err and printed.out.count("\n") == 3


def test_entries_are_found_by_date_model_and_row_id(workspace, command):
    (workspace / "mlruns").mkdir()
    record = Record.of_workspace()
    append(record, "2026-01-04T23:59:00+08:00", ids=["007", "8"])
    append(record, "2026-01-05T00:30:00+08:00", "models:/m/2", ids=["9"])
    append(record, "2026-01-06T08:00:00+08:00", "models:/gas/1", prediction=2.5, ids=["7"])

    def found(*words):
        return [row["entry"] for row in json.loads(command("records", "--json", *words).out)]

    assert found("--since", "2026-01-05") == [2, 3]
    assert found("--since", "2026/1/5", "--until", "2026年1月5日") == [2]
    assert found("--until", "2026-01-05 00:29") == [1, 1]
    assert found("--model", "m") == [1, 1, 2] and found("--model", "m/2") == [2]
    assert found("--model", "abc1") == [1, 1, 2, 3] and found("--model", "other") == []
    assert found("--id", "7") == [1, 3]
    assert "2.5" in command("records", "--id", "7").out
    assert "'yesterday'" in command("records", "--since", "yesterday", status=2).err


def test_outside_a_workspace_there_is_no_record_and_none_is_made(workspace, command):
    assert "no workspace" in command("records", status=2).err
    assert not list(workspace.iterdir())


def test_a_long_entry_comes_back_whole_and_nothing_can_be_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(packed, "BLOCK_ROWS", 120)
    record, ids = Record(tmp_path / "records.db"), [str(number) for number in range(250)]
    entry = append(record, "2026-01-04T08:00:00+08:00", ids=ids)
    assert record.entries() == [entry]
    assert record.read([entry], "rows")["row_id"].tolist() == ids
    with closing(sqlite3.connect(record.path)) as database:
        for change in ("DELETE FROM entries", "UPDATE parts SET data = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(change)


def test_a_record_of_format_1_opens():
    record = Record(Path(__file__).with_name("records_format_1.db"))
    (entry,) = record.entries()
    assert (entry.model, entry.time.isoformat()) == ("models:/m/1", "2026-01-04T08:00:00+08:00")
    assert record.read([entry], "answers")["prediction"].tolist() == ["low"] * 150


def test_kills_and_concurrent_predictions_lose_no_entry_and_leave_no_partial_one(mine):
    record_faults.write_rows()
    model = str(next(Path("mlruns").rglob("minerisk.json")).parent)
    record_faults.race(model, racers=3)
    record_faults.kill(model, kills=2, seed=0)
    assert record_faults.whole_entries() >= 8
