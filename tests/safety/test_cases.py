"""Inputs that once got a reassuring answer with no grounds. All files here are synthetic."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk import HazardClassifier, HazardRegressor
from minerisk.cli.main import main
from minerisk.config.locations import SAMPLES
from tests import synthetic

FILES = Path(__file__).with_name("files")
OUTBURST = pd.read_csv(SAMPLES / "outburst.csv")
HAZARDS = OUTBURST[OUTBURST["hazard"] > 1]
QUICK = {"model": "linear", "optimizer": "none"}


@pytest.fixture(scope="module")
def auto():
    return HazardClassifier().fit(OUTBURST, "hazard")


@pytest.fixture(scope="module")
def face_workspace(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("faces"))
        data = [f"data.path={FILES / 'face_log_2025.xlsx'}", "data.target=突出危险"]
        rest = "data.levels=无,有 optimizer=none eval.repeats=1 jobs=1"
        for name, limits in (("plain", "null"), ("limited", FILES / "face_limits.csv")):
            assert (
                main(["train", *data, *rest.split(), f"data.limits={limits}", f"output={name}"])
                == 0
            )
    return folder


@pytest.fixture
def faces(face_workspace, monkeypatch, capsys):
    """Runs `predict` on today's faces, and gives its status, its table and its messages."""
    monkeypatch.chdir(face_workspace)

    def predict(model, *flags):
        run_id = pd.read_json(f"{model}/metrics.json", typ="series")["run_id"]
        status = main(
            ["predict", str(FILES / "face_today.csv"), "--model", run_id, *map(str, flags)]
        )
        out, err = capsys.readouterr()
        return status, pd.read_csv(io.StringIO(out), index_col="序号") if out else None, err

    return predict


@pytest.mark.parametrize("thickness", [3.5, 5.2])
def test_a_seam_thicker_than_any_in_training_is_no_safer_than_the_thickest(auto, thickness):
    edge, beyond = (auto.predict_table(HAZARDS.assign(coal_thickness=t)) for t in (2.6, thickness))
    assert (beyond["prediction"] >= edge["prediction"]).all()
    assert (beyond["p_1"] <= edge["p_1"] + 1e-12).all()
    assert "clear" not in set(beyond["verdict"])
    assert beyond["prediction_set"].str.endswith("3").all()


@pytest.mark.parametrize("model", ["svm", "rbf"])
def test_doubled_gas_does_not_fall_back_to_the_safest_class(model):
    fitted = HazardClassifier(model, optimizer="none").fit(OUTBURST, "hazard")
    doubled = fitted.predict_table(HAZARDS.assign(gas_content=2 * HAZARDS["gas_content"]))
    assert set(doubled["verdict"]) == {"alarm"}


def test_a_no_data_code_is_a_gap_with_a_note_and_is_never_clear(auto):
    coded, blank = (auto.predict_table(OUTBURST.assign(gas_content=v)) for v in (-999, np.nan))
    pd.testing.assert_frame_equal(coded.iloc[:, :6], blank.iloc[:, :6])
    assert coded["note"].str.contains("gas_content holds a no-data code").all()
    assert "clear" not in set(coded["verdict"])


def test_a_column_that_only_some_laboratories_measure_helps_and_does_not_harm():
    frame = pd.read_csv(FILES / "gaps_by_lab.csv")
    model = HazardRegressor(optimizer="none")
    scores = minerisk.evaluate(model, frame, "gas_content", repeats=5, jobs=1).scores
    assert scores["rmse"] <= 2.0
    assert scores["coverage"] >= 0.87


def test_leaving_out_a_value_that_is_measured_only_on_suspicion_clears_no_hazard():
    frame = synthetic.classes(300, noise=0.2)
    measured = frame.assign(x0=frame["x0"].mask((frame["y"] == 0) & (frame["x1"] < 1)))
    model = HazardClassifier("forest").fit(measured, "y")
    assert "clear" not in set(
        model.predict_table(frame[frame["y"] == 1].assign(x0=np.nan))["verdict"]
    )


def test_a_skewed_emission_is_covered_at_every_level_and_never_negative():
    frame = pd.read_csv(FILES / "skewed_emission.csv")
    model = HazardRegressor(optimizer="none", danger="high")
    result = minerisk.evaluate(model, frame, "emission", repeats=8, jobs=1)
    held = result.predictions
    covered = held["actual"].between(held["lower"], held["upper"])
    assert (covered.groupby(pd.qcut(held["predicted"], 3)).mean() >= 0.85).all()
    assert covered[held["predicted"] > held["predicted"].quantile(0.9)].mean() >= 0.8
    assert held[["lower", "predicted"]].min(axis=None) >= 0
    edge, *beyond = (
        result.model.predict_table(frame.assign(gas_content=gas)) for gas in (15.99, 32, 80)
    )
    for table in beyond:
        assert (table["prediction"] >= edge["prediction"]).all()
        assert table["upper"].isna().all() and table["lower"].notna().all()


@pytest.mark.parametrize(
    ("danger", "open_bounds"), [(None, ["lower", "upper"]), ("high", ["upper"]), ("low", ["lower"])]
)
def test_far_out_the_dangerous_bound_is_open(danger, open_bounds):
    model = HazardRegressor(**QUICK, danger=danger).fit(synthetic.values(50), "y")
    bounds = model.predict_table([[0, 50, 0]])[["lower", "upper"]]
    assert bounds.columns[bounds.isna().all()].tolist() == open_bounds


