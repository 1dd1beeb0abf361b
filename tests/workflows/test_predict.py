"""`minerisk predict`, MLflow's loader and MLflow's server, on one really trained champion."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from minerisk.cli.main import main
from minerisk.errors import InputError
from minerisk.monitoring.record import Record
from minerisk.tracking import Store
from minerisk.workflows.predict import open_model, predict_file
from tests.serving import model_server

CHAMPION = "models:/突出@champion"
ROWS = pd.DataFrame(
    {
        "face": ["007", "东-2", "W3", "W4", "W5"],
        "depth": [420, 690, 500, 9000, None],
        "煤层": ["3", "12", "99", "3", None],
        "gas": [4.5, 15.0, None, 8.0, None],
    }
)


def train(*overrides):
    quick = ["data=table", "data.path=mine.csv", "model=linear", "eval.repeats=2", "jobs=1"]
    assert main(["train", *quick, *overrides]) == 0
    return Store.open().latest_run("train")


def synthetic_mine():
    random = np.random.default_rng(0)
    gas, depth = random.uniform(2, 18, 80).round(2), random.integers(400, 700, 80)
    return pd.DataFrame({"gas": gas, "depth": depth, "煤层": random.choice(["3", "12", "9b"], 80)})


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("矿 5%")):
        mine = synthetic_mine()
        mine["煤层"] = mine["煤层"].where(mine.index % 2 == 0, mine["煤层"].radd("K"))
        mine.assign(hazard=np.where(mine["gas"] > 10, "high", "low")).to_csv(
            "mine.csv", index=False
        )
        run, store = train("data.target=hazard", "data.levels=[low,high]"), Store.open()
        store.client.create_registered_model("突出")
        store.client.create_model_version("突出", run.model_uri, run.id)
        store.client.set_registered_model_alias("突出", "champion", "1")
    return store


@pytest.fixture
def rows(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(trained.workspace)
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


@pytest.fixture
def predict(capsys):
    def run(*words):
        capsys.readouterr()
        assert main(["predict", *map(str, words)]) == 0, capsys.readouterr().err
        return pd.read_csv(io.StringIO(capsys.readouterr().out), dtype=str, keep_default_na=False)

    return run


@pytest.fixture
def refusal(capsys):
    def run(*words):
        assert main(["predict", *map(str, words)]) == 2
        printed = capsys.readouterr()
        assert printed.out == ""
        return printed.err

    return run


def assert_same_answers(answers, printed):
    assert list(answers) == list(printed)[-answers.shape[1] :]
    for name, cells in answers.items():
        if name.startswith("p_"):
            np.testing.assert_allclose(cells.astype(float), pd.to_numeric(printed[name]))
        else:
            assert cells.fillna("").tolist() == printed[name].tolist()


def test_each_row_gets_its_prediction_and_its_caveats(rows, predict):
    result = predict(rows)
    assert result["prediction"][[0, 1, 4]].tolist() == ["low", "high", ""]
    assert "gas" in result["imputed"][2] and "not seen in training" in result["note"][2]
    assert result["out_of_range"].tolist() == ["", "", "", "depth", ""]
    assert "no prediction" in result["note"][4]


def test_columns_pass_through_as_typed_and_a_clash_loses_nothing(rows, predict):
    header = "GAS,prediction,prediction (input),煤层,Depth,face"
    rows.write_text(f"{header}\n4.50,mine,older,3,4.2e2,007\n", encoding="utf-8")
    row = predict(rows).iloc[0]
    assert row.iloc[:6].tolist() == ["4.50", "mine", "older", "3", "4.2e2", "007"]
    assert (row["prediction"], row["prediction (input) (input)"]) == ("low", "mine")


def test_every_way_to_name_the_model_gives_the_same_answers(trained, rows, predict):
    run, expected = trained.latest_run("train"), predict(rows)
    for model in (CHAMPION, "models:/突出/1", "突出", run.id[:8], run.model_uri):
        assert predict(rows, "--model", model).equals(expected)


def test_python_gets_the_commands_table(rows, predict):
    result = predict_file(open_model("突出"), rows)
    assert_same_answers(result.iloc[:, ROWS.shape[1] :], predict(rows))


def test_a_csv_result_can_be_predicted_again(rows, predict):
    ROWS.assign(depth=["-800~-500", "+450~460", 500, 600, None]).to_csv(rows, index=False)
    assert main(["predict", str(rows), "-o", str(result := rows.with_name("result.csv"))]) == 0
    assert "'-800~-500" in result.read_text("utf-8-sig")
    answers = ["prediction", "p_high", "verdict", "reason"]
    assert predict(result)[answers].equals(predict(rows)[answers])


def test_a_copied_model_folder_needs_no_store(trained, rows, predict, monkeypatch):
    expected, run = predict(rows), trained.latest_run("train")
    shutil.copytree(f"mlruns/runs/{run.id}/artifacts/model", rows.parent / "copy")
    monkeypatch.chdir(rows.parent)
    assert predict(rows, "--model", "copy").equals(expected)
    assert not (rows.parent / "mlruns").exists()


def test_a_folder_named_like_a_registered_model_does_not_pass_for_its_champion(
    trained, rows, predict, refusal, monkeypatch
):
    expected, run = predict(rows), trained.latest_run("train")
    shutil.copytree(f"mlruns/runs/{run.id}/artifacts/model", "copies/突出")
    monkeypatch.chdir("copies")
    shutil.copytree("突出", "突出/1")
    shutil.copytree("突出", run.id[:6])
    for both in ("突出", "突出/1", run.id[:6]):
        assert f"Write ./{both} for the folder" in refusal(rows, "--model", both)
    for model in ("models:/突出", "./突出"):
        assert predict(rows, "--model", model).equals(expected)


@pytest.mark.parametrize(
    ("name", "content"), [("MLmodel", b""), ("MLmodel", bytes(64)), ("minerisk.json", None)]
)
def test_a_half_copied_folder_is_called_damaged(trained, rows, refusal, name, content):
    run, copy = trained.latest_run("train"), rows.parent / "copy"
    shutil.copytree(f"mlruns/runs/{run.id}/artifacts/model", copy)
    (copy / name).unlink()
    if content is not None:
        (copy / name).write_bytes(content)
    message = refusal(rows, "--model", copy)
    assert "is damaged" in message and name in message


def test_without_a_store_nothing_is_created(workspace, refusal):
    assert "minerisk train" in refusal("rows.csv")
    assert list(workspace.iterdir()) == []


def test_a_missing_column_is_named_with_its_file(rows, refusal):
    ROWS.drop(columns="depth").to_csv(rows, index=False)
    assert "rows.csv has no column 'depth'" in refusal(rows)


def test_a_typing_error_in_a_single_row_is_named_or_read_as_a_gap(rows, predict, refusal):
    rows.write_text("gas,depth,煤层\nabout five,500,3\n", encoding="utf-8")
    assert "row 2, column 'gas'" in refusal(rows, "--header-row", 1)
    assert predict(rows, "--header-row", 1, "--bad-cells", "missing")["imputed"][0] == "gas"


def test_a_workbook_holds_what_standard_output_shows(rows, predict):
    expected, book = predict(rows, "--explain"), rows.with_name("结果.xlsx")
    assert main(["predict", str(rows), "--explain", "-o", str(book)]) == 0
    result = pd.read_excel(book, dtype=str, engine="openpyxl").fillna("")
    for name in ("face", "prediction", "drivers"):
        assert result[name].tolist() == expected[name].tolist()


@pytest.mark.parametrize("spelling", ["rows.csv", "new/../rows.csv", "link.csv"])
def test_the_input_is_never_overwritten(rows, refusal, spelling):
    before = rows.read_bytes()
    os.link(rows, rows.with_name("link.csv"))
    assert "which is an input" in refusal(rows, "-o", rows.parent / spelling)
    assert rows.read_bytes() == before


def test_a_column_may_go_by_another_name_today(rows, predict, refusal):
    expected = predict(rows)["prediction"]
    ROWS.rename(columns={"gas": "W(m³/t)"}).to_csv(rows, index=False)
    assert "--rename" in refusal(rows)
    result = predict(rows, "--rename", "W(m³/t)=gas")
    assert result["prediction"].equals(expected) and "W(m³/t)" in result
    assert "no column 'V'" in refusal(rows, "--rename", "V=gas")
    assert "the model has no column 'hazrd'" in refusal(rows, "--rename", "face=hazrd")
    assert "more than one column 'depth'" in refusal(rows, "--rename", "face=depth")


def test_a_renamed_column_keeps_the_unit_of_its_old_name(rows, refusal):
    ROWS.rename(columns={"depth": "H (km)"}).to_csv(rows, index=False)
    limits = rows.with_name("limits.csv")
    limits.write_text("indicator,at_or_above,unit\ndepth,800,m\n")
    assert "'H (km)' says km" in refusal(rows, "--rename", "H (km)=depth", "--limits", limits)


def test_limits_judge_bounds_and_ranges_in_any_column_and_the_verdicts_are_counted(rows, capsys):
    cells = ["3,0.2", "3,>0.3", "3,0.4～0.6", "-999,0.2", "3,"]
    rows.write_text("depth,煤层,gas,K1\n" + "".join(f"500,3,{own}\n" for own in cells), "utf-8")
    limits = rows.with_name("limits.csv")
    limits.write_text("indicator,at_or_above\nK1,0.55\n")
    assert main(["predict", str(rows), "--limits", str(limits), "--bad-cells", "missing"]) == 0
    printed = capsys.readouterr()
    result = pd.read_csv(io.StringIO(printed.out))
    assert result["verdict"][[0, 1, 2, 4]].tolist() == ["clear", "alarm", "alarm", "check"]
    assert result["verdict"][3] != "clear" and result["imputed"][3] == "gas"
    alarms, checks = (sum(result["verdict"] == word) for word in ("alarm", "check"))
    assert printed.err.endswith(f"Verdicts: {alarms} alarm, {checks} check, 1 clear.\n")


def test_the_newest_forecast_of_each_series_comes_last(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    days = pd.date_range("2025-01-01", periods=60)
    faces = [
        pd.DataFrame({"face": name, "day": days, "co": 10 + 3 * np.sin(np.arange(60) / 3 + shift)})
        for shift, name in enumerate("ABCDEF")
    ]
    pd.concat(faces).to_csv("mine.csv", index=False)
    Path("limits.csv").write_text("indicator,at_or_above\nco,24\n")
    keys = ["data.target=co", "data.time=day", "data.group=face", "data.ahead=1"]
    run = train(*keys, "data.limits=limits.csv")
    # The face in danger stopped reporting before the others did.
    faces[5] = faces[5][:50].assign(co=30)
    pd.concat(faces).to_csv("new.csv", index=False)
    capsys.readouterr()
    assert main(["predict", "new.csv", "--model", run.id]) == 0
    first, *others, last = capsys.readouterr().err.splitlines()[-6:]
    assert first.startswith("Forecast for F, 2025-02-20") and first.endswith(", alarm")
    assert all(", 2025-03-02" in line and " to " in line for line in others)
    assert "1 more series" in last


@pytest.mark.parametrize(("row", "named"), [("K9,0.5", "'K9'"), ("gas,high", "'high'")])
def test_a_wrong_limit_is_named(rows, refusal, row, named):
    limits = rows.with_name("limits.csv")
    limits.write_text(f"indicator,at_or_above\n{row}\n")
    assert named in refusal(rows, "--limits", limits)


def test_blocks_change_neither_the_result_nor_the_record(rows, predict, capsys, monkeypatch):
    def everything():
        result = predict(rows, "--explain")
        assert main(["predict", str(rows), "-o", str(rows.with_name("out.csv"))]) == 0
        record = Record.of_workspace()
        parts = [record.read(record.entries()[-1:], part) for part in ("cells", "inputs", "rows")]
        written = pd.read_csv(rows.with_name("out.csv"))
        return [result, written, *parts[:2], parts[2].iloc[:, 1:]], capsys.readouterr().err

    whole, said = everything()
    monkeypatch.setattr("minerisk.monitoring.packed.BLOCK_ROWS", 2)
    in_blocks, said_again = everything()
    assert said_again == said and "1 row" in said
    for one, other in zip(whole, in_blocks, strict=True):
        pd.testing.assert_frame_equal(one.apply(as_numbers), other.apply(as_numbers))


def as_numbers(column):
    """Sums over blocks of other sizes may differ in their last digit."""
    return pd.to_numeric(column) if column.name.startswith("p_") else column


def test_the_whole_file_settles_a_measured_targets_decimal_mark(workspace, predict, monkeypatch):
    monkeypatch.setattr("minerisk.monitoring.packed.BLOCK_ROWS", 3)
    mine = synthetic_mine()[["gas"]]
    mine.assign(co=mine["gas"] + np.sin(mine.index)).to_csv("mine.csv", index=False)
    Path("limits.csv").write_text("indicator,at_or_above\nco,24\n")
    run = train("data.target=co", "data.limits=limits.csv")
    Path("now.csv").write_text("gas;co\n5;4,5\n5;1.200,5\n5;sealed\n5;1.250\n")
    reached = predict("now.csv", "--model", run.id)["over_limit"]
    assert reached.tolist() == ["", "co", "", "co"]


def test_a_series_model_reads_its_dates_across_blocks(workspace, predict, monkeypatch):
    monkeypatch.setattr("minerisk.monitoring.packed.BLOCK_ROWS", 7)
    mine = synthetic_mine()[["gas"]].assign(day=pd.date_range("2024-01-01", periods=80))
    mine.assign(co=mine["gas"] * 2 + np.sin(mine.index)).to_csv("mine.csv", index=False)
    run = train("data.target=co", "data.time=day", "data.window=2")
    in_order = predict("mine.csv", "--model", run.id)["prediction"].astype(float)
    mine[::-1].to_csv("newest first.csv", index=False)
    reversed_rows = predict("newest first.csv", "--model", run.id)["prediction"].astype(float)
    np.testing.assert_allclose(reversed_rows[::-1], in_order)

    mine.loc[9, "day"] = None
    Path("gap.csv").write_text("Shift log\n" + mine.to_csv(index=False))
    with pytest.raises(InputError, match="Row 12, column 'day'"):
        predict_file(open_model(run.id), "gap.csv")


def test_a_cold_prediction_imports_no_heavy_library_from_a_folder_or_by_name(trained, rows):
    script = """if True:
        import sys
        from minerisk.cli.main import main
        assert main(["predict", sys.argv[1], "--model", sys.argv[2]]) == 0
        assert not {"minerisk.tracking", "minerisk.tables.build"} & sys.modules.keys()
        assert main(["predict", sys.argv[1]]) == 0
        assert main(["records", "--json"]) == 0
        heavy = {"hydra", "jinja2", "matplotlib", "mlflow", "numba", "optuna", "pydantic"}
        heavy |= {"scipy", "sklearn", "sqlalchemy", "torch"}
        assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()
    """
    folder = f"mlruns/runs/{trained.latest_run('train').id}/artifacts/model"
    command = [sys.executable, "-c", script, rows, folder]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize(
    ("absent", "advice"), [((), "is not installed"), (["sklearn"], "is a predict-only install")]
)
def test_a_missing_library_is_named_with_its_remedy(rows, refusal, monkeypatch, absent, advice):
    for name in "xlsxwriter", *absent:
        monkeypatch.setitem(sys.modules, name, None)
    message = refusal(rows, "-o", rows.with_suffix(".xlsx"))
    assert "needs the library xlsxwriter" in message and advice in message
    assert not rows.with_suffix(".xlsx").exists()


FRAMES = [
    ROWS,
    ROWS.iloc[:, ::-1].assign(gas=None),
    ROWS[:2].astype({"depth": int, "煤层": int}),
    ROWS.astype({"煤层": float}),
]


def test_mlflows_loader_gives_the_same_answers(trained, rows, predict, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", trained.uri)
    model = mlflow.pyfunc.load_model(CHAMPION)
    for frame in FRAMES:
        frame.to_csv(rows, index=False)
        assert_same_answers(model.predict(frame), predict(rows))


def test_mlflows_server_gives_the_same_answers_as_valid_json(trained, rows, predict):
    def post(body, kind="application/json"):
        connection = HTTPConnection(urlsplit(server.url).netloc)
        text = body if isinstance(body, str) else json.dumps(body)
        connection.request("POST", "/invocations", text.encode(), {"Content-Type": kind})
        return json.load(connection.getresponse(), parse_constant=pytest.fail)

    with model_server(trained, CHAMPION) as server:
        for frame in FRAMES:
            frame.to_csv(rows, index=False)
            printed, records = predict(rows), json.loads(frame.to_json(orient="records"))
            for answer in (
                post({"dataframe_records": records}),
                post({"dataframe_split": json.loads(frame.to_json(orient="split"))}),
                post({"inputs": {name: [row[name] for row in records] for name in frame}}),
                post({"instances": records}),
                post({"inputs": records}),
                post(frame.to_csv(index=False), "text/csv"),
            ):
                assert_same_answers(pd.DataFrame(answer["predictions"]), printed)

        explained = post({"dataframe_records": records, "params": {"explain": True}})
        assert_same_answers(pd.DataFrame(explained["predictions"]), predict(rows, "--explain"))
        empty = {"dataframe_split": {"columns": list(ROWS), "data": []}}
        assert post(empty) == {"predictions": []}
        assert "column's name" in post({"inputs": [[4.5, 420, 3]]})["message"]
        assert "no column 'depth'" in post({"dataframe_records": [{"gas": 1}]})["message"]
