import pandas as pd
import pytest
from numpy.testing import assert_allclose

from minerisk.errors import InputError
from minerisk.reports.score import text

MONTHLY = {"time": "月份"}
FACES = ["F1", "F2", "F3", "F4", "F5", "F6"]


@pytest.mark.parametrize("time", ["月份", "row"])
def test_each_face_keeps_its_name_and_gets_its_trend(assess_faces, faces, time):
    result = assess_faces(faces.assign(序号=range(1, 13)), {"time": time})
    closeness = result.ranking["closeness"].sort_index().to_numpy()
    latest = result.trends.latest.sort_values("site")
    assert list(latest["site"]) == sorted(result.ranked["site"]) == FACES
    assert set(latest["trend"]) == {"rose"}
    assert_allclose(latest["change"], closeness[6:] - closeness[:6])
    assert list(result.ranking["rank"]) == [1, 2, 3, 4, 5, 6] * 2


def test_the_order_of_the_rows_does_not_matter(assess_faces, faces):
    ordered, shuffled = (
        assess_faces(frame, MONTHLY).trends.latest.reset_index(drop=True)
        for frame in (faces, faces.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(ordered, shuffled)


def test_without_standards_all_periods_share_one_scale(assess_faces, faces):
    faces = faces[["月份", "工作面", "CO", "围岩温度"]]
    result = assess_faces(faces, MONTHLY, standards=None, raises=["CO", "围岩温度"])
    assert set(result.trends.latest["trend"]) == {"rose"}


def test_the_conclusion_leads_with_the_rise_and_its_cause(assess_faces, faces):
    january = faces[:6]
    february = january.assign(月份="2026-02", CO=[8, 2, 60, 1, 1, 10])
    result = assess_faces(pd.concat([january, february]), MONTHLY)
    latest = result.trends.latest
    assert list(latest["trend"]) == ["rose", "steady", "steady", "steady", "steady", "fell"]
    assert list(latest["rose_through"]) == ["CO", "", "", "", "", ""]
    headline = text.conclusion(result)[0]
    assert headline.startswith("Risk rose at 1 of 6 sites. It rose most at F3")
    assert headline.endswith("in 2026-02: CO 3 → 60.")


@pytest.fixture
def log(assess_faces, cases):
    """Assesses one face's monthly readings, beside a face that never changes."""
    (cases / "two.csv").write_text("indicator,safest,worst\nCO,0,100\nheat,20,70\n")

    def log(*readings, months=None):
        months = months or [f"2026-{month + 1:02}" for month in range(len(readings))]
        own = pd.DataFrame(readings, columns=["CO", "heat"]).assign(face="A", month=months)
        both = pd.concat([own, own.assign(face="B", CO=1, heat=21)])
        return assess_faces(both, {"time": "month"}, standards="two.csv")

    return log


def test_a_value_that_goes_further_past_the_scale_is_a_rise(log):
    headline = text.conclusion(log([110, 40], [190, 39]))[0]
    assert headline.startswith("Risk rose at 1 of 2 sites")
    assert "CO 110 → 190 (past the end of the scale)" in headline


def test_a_gap_in_the_previous_period_hides_no_rise(log):
    result, direct = log([2, 22], [None, 23], [60, 45]), log([2, 23], [60, 45])
    assert result.trends.latest["change"].iloc[0] == direct.trends.latest["change"].iloc[0]
    assert "CO 2 → 60" in text.conclusion(result)[0]
    assert text.conclusion(log([None, 30], [80, 29]))[0] == "Gaps could hide a rise at A."


@pytest.mark.parametrize(("last", "verdict"), [([95, 68], "alarm"), ([1, 21], "check")])
def test_a_blank_period_keeps_an_alarm_and_ends_a_clear(log, last, verdict):
    result = log(last, [None, None])
    assert result.ranked.set_index("site")["verdict"].to_dict() == {"A": verdict, "B": "clear"}
    assert result.notices[-1].facts["names"] == ["A"]


@pytest.mark.parametrize("months", [[11, 12, 1], [1, 12, 11], [51, 52, 1]])
def test_period_numbers_that_start_again_are_refused(log, months):
    with pytest.raises(InputError, match="seem to start again"):
        log([1, 21], [2, 22], [95, 68], months=months)
    assert log([1, 21], [95, 68], [2, 22], months=[1, 3, 2]).ranked["verdict"].iloc[0] == "alarm"


def test_year_dot_month_as_a_number_is_refused(assess_faces, faces):
    with pytest.raises(InputError, match=r"look like year\.month"):
        assess_faces(faces.assign(月份=None, t=[2025.9] * 6 + [2025.1] * 6), {"time": "t"})


def test_a_trend_needs_each_rows_site_and_takes_numbers_for_names(assess_faces, faces):
    numbered = assess_faces(faces.assign(工作面=[3201, 3207, 3302, 4101, 4102, 4105] * 2), MONTHLY)
    assert sorted(numbered.ranked["site"])[0] == "3201"
    faces.loc[7, "工作面"] = None
    with pytest.raises(InputError, match="row 9: '工作面' is blank"):
        assess_faces(faces, MONTHLY)


def test_of_two_rows_in_one_period_the_worse_stands(assess_faces, faces):
    result = assess_faces(pd.concat([faces, faces[6:7].assign(CO=0)]), MONTHLY)
    assert result.ranked.index[result.ranked["site"] == "F1"].tolist() == [6]
    assert len(result.ranking) == 13
    assert result.notices[0].kind == "risk.repeated_in_period"


def test_a_site_that_went_off_the_scale_leads_though_its_score_hardly_moved(assess_faces, faces):
    faces.loc[10] = faces.loc[4]
    faces.loc[10, ["月份", "围岩温度"]] = "2026-02", 150
    lines = text.conclusion(assess_faces(faces, MONTHLY, grades=list("abcde")))
    assert "It rose most at F5" in lines[0]
    assert "Look first at F5" in lines[-1]
