"""Files without a header, aligned by spaces, or with statistics at the foot. All are synthetic."""

import numpy as np
import pandas as pd
import pytest

from minerisk.tables import read_table


def test_columns_aligned_by_spaces_are_columns(files, saved):
    frame = read_table(files / "aligned.txt").frame
    assert list(frame) == ["id", "mine", "depth", "width", "failed"]
    assert frame.iloc[0].tolist() == [1, "North", 117, 19.2, 0]
    text = 'mine name   gas content\nNorth wing  4.5\n"East  2"   6.5\nWest        7\n'
    assert read_table(saved(text)).frame.to_dict("list") == {
        "mine name": ["North wing", "East  2", "West"],
        "gas content": [4.5, 6.5, 7],
    }


def test_without_a_header_the_first_row_is_data(files):
    table = read_table(files / "aligned_noheader.dat")
    assert list(table.frame) == list("ABCDE") and len(table.frame) == 12
    assert table.frame.iloc[0].tolist() == [1, "North", 193, 15.3, 0]
    assert table.notices[0].kind == "reading.no_header"


def test_a_workbook_may_have_no_header(tmp_path):
    values = np.random.default_rng(0).random((9, 28)).round(3)
    pd.DataFrame(values).to_excel(tmp_path / "t.xlsx", header=False, index=False)
    frame = read_table(tmp_path / "t.xlsx").frame
    assert list(frame)[-3:] == ["Z", "AA", "AB"]
    np.testing.assert_array_equal(frame, values)


def test_a_table_of_words_can_be_told_that_it_has_no_header(saved):
    table = read_table(saved("shale,low\nsand,high\n"), header_row="none")
    assert table.frame["A"].tolist() == ["shale", "sand"]
    assert table.row_numbers.tolist() == [1, 2]


def test_unlabelled_statistics_at_the_foot_are_left_out(files):
    table = read_table(files / "summary_rows.csv")
    assert len(table.frame) == 20
    assert table.notices[0].facts["rows"] == [23, 24, 25, 26]


def test_statistics_need_no_blank_row_above_them_nor_a_header_of_one_row(saved):
    data = pd.DataFrame(np.random.default_rng(0).gamma(3, 9, (30, 3)).round(1))
    rows = pd.concat([data, data.agg(["min", "max", "mean", "std"]).round(2)])
    header = "Input,,Output\nHole,Charge,Flyrock\n(mm),(kg),(m)\n"
    frame = read_table(saved(header + rows.to_csv(header=False, index=False))).frame
    assert list(frame) == ["Hole", "Charge", "Flyrock"]
    np.testing.assert_array_equal(frame, data)


@pytest.mark.parametrize("last", ["2,20,5", "3,30,8", "\n2.5,11,7"])
def test_a_true_last_row_stays_though_it_equals_a_statistic_or_stands_apart(saved, last):
    text = f"a,b,y\n1,10,2\n3,10,4\n1,30,6\n3,30,8\n2,20,5\n{last}\n"
    assert len(read_table(saved(text)).frame) == 6


@pytest.mark.parametrize("sites", [[f"东{n}" for n in range(8)], range(1, 9), None])
def test_no_site_under_a_blank_row_is_taken_for_a_statistic(saved, sites):
    """Coarse readings often tie with their columns' extremes, and the worst site always does."""
    random = np.random.default_rng(0)
    readings = {"K1": [0.3, 0.4, 0.5], "S": [3, 4, 5], "f": [0.2, 0.5, 0.8]}
    for below in [1, 2, 3] * 10 if sites else [1] * 30:
        levels = random.integers(3, size=8)
        frame = pd.DataFrame({name: np.take(own, levels) for name, own in readings.items()})
        if sites:
            frame.insert(0, "测点", sites)
        lines = frame.to_csv(index=False).splitlines()
        text = "\n".join([*lines[:-below], "", *lines[-below:], ""])
        assert len(read_table(saved(text)).frame) == 8, text


@pytest.mark.parametrize("kinds", [["sum"], ["mean", "std"], ["min", "max", "mean"]])
def test_statistics_under_a_blank_row_go_though_they_cover_the_ids(saved, kinds):
    data = pd.DataFrame(np.random.default_rng(0).gamma(3, 9, (12, 2)).round(1), columns=["a", "b"])
    data.insert(0, "id", range(1, 13))
    foot = data.agg(kinds).round(2).to_csv(header=False, index=False)
    assert len(read_table(saved(f"{data.to_csv(index=False)}\n{foot}")).frame) == 12


