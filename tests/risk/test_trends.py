import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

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


def test_a_site_that_was_not_measured_lately_is_kept_and_named(assess_faces, faces):
    faces.iloc[10, 2:] = np.nan
    result = assess_faces(faces.drop(11), MONTHLY)
    assert sorted(result.current["site"]) == FACES
    assert result.current.set_index("site")["verdict"]["F5"] == "check"
    named = {notice.kind: notice.facts["names"] for notice in result.notices}
    assert named == {"risk.stale": ["F6"], "risk.unmeasured": ["F5"]}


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
