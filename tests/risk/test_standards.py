from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from minerisk.errors import InputError
from minerisk.risk import TopsisScorer

seeds = st.integers(0, 10_000)
SAFEST = {"自燃倾向性": "不易自燃", "最短发火期": 180, "漏风风速": 0.02, "CO": 0, "遗煤厚度": 0.2}
SAFEST |= {"推进速度": 6, "围岩温度": 20}


def random_problem(seed):
    """Standards that rise, fall and peak, and sites that reach past their ends."""
    rng = np.random.default_rng(seed)
    shapes = [[0, 2], [2, 0], [0, 1, 2]]
    standards = {
        f"x{i}": tuple(np.sort(rng.normal(size=3))[shapes[rng.integers(3)]])
        for i in range(rng.integers(1, 8))
    }
    weighting = str(rng.choice(["anti_entropy", "entropy", "equal"]))
    judged = rng.uniform(1, 9, len(standards))
    scorer = TopsisScorer(standards=standards, weighting=weighting, judgements=judged)
    return scorer, rng.normal(size=(12, len(standards)))


def edit(old, new):
    text = Path("standards.csv").read_text("utf-8")
    assert old in text
    Path("standards.csv").write_text(text.replace(old, new), "utf-8")


def with_column(header, **cells):
    table = pd.read_csv("standards.csv", dtype=str)
    table.assign(**{header: table["indicator"].map(cells)}).to_csv("standards.csv", index=False)


def scores(assessment):
    return assessment.ranking.sort_index()[["closeness", "band", "verdict"]]


@given(seeds)
def test_a_score_does_not_depend_on_the_other_sites(seed):
    scorer, sites = random_problem(seed)
    together = scorer.fit_predict(sites)
    assert_array_equal(together[:3], [scorer.fit_predict([site])[0] for site in sites[:3]])


@given(seeds, st.floats(1e-6, 1))
def test_moving_any_indicator_toward_its_worst_never_lowers_a_score(seed, share):
    scorer, sites = random_problem(seed)
    before = scorer.fit_predict(sites)
    for column, ends in enumerate(scorer.standards.values()):
        moved = sites.copy()
        moved[:, column] += share * (ends[1] - moved[:, column])
        assert (scorer.fit_predict(moved) >= before - 1e-15).all()


def test_a_row_of_a_file_is_judged_alike_alone_with_gaps_codes_or_slips(assess_faces, faces):
    faces.loc[0, "CO"], faces.loc[1, "围岩温度"], faces.loc[2, "围岩温度"] = np.nan, 150, -999
    together = scores(assess_faces(faces))
    for row in range(4):
        assert list(scores(assess_faces(faces.iloc[[row]])).iloc[0]) == list(together.iloc[row])


def test_scored_month_by_month_every_face_rises_in_february(assess_faces, faces):
    january, february = (scores(assess_faces(month)) for _, month in faces.groupby("月份"))
    assert (february["closeness"] > january["closeness"] + 0.05).all()


def test_words_are_ordered_and_leakage_is_worst_in_the_middle(assess_faces):
    result = assess_faces()
    scaled = result.scorer.scale(result.filled)[:6]
    assert_allclose(scaled[:, 0], [1, 0, 0.5, 1, 0, 0.5])
    assert_allclose(scaled[:, 2], [1, 0, 1 / 15, 0.8, 16 / 43, 39 / 43])


def test_a_mines_own_words_come_from_between_or_from_data_orders(assess_faces, faces):
    expected = scores(assess_faces())
    faces["自燃倾向性"] = faces["自燃倾向性"].map(
        {"不易自燃": "无", "自燃": "mid", "容易自燃": "有"}
    )
    edit("不易自燃,容易自燃", "无,有")
    with pytest.raises(InputError, match=r"row 2, between of '自燃倾向性': .* must list 'mid'"):
        assess_faces(faces)
    assert scores(assess_faces(faces, {"orders": {"自燃倾向性": ["无", "mid", "有"]}})).equals(
        expected
    )
    with_column("between", 自燃倾向性="mid")
    assert scores(assess_faces(faces)).equals(expected)


def test_roman_classes_need_no_order(assess_faces, faces):
    expected = scores(assess_faces())
    faces["自燃倾向性"] = faces["自燃倾向性"].map({"不易自燃": "Ⅲ", "自燃": "Ⅱ", "容易自燃": "Ⅰ"})
    edit("不易自燃,容易自燃", "Ⅲ,Ⅰ")
    assert scores(assess_faces(faces)).equals(expected)


def test_without_standards_ordered_words_take_a_direction(assess_faces, faces):
    result = assess_faces(faces[["工作面", "自燃倾向性"]][:3], standards=None, raises="自燃倾向性")
    assert list(scores(result)["closeness"]) == [1, 0, 0.5]


def test_fixed_weights_stand_and_the_others_share_the_rest(assess_faces):
    assert_allclose(assess_faces(weighting="entropy").scorer.weights_, 1 / 7)
    with_column("weight", CO="1/4", 围岩温度="25%")
    assert_allclose(assess_faces().scorer.weights_, [0.1, 0.1, 0.1, 0.25, 0.1, 0.1, 0.25])
    judged = assess_faces(judgements="judgements_two_levels.xlsx")
    assert_allclose(judged.scorer.weights_ * 72, [4.5, 13.5, 12, 18, 4, 2, 18])
    assert judged.notices[0].kind == "risk.fixed_weights"