FACES = "face,K1,S,f,type\n东1,0.2,3,0.8,Ⅱ\n东2,0.3,4,0.6,Ⅰ\n东3,0.5,3.5,0.7,Ⅱ\n东4,0.4,5,0.5,Ⅰ\n"


@pytest.mark.parametrize("blank", ["", "\n"])
@pytest.mark.parametrize(
    "last",
    [
        "注浆巷,,,,",
        "注氮硐室,喷孔,,,",
        "东翼：2108,,,,Ⅳ",
        "东翼：2108,严重超标,,,",
        "*3号孔,1.2-1.4,,,",
        "No 3 east return airway,0.7(湿),,,",
        "2108面最大值,0.9,6,0.2,Ⅳ",
    ],
)
def test_a_site_at_the_foot_stays_though_its_name_is_like_a_note(saved, blank, last):
    frame = read_table(saved(f"{FACES}{blank}{last}\n"), used=()).frame
    assert frame["face"].iloc[-1] == last.partition(",")[0]


@pytest.mark.parametrize(
    "labels",
    [
        "平均 最大 最小",
        "中位数 求和",
        "最高 最低 总和",
        "平均数 标准偏差 极大值",
        "Max_value Std._deviation",
    ],
)
def test_labelled_statistics_at_the_foot_are_left_out(saved, labels):
    foot = "".join(f"{label.replace('_', ' ')},1.4,15.5,2.6,\n" for label in labels.split())
    assert len(read_table(saved(FACES + foot)).frame) == 4


@pytest.mark.parametrize("cell", ["未检出", "low"])
def test_a_first_row_of_words_is_not_taken_for_units(saved, cell):
    text = f"face,CO\nEast,{cell}\nEast,4\nWest,7\nWest,9\n"
    assert read_table(saved(text), used=()).cells["CO"].tolist() == [cell, "4", "7", "9"]


def test_a_blank_row_below_it_does_not_make_a_first_row_of_words_units(saved):
    text = "face,CO\nEast,low\n\nEast,4\nWest,7\nWest,9\n"
    assert len(read_table(saved(text), used=()).frame) == 4


@pytest.mark.parametrize("title", ["", "Limits of face 405\n"])
def test_every_row_under_a_known_heading_is_data(saved, title):
    path = saved(title + "Indicator,at_or_above\n破坏类型,Ⅳ\nK1,0.5\nS,6\n")
    table = read_table(path, heading="indicator", used=())
    assert table.cells["Indicator"].tolist() == ["破坏类型", "K1", "S"]


SITES = "乙面,3,22,2.5\n丙面,5,24,2.1\n丁面,4,23,2.2\n"
NAMES = "工作面,CO,温度,厚度\n"


@pytest.mark.parametrize(
    "row",
    [
        "甲面,超限,未测,未测",
        "甲面,超限,爆表,微量",
        "甲面,着火封闭,,",
        "甲面：回风隅角,超限,,",
        "甲面：回风隅角,,,",
        "3201 return air corner,,,",
    ],
)
def test_a_site_without_a_number_is_data_in_the_first_row_and_the_last(saved, row):
    for text in (f"{NAMES}{row}\n{SITES}", f"{NAMES}{SITES}{row}\n"):
        cells = read_table(saved(text), used=()).cells
        assert list(cells) == NAMES.strip().split(",")
        assert len(cells) == 4 and row.split(",")[0] in cells["工作面"].tolist()


@pytest.mark.parametrize(
    "label", ["合  计", "二采区小计", "平均", "月平均", "最高值", "North total"]
)
def test_a_subtotal_is_left_out_and_quoted_wherever_it_stands(saved, label):
    row = f"{label},12,69,—\n"
    table = read_table(saved(NAMES + SITES + row + SITES + row))
    assert len(table.frame) == 6
    assert (
        table.notices[0].facts["rows"] == [5, 9] and label[-1] in table.notices[0].facts["texts"][0]
    )


@pytest.mark.parametrize(
    "foot", ["制表人：张三,,审核：李四,\n2025年3月1日,,,\n", "\nMeasured by the day shift,,,\n"]
)
def test_signatures_and_notes_at_the_foot_are_left_out(saved, foot):
    assert len(read_table(saved(NAMES + SITES + foot)).frame) == 3


def test_a_header_with_a_tag_is_no_web_page(saved):
    assert list(read_table(saved("<b>x</b>,y\n1,2\n3,4\n")).frame) == ["<b>x</b>", "y"]
