import hashlib
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minerisk.errors import InputError
from minerisk.tables import match_columns, read_cells, read_table
from minerisk.tables.reading import sheet

HEADER = "site,gas,depth,hazard\n"
ROWS = "001,7.5,350,None\n002,8.25,,Slight\n003,13.5,410,None\n004,9.5,380,Slight\n"
CLEAN = HEADER + ROWS


def column(saved, *cells, **options):
    text = "x;y\n" + "".join(f"{cell};{row}\n" for row, cell in enumerate(cells))
    return read_table(saved(text), **options).frame["x"]


def test_the_clean_log_keeps_its_ids_its_none_class_and_its_gaps(files):
    table = read_table(files / "log_clean.csv")
    assert table.frame.shape == (22, 6)
    assert table.frame.isna().sum().sum() == 6
    assert (table.frame["hazard"] == "None").sum() == 10
    assert table.frame["site"][0] == "001"
    assert table.source.md5 == hashlib.md5((files / "log_clean.csv").read_bytes()).hexdigest()


@pytest.mark.parametrize(
    "name",
    [
        "log_semicolon_decimal_comma.csv",
        "log_title_blank_rows.csv",
        "log_chinese_gbk.csv",
        "log_types_row_second_sheet.xlsx",
    ],
)
def test_the_log_gives_the_same_values_however_it_was_saved(files, name):
    clean, frame = read_table(files / "log_clean.csv").frame, read_table(files / name).frame
    frame = frame.set_axis(clean.columns, axis="columns")
    frame["hazard"] = frame["hazard"].replace({"无": "None", "小": "Slight", "大": "Intense"})
    pd.testing.assert_frame_equal(frame, clean)


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(files):
    table = read_table(files / "log_title_blank_rows.csv")
    assert table.source.header_row == 3
    assert table.row_numbers[[0, 7, 8]].tolist() == [4, 11, 13]


def test_unreadable_cells_are_all_named_or_read_as_gaps(files):
    path = files / "log_unreadable_cells.csv"
    with pytest.raises(InputError, match=r"data\.bad_cells=missing") as error:
        read_table(path)
    assert re.findall(r"row (\d+), column '(\w+)': '(.*)'", str(error.value)) == [
        ("4", "gas_content", "7..81"),
    ]
    table = read_table(path, bad_cells="missing")
    assert table.frame.isna().sum().sum() == 7
    assert "1 unreadable cell" in table.notices[-1]


def test_bad_cells_in_a_column_that_is_not_used_stop_nothing(files):
    table = read_table(files / "log_unreadable_cells.csv", numeric=["Coal Thickness"])
    assert table.frame["gas_content"][2] == "7..81"


LAYOUTS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "full-width commas": CLEAN.replace(",", "，"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quotes after spaces": re.sub(r"[^,\n]+", r' "\g<0>"', CLEAN),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "short title": "Face 405, March\n\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,4\nBy,Li\n\n" + CLEAN,
    "details as wide as the table": "Mine,East,Year,2024\n" + CLEAN,
    "group names above": ",Readings,,\n" + CLEAN,
    "group names over blanks": "site,Readings,,hazard\n,gas,depth,\n" + ROWS,
    "units": HEADER + ",m³/t,m,\n" + ROWS,
    "units for every column": HEADER + "(no),(m3/t),(m),(class)\n" + ROWS,
    "dashes for units": HEADER + ",-,-,\n" + ROWS,
    "empty first column": re.sub(r"(?m)^(?=.)", ",", CLEAN),
    "trailing separators on data rows": HEADER + ROWS.replace("\n", ",\n"),
    "line of spaces": CLEAN.replace("003", "   \n003"),
    "header again": CLEAN.replace("003", HEADER + "003"),
    "subtotal": CLEAN.replace("003", "小计,15.75,350,\n003"),
    "total": CLEAN + "Total,38.75,1140,\n",
    "mean and note": CLEAN + "平均值,9.7,380,\n\n注：单位为米",
    "labels in other cases": CLEAN.replace("410,None", "410, ＮＯＮＥ."),
    "full-width digits": CLEAN.replace("7.5", "７．５"),
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_another_layout_gives_the_clean_table(saved, text):
    clean = read_table(saved(CLEAN)).frame
    pd.testing.assert_frame_equal(read_table(saved(text)).frame, clean)


def test_a_short_row_amid_the_data_keeps_every_row_in_its_place(saved):
    table = read_table(saved(CLEAN.replace("003", "\nNorth wing\n003")))
    assert table.frame["site"].tolist() == ["001", "002", "North wing", "003", "004"]
    assert table.row_numbers.tolist() == [2, 3, 5, 6, 7]


def test_names_repeated_under_two_groups_take_the_groups_names(saved):
    frame = read_table(saved("gas,,depth,\nmean,max,mean,max\n1,2,3,4\n5,6,7,8\n")).frame
    assert list(frame) == ["gas mean", "gas max", "depth mean", "depth max"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("t,m,d,y\n1,2,3,4\n5,6,7,9\n", ["t", "m", "d", "y"]),
        ("site,2019,2020,hazard\nA,1.5,2.5,1\nB,3.5,4.5,2\n", ["site", "2019", "2020", "hazard"]),
        ("gas\n1.5\n2.5\n", ["gas"]),
        ("rock,hazard\nshale,low\nsand,high\n", ["rock", "hazard"]),
        ("gas,depth\n1.5,\n", ["gas", "depth"]),
        ("site,gas,depth\nA,-,-\n", ["site", "gas", "depth"]),
        (",gas,depth\n0,1.5,3\n1,2.5,4\n", ["column 1", "gas", "depth"]),
        ("gas depth\n1.5  30\n2.5  40\n", ["gas", "depth"]),
        ("gas, m3/t;depth, m\n1,5;30,5\n2,5;40,5\n", ["gas, m3/t", "depth, m"]),
    ],
)
def test_a_header_in_the_first_row_is_found_in_any_shape_of_table(saved, text, names):
    table = read_table(saved(text))
    assert list(table.frame) == names
    assert len(table.frame) == text.count("\n") - 1