def test_empty_rows_remarks_and_dashes_in_the_standards_change_nothing(assess_faces):
    expected = scores(assess_faces())
    edit("容易自燃,\n", "容易自燃,\n\n")
    assert scores(assess_faces()).equals(expected)
    edit(",\n", ",-\n")
    with_column("依据", CO="the mine's own rule")
    assert scores(assess_faces()).equals(expected)


def test_a_unit_that_is_not_the_standards_is_refused_when_scoring_and_predicting(
    assess_faces, faces
):
    with_column("unit", CO="ppm")
    in_percent = faces.assign(CO=faces["CO"].astype(str) + "%")
    with pytest.raises(InputError, match=r"gives 'CO' in ppm, but faces.csv has it in %"):
        assess_faces(in_percent)
    with pytest.raises(InputError, match="'CO' must be in ppm"):
        assess_faces().model.predict_table(in_percent)


def test_a_dead_loggers_zeros_are_not_clear(assess_faces, faces):
    model = assess_faces(faces, {"columns": ["CO", "围岩温度"]}).model
    rows = pd.DataFrame({"CO": [0, 0], "围岩温度": [0, 18]})
    assert list(model.predict_table(rows)["verdict"] == "clear") == [False, True]


def test_grades_take_any_number_names_and_cut_points(assess_faces):
    result = scores(assess_faces(grades=list("蓝黄橙红"), cuts=[0.5, 0.6, 0.72]))
    expected = pd.cut(result["closeness"], [0, 0.5, 0.6, 0.72, 1], labels=list("蓝黄橙红"))
    assert list(result["band"]) == list(expected)
    assert set(result["band"][result["verdict"] == "alarm"]) == {"橙", "红"}
    assert_allclose(assess_faces(grades=list("abcde")).scorer.cuts_, [0.2, 0.4, 0.6, 0.8])
    with pytest.raises(InputError, match=r"names 2 bands, so risk.cuts needs 1 cut point"):
        assess_faces(grades=["a", "b"], cuts=[0.3, 0.6])


@pytest.mark.parametrize(
    ("cell", "verdict", "reason"),
    [
        ({}, "clear", "graded low"),
        ({"围岩温度": 12}, "clear", "graded low"),
        ({"围岩温度": 50}, "check", "at its worst"),
        ({"围岩温度": 55}, "check", "worse than"),
        ({"围岩温度": ">25"}, "check", "worse than"),
        ({"围岩温度": 150}, "alarm", "off the scale"),
        ({"围岩温度": None}, "check", "no usable value"),
        ({"围岩温度": -999}, "check", "no-data code"),
        ({"推进速度": 60}, "check", "implausible"),
        ({"CO": -1}, "check", "implausible"),
        ({"漏风风速": "0.01~0.7"}, "check", "at its worst"),
        ({"自燃倾向性": "不详细"}, "check", "no usable value"),
    ],
)
def test_one_bad_or_doubtful_value_keeps_a_safe_site_from_being_clear(
    assess_faces, cell, verdict, reason
):
    site = assess_faces().model.predict_table(pd.DataFrame([SAFEST | cell])).iloc[0]
    assert site["verdict"] == verdict
    assert reason in site["reason"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("CO,通风,0,100", "CO,通风,100,100.0", "row 5, worst of 'CO': '100.0' is the same"),
        ("不易自燃,容易自燃", "自燃,自燃", "row 2, worst of '自燃倾向性': '自燃' is the same"),
        (
            "不易自燃,容易自燃",
            "不易自燃,极易自燃",
            "row 2, worst of '自燃倾向性': '极易自燃' is not",
        ),
        ("0,100", "0,high", "row 5, worst of 'CO': 'high' is not a plain number"),
        ("0,100", "0,80~100", "row 5, worst of 'CO': '80~100' is not a plain number"),
        ("0,100", ",100", "row 5, safest of 'CO': the cell is blank"),
        ("0.17,0.6", "0.17,0.1", "row 4, safest_above of '漏风风速'"),
        ("CO,", "CH4,", "row 5: the indicator 'CH4' is no column"),
        ("CO,", "围岩温度,", "row 8: the indicator '围岩温度' has a row already"),
        ("CO,通风,0,100,\n", "", "standards.csv has no row for 'CO'"),
        ("自燃倾向性,煤质,不易自燃,容易自燃,\n", "", "has no row for '自燃倾向性'"),
        ("safest_above", "safest_abov", "has a column 'safest_abov'"),
        (",worst,", ",bad,", "has no column 'worst'"),
    ],
)
def test_a_faulty_standard_is_refused_by_its_cell(assess_faces, old, new, message):
    edit(old, new)
    with pytest.raises(InputError, match=message):
        assess_faces()


def test_other_faults_are_named(assess_faces, faces):
    with pytest.raises(InputError, match="row 4, column '自燃倾向性': '自然' is not one of"):
        assess_faces(faces.replace("自燃", "自然"))
    with pytest.raises(InputError, match=r"'CO' is in risk.lowers, but .* says that it raises"):
        assess_faces(lowers="CO")
    with_column("weight", CO="3")
    with pytest.raises(InputError, match="add up to 3, which leaves nothing"):
        assess_faces()
