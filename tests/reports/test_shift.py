from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from minerisk.language import use_language
from minerisk.reports.shift import MOST_ROWS, ShiftSheet
from minerisk.tables.writing import write_table

ROWS = pd.DataFrame({"gas": ["3", "9", "5"], "face": ["007", "=1+1", None]})
ANSWERS = pd.DataFrame(
    {
        "prediction": ["无", "有", "无"],
        "verdict": ["clear", "alarm", "check"],
        "reason": ["ruled out", "a long reason; " * 12, "not measured"],
    }
)


@pytest.fixture
def sheet(tmp_path):
    def sheet(rows=ROWS, answers=ANSWERS):
        time = datetime(2026, 3, 1, 8, 30)
        shift = ShiftSheet(rows, answers, ["gas"], "faces version 2", "today.csv", time)
        write_table(pd.concat([rows, answers], axis=1), tmp_path / "out.xlsx", sheets=[shift])
        book = openpyxl.load_workbook(tmp_path / "out.xlsx")
        assert book.worksheets[0]["A1"].value == "gas"
        return book.active

    return sheet


def lines(sheet):
    return [row for row in sheet.iter_rows() if row[0].value and row[0].border.left.style][1:]


def words(sheet):
    return " ".join(str(cell) for row in sheet.values for cell in row if cell)


def test_alarms_come_first_in_their_colour_with_the_model_the_time_and_a_place_to_sign(sheet):
    page = sheet()
    sites = [(row[0].value, row[1].value) for row in lines(page)]
    assert sites == [("=1+1", "alarm"), ("no. 3", "check"), ("007", "clear")]
    assert len({row[1].fill.fgColor.rgb for row in lines(page)}) == 3
    assert [row[2].value or "" for row in lines(page)] == ["有", "", "无"]
    assert lines(page)[0][0].data_type == "s"
    for part in ("faces version 2", "2026-03-01 08:30", "1 alarm", "Shift leader: ___"):
        assert part in words(page)


@pytest.mark.parametrize(
    ("columns", "site"),
    [
        ({"工作面": "3201", "里程(m)": "10"}, "3201 / 10"),
        ({"序号": "2", "地点": "1202回风巷"}, "1202回风巷 / 2"),
        ({"备注": "正常", "where": "east wing"}, "east wing"),
        ({}, "no. 2"),
    ],
)
def test_a_site_is_named_by_where_it_is_and_never_by_a_date(sheet, columns, site):
    rows = pd.DataFrame({"gas": ["3"] * 3, "日期": "2026-03-01", **columns})
    assert lines(sheet(rows))[0][0].value == site


def test_the_crew_is_told_what_to_measure(sheet):
    page = sheet(answers=ANSWERS.assign(reason="a gap could hide it", imputed=["", "", "gas"]))
    assert lines(page)[1][3].value == "a gap could hide it; not measured: gas"


def test_it_prints_one_a4_page_wide_and_cuts_off_no_reason(sheet):
    page = sheet()
    assert (page.page_setup.paperSize, page.sheet_properties.pageSetUpPr.fitToPage) == (9, True)
    long, short, _ = (page.row_dimensions[row[0].row].height for row in lines(page))
    assert long > 2 * short


def test_in_chinese_a_risk_score_shows_its_band(sheet):
    with use_language("zh"):
        page = sheet(answers=ANSWERS.assign(prediction=0.5, band=["low", "high", None]))
    assert [cell.value for cell in lines(page)[0][1:3]] == ["报警", "高"]
    assert "班长签字" in words(page)


def test_a_long_table_keeps_its_alarms_and_says_what_is_left_out(sheet):
    rows = [0] * MOST_ROWS + [1]
    page = sheet(*(frame.iloc[rows].reset_index(drop=True) for frame in (ROWS, ANSWERS)))
    assert (len(lines(page)), lines(page)[0][1].value) == (MOST_ROWS, "alarm")
    assert f"of {MOST_ROWS + 1} rows" in words(page)


def test_a_model_without_a_direction_of_danger_claims_no_verdict(sheet):
    page = sheet(answers=pd.DataFrame({"prediction": [1.23456, 2.0, 12345.6]}))
    assert [row[2].value for row in lines(page)] == ["1.235", "2", "12346"]
    assert "gives no verdicts" in words(page)