@pytest.mark.parametrize(
    ("encoding", "name", "label"),
    [
        ("gbk", "危险", "一般"),
        ("gbk", "σθ", "Ⅱ"),
        ("utf-8", "σθ", "Rämä"),
        ("utf-8", "等级", "Ⅱ"),
        ("utf-16", "危险", "无"),
        ("cp1252", "m³/t °C", "groß"),
        ("gbk", "面积(㎡)", "王堃"),
        ("gbk", "状态", "正常"),
        ("utf-8", "Δh2", "élevé"),
        ("cp1252", "dip (°)", "low"),
    ],
)
def test_text_survives_its_encoding(saved, encoding, name, label):
    text = f"gas,{name}\n" + "".join(f"{row}.5,{label}\n" for row in range(12))
    for given_as in (None, encoding):
        assert read_table(saved(text, encoding), encoding=given_as).cells[name][0] == label


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1\u00a0234,5", "0,5"], [1234.5, 0.5]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["−2.5", "+1e3", " .5 "], [-2.5, 1000, 0.5]),
        (["07", "5", "12"], [7, 5, 12]),
        (["NaN", "n/a", "未测", "3"], [np.nan, np.nan, np.nan, 3]),
    ],
)
def test_numbers_are_read_however_they_are_spelt(saved, cells, values):
    np.testing.assert_array_equal(column(saved, *cells), values)


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5", "2.5", "inf"],
        ["1.5", "2.5", "10³"],
        ["1.5", "2.5", "4,5"],
        ["1.5", "2.5", "1,234"],
        ["1.5", "2.5", "None"],
        ["1.5", "2.5", "#DIV/0!"],
        ["47m", "12m", "3.5cm"],
        ["正常"] * 6 + ["0.1", "0.2", "0.3", "0.4"],
    ],
)
def test_a_doubtful_cell_is_neither_guessed_at_nor_made_a_category(saved, cells):
    with pytest.raises(InputError, match="cannot be read as a number"):
        column(saved, *cells)


def test_an_ambiguous_comma_needs_the_decimal_option(saved):
    with pytest.raises(InputError, match=r"'1,234' in row 2.*data\.decimal"):
        column(saved, "1,234", "5,678")
    assert column(saved, "1,234", "5,678", decimal="comma")[0] == 1.234
    assert column(saved, "1,234", "5,678", decimal=".")[0] == 1234


def test_other_columns_settle_an_ambiguous_comma(saved):
    assert read_table(saved("a;b\n1,234;0,5\n")).frame["a"][0] == 1.234
    assert read_table(saved("a;b\n1,234;0.5\n")).frame["a"][0] == 1234


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-01-31", "2024-01-31"),
        ("2024/1/31 8:05", "2024-01-31 08:05"),
        ("2024.1.31", "2024-01-31"),
        ("2024年1月31日", "2024-01-31"),
        ("2024年1月31日8时5分", "2024-01-31 08:05"),
        ("31/01/2024", "2024-01-31"),
        ("1/31/24", "2024-01-31"),
        ("1/31/2024 8:05 PM", "2024-01-31 20:05"),
        ("02.01.2024", "2024-01-02"),
        ("31 Jan 2024", "2024-01-31"),
        ("2024-01-31T08:00:00+08:00", "2024-01-31"),
        ("2024-01-31 24:00", "2024-02-01"),
        ("2024/1/31 24:00:00", "2024-02-01"),
        ("2024年1月31日24时00分", "2024-02-01"),
        ("45322", "2024-01-31"),
        ("20240131", "2024-01-31"),
    ],
)
def test_dates_are_read_in_their_usual_forms(saved, cell, moment):
    frame = read_table(saved(f"date,gas\n{cell},1.5\n,2.5\n")).frame
    assert frame["date"][0] == pd.Timestamp(moment)
    assert pd.isna(frame["date"][1])