@pytest.mark.parametrize("sign", [1, -1])
def test_a_limit_on_the_target_gives_the_chance_of_reaching_it(sign):
    side = "at_or_above" if sign > 0 else "at_or_below"
    limits = pd.DataFrame({"indicator": ["y"], side: [sign]})
    model = HazardRegressor(**QUICK, limits=limits).fit(synthetic.values(200), "y")
    table = model.predict_table(
        sign * np.array([[-1, 0, 0], [0.8, 0, 0], [1.6, 0, 0], [-1, 90, 0]])
    )
    assert table["verdict"].tolist()[:3] == ["clear", "check", "alarm"]
    assert table["p_over_limit"][:3].tolist() == pytest.approx([0, 0.25, 0.98], abs=0.1)
    assert table["verdict"][3] != "clear" and np.isnan(table["p_over_limit"][3])


def test_a_number_with_no_limit_of_its_own_is_never_clear():
    model = HazardRegressor(**QUICK, danger="high").fit(frame := synthetic.values(50), "y")
    assert set(model.predict_table(frame)["reason"]) == {"y has no limit to be judged against"}


@pytest.mark.parametrize("call", [["limited"], ["plain", "--limits", FILES / "face_limits.csv"]])
def test_todays_faces_against_the_mines_limits(faces, call):
    status, table, messages = faces(*call)
    assert status == 0
    over = table.loc[2:5]
    assert over["over_limit"].tolist() == ["K1", "S(kg/m)", "Δh2(Pa)", "S(kg/m)"]
    assert set(over["verdict"]) == {"alarm"} and set(over["prediction"]) == {"有"}
    assert "K1 is at or above its limit of 0.5" in table["reason"][2]
    assert table["p_有"][7] >= table["p_有"][6] > table["p_有"][1]
    assert table["verdict"][[1, 9, 10]].tolist() == ["clear", "check", "check"]
    assert "K1 has a limit, and was not measured" in table["reason"][10]
    assert f"{(table['verdict'] == 'alarm').sum()} alarm" in messages.splitlines()[-1]


def test_limits_given_later_tighten_and_never_loosen(faces, tmp_path):
    (limits := tmp_path / "limits.csv").write_text(
        "indicator,at_or_above,at_or_below,Remarks\n破坏类型,Ⅴ,,\nK1,9,,new\n里程(m),,1,\n", "utf-8"
    )
    over = faces("limited", "--limits", limits)[1]["over_limit"]
    assert over[[2, 6, 7]].fillna("").tolist() == ["K1", "", "破坏类型"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("indicator,at_or_above\nK9,0.5", "'K9'"),
        ("indicator,at_or_above\nK1,high", "'high'"),
        ("indicator,at_or_above\nK1,0.4~0.5", "'0.4~0.5'"),
        ("indicator,at_or_above\n瓦斯压力(MPa),740kPa", "'740kPa'"),
        ("indicator,at_or_above,at_or_below\nK1,,", "'K1' has no limit"),
        ("indicator,at_or_abve,at_or_below\nK1,0.5,0", "'at_or_abve'"),
        ("indicator,at_or_above,at_or_below\nK1,0.1,0.5", "every value of 'K1'"),
    ],
)
def test_a_wrong_limits_file_is_refused_by_name(faces, tmp_path, text, named):
    (limits := tmp_path / "limits.csv").write_text(text, "utf-8")
    status, table, messages = faces("plain", "--limits", limits)
    assert (status, table) == (2, None)
    assert named in messages


def test_held_out_scores_include_the_limits_and_stand_beside_them(workspace):
    frame = synthetic.classes(100)
    frame.to_csv("faces.csv", index=False)
    Path("limits.csv").write_text("indicator,at_or_above\nx1,0.5")
    data = "data.path=faces.csv data.target=y data.limits=limits.csv data.ignore=x1"
    assert main(f"train {data} model=forest eval.repeats=2 jobs=1 output=out".split()) == 0
    held, metrics = (
        pd.read_csv("out/predictions.csv"),
        pd.read_json("out/metrics.json", typ="series"),
    )
    over = frame["x1"].to_numpy()[held["row"]] >= 0.5
    assert held["limits"].tolist() == over.tolist()
    assert set(held["predicted"][over]) == {1} and set(held["verdict"][over]) == {"alarm"}
    assert metrics["limits_safe_alarmed"] == pytest.approx(over[held["actual"] == 0].mean())
    assert metrics["hazards_alarmed"] > metrics["limits_hazards_alarmed"] > 0
    assert "The limits alone" in Path("out/report.html").read_text("utf-8")


def test_a_range_is_judged_at_the_end_that_is_dangerous_for_its_indicator():
    frame = synthetic.values(200, noise=0.1)
    frame["y"] = (frame["x0"] - frame["x1"] > 0).astype(int)
    model = HazardClassifier(**QUICK).fit(frame, "y")
    ranged = pd.DataFrame({"x0": ["0.1~1.5"], "x1": ["0.5~1.9"], "x2": 0})
    assert model.predict_proba(ranged) == pytest.approx(model.predict_proba([[1.5, 0.5, 0]]))


def test_the_sets_of_ten_grades_have_no_holes():
    frame = synthetic.classes(200, shares=[0.1] * 10, noise=1)
    for names in HazardClassifier(**QUICK).fit(frame, "y").predict_table(frame)["prediction_set"]:
        assert (np.diff([int(name) for name in names.split("; ")]) == 1).all()