def test_dates_that_read_both_ways_stay_text_with_a_notice(saved):
    table = read_table(saved("day,gas\n01/02/2024,1.5\n03/02/2024,2.5\n"))
    assert table.frame["day"][0] == "01/02/2024"
    assert table.notices[0].kind == "reading.day_or_month"


def test_a_month_written_with_a_point_is_no_decimal(saved):
    frame = read_table(saved("月份,gas\n2026.1,2026.1\n2026.9,2026.9\n2026.10,2026.10\n")).frame
    assert frame["月份"].dt.month.tolist() == [1, 9, 10]
    assert frame["gas"][2] == 2026.1


def test_a_minus_beside_a_plus_is_a_label(saved):
    assert column(saved, "+", "-", "+").tolist() == ["+", "-", "+"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("\n , \n", "is empty"),
        (HEADER, "no rows of data"),
        (CLEAN[:-12], "row 5 has 2 cells.*cut short"),
        (CLEAN[:-18], "row 5 has 1 cell.*cut short"),
        (CLEAN.replace("8.25", "8,25"), "row 3 has 5 cells"),
        (CLEAN.replace("13.5,", ""), "row 4 has 3 cells"),
        (CLEAN.replace("Slight\n003", '"Slight\n003'), "opens in row 3"),
        (CLEAN.replace("depth", "gas"), "both named 'gas'"),
        ("<html><table><tr><td>1</td></tr></table></html>", "web page"),
        ('[{"gas": 1}]', "JSON"),
        ("PK\x03\x04 cut short", "damaged"),
        ("PAR1\x00\x00", "damaged"),
        ("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x00\xff\xfe", "not a CSV"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(text, "latin-1"))


@pytest.mark.parametrize(
    "options", [{"encoding": "klingon"}, {"header_row": 0}, {"header_row": 99}, {"sheet": 1}]
)
def test_a_wrong_option_is_named_in_both_its_forms(saved, options):
    (key,) = options
    with pytest.raises(InputError, match=rf"data\.{key}=.*--{key.replace('_', '-')}"):
        read_table(saved(CLEAN), **options)


def test_header_row_names_a_header_of_numbers(saved):
    assert list(read_table(saved("1,2\n3,4\n5,6\n"), header_row=1).frame) == ["1", "2"]


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_a_table_past_a_limit_is_refused(saved, monkeypatch, limit):
    monkeypatch.setattr(sheet, limit, 3)
    with pytest.raises(InputError, match="the limit is 3"):
        read_table(saved(CLEAN))


def test_parquet_keeps_its_types_and_drops_the_index_of_pandas(tmp_path):
    columns = {"site": ["001", "002"], "gas": np.float32([0.1, np.nan]), "n": [1, 2]}
    pd.DataFrame(columns, index=["a", "b"]).to_parquet(tmp_path / "t.parquet")
    expected = pd.DataFrame(columns | {"gas": [0.1, np.nan], "n": [1.0, 2.0]})
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.parquet").frame, expected)


def test_a_name_is_resolved_whatever_its_case_spaces_and_width(files, saved):
    columns = read_table(files / "log_chinese_gbk.csv").frame.columns
    found = match_columns(["瓦斯含量(M3/t)", "煤厚（m）"], columns)
    assert found == ["瓦斯含量（m3/t）", "煤  厚(m)"]
    with pytest.raises(InputError, match=r"no column 'gas'.*'测点'"):
        match_columns(["gas"], columns)
    assert match_columns(["h"], read_table(saved("H,h\n1,2\n")).frame.columns) == ["h"]


def test_cells_stay_as_they_were_typed(saved):
    cells = read_table(saved("id,gas,note\n1.10,7.50,-\n1.1,8, a \n")).cells
    assert cells.to_numpy().tolist() == [["1.10", "7.50", "-"], ["1.1", "8", " a "]]


def test_raw_cells_come_with_their_row_numbers(saved):
    cells = read_cells(saved("\n,a,b\na,1, 1/3\nb\n"))
    assert cells.rows == [["", "a", "b"], ["a", "1", "1/3"], ["b", "", ""]]
    assert cells.row_numbers == [2, 3, 4]


@given(
    values=st.lists(
        st.tuples(st.floats(-1e12, 1e12), st.none() | st.floats(-1e3, 1e3)), min_size=1, max_size=9
    ),
    dialect=st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ",")]),
    title=st.sampled_from(["", "Face 405\n\n"]),
)
def test_any_numbers_come_back_exactly(tmp_path_factory, values, dialect, title):
    frame = pd.DataFrame([(0.5, 0.5), *values], columns=["gas", "depth"], dtype=float)
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text(title + frame.to_csv(index=False, sep=dialect[0], decimal=dialect[1]))
    pd.testing.assert_frame_equal(
        read_table(path, decimal=dialect[1]).frame, frame, check_exact=True
    )


@given(st.text(alphabet='ab1.,;"\n\r -\t无', max_size=40))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "anything.csv"
    path.write_bytes(text.encode())
    try:
        table = read_table(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert len(table.frame) == len(table.row_numbers) > 0
