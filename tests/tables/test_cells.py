"""Cells as engineers type them. The files are synthetic."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minerisk.errors import InputError
from minerisk.tables import Schema, encode, read_table, table_of, to_readings
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.limits import Limit

INF, NAN = np.inf, np.nan
seeded = settings(derandomize=True, max_examples=60, deadline=None)


def typed(*cells, name="x", **options):
    return table_of(pd.DataFrame({name: list(cells)}), **options)


def ends(readings):
    return np.column_stack([readings.values, readings.lowest, readings.highest])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([">10", "＞10", "≥ 10", ">=10", "10以上", "大于10", ">10m"], (10, 10, INF)),
        (["<0.01", "≤0.01", "0.01以下"], (0.005, 0, 0.01)),
        (["<-5"], (-5, -INF, -5)),
        (["4~5", "4～5", "4-5", "4 – 5", "4至5", "5~4", "4m~5m", "4.5±0.5"], (4.5, 4, 5)),
        (["-748~-752"], (-750, -752, -748)),
        (["未检出", "Not detected", "<LOD"], (0, 0, 0)),
        (["12m", "12 米", "约12", "12左右", "~12", "ca. 12"], (12, 12, 12)),
        (["Ⅳ", "IV", "iv", "Ⅳ类", "第Ⅳ级", "Class IV", "ⅠⅤ"], (4, 4, 4)),
        (["Ⅱ～Ⅲ", "II-III"], (2.5, 2, 3)),
    ],
)
def test_a_cell_has_a_value_and_two_ends_from_text_and_through_a_table(cells, expected):
    table = typed(*cells, numeric=["x"], bad_cells="missing")
    assert table.notices
    for column in (pd.Series(cells), table.with_ranges["x"]):
        np.testing.assert_array_equal(ends(to_readings(column)), [expected] * len(cells))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("depth (m)", ["612", "640", "0.6km"]),
        ("埋深/m", ["612", "640", "620cm"]),
        ("pressure", ["0.74", "1.2", "740kPa"]),
        ("share", ["0.05", "0.08", "6%"]),
        ("K1", ["0.2", "0.3", "ND"]),
        ("K1", ["0.2", "0.3", "V"]),
        ("grade", ["1", "2", "x"]),
        ("x", ["4", "5", "10-3"]),
        ("x", ["4", "5", ">4~5"]),
    ],
)
def test_a_cell_without_a_plain_meaning_is_named(name, cells):
    with pytest.raises(InputError, match=f"row 3, column .*: '{cells[-1]}'"):
        typed(*cells, name=name)


@pytest.mark.parametrize(
    ("name", "cells", "named"),
    [
        ("C2H2", ["未检出", "微量", "未检出"], "微量"),
        ("C2H2", ["未检出", "未检出", "检出"], "检出"),
        ("C2H4", ["无", "微量", "无"], "微量"),
        ("reading", ["0", "超限", "超限", "超限"], "超限"),
        ("标高", ["-500", "-480", "-450-520"], "-450-520"),
    ],
)
def test_words_among_readings_are_named_however_many_they_are(name, cells, named):
    with pytest.raises(InputError, match=f"'{named}'"):
        typed(*cells, name=name)


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("C2H4", ["无", "12", "无"], [0, 12, 0]),
        ("厚度", ["1.5-3.5", "2-3", "3-4"], [2.5, 2.5, 3.5]),
        ("厚度(m)", ["2-3", "3-4"], [2.5, 3.5]),
        ("瓦斯浓度(T1)", ["0.3%", "0.4%"], [0.3, 0.4]),
        ("CO状态", ["超限", "超限", "正常"], ["超限", "超限", "正常"]),
        ("CO超限", ["无", "无", "有"], ["无", "无", "有"]),
    ],
)
def test_a_columns_name_and_other_cells_say_whether_it_is_measured(name, cells, values):
    assert typed(*cells, name=name).frame[name].tolist() == values


def test_nd_is_not_detected_for_a_gas():
    assert typed("0.4", "ND", "n.d.", name="C2H4 (ppm)").frame.iloc[:, 0].tolist() == [0.4, 0, 0]


@pytest.mark.parametrize("cell", [">10(喷孔)", "超限", "爆表", "over range", "微量"])
def test_a_censored_cell_is_never_a_gap(cell):
    for rule in ("error", "missing"):
        with pytest.raises(InputError, match="as a bound") as refusal:
            typed("3.2", "4.1", cell, bad_cells=rule)
        assert "bad_cells" not in str(refusal.value)


@pytest.mark.parametrize(
    "cells",
    [
        ["C", "D", "M"],
        ["X", "V", "I"],
        ["I", "II", "A"],
        ["Ⅰ采区", "Ⅱ采区"],
        ["3-1", "4-5", "1-2"],
        ["A1运输巷", "1201工作面"],
        ["检出", "未检出", "未检出"],
    ],
)
def test_letters_and_names_stay_labels(cells):
    assert typed(*cells).frame["x"].tolist() == cells


def test_numerals_keep_their_spelling_and_still_match_a_model_that_knew_them_as_labels():
    table = typed("Ⅳ", "Ⅱ", "Ⅴ", "Ⅱ")
    assert table.numerals("x") == ("Ⅱ", "Ⅳ", "Ⅴ")
    labelled = Schema(("x",), "y", "regression", {"x": ("Ⅱ", "Ⅳ")})
    for frame in (table.cells, table.frame):
        np.testing.assert_array_equal(encode(labelled, frame).X[:, 0], [1, 0, NAN, 0])


def test_ordered_words_count_from_one_and_another_word_is_a_flagged_gap():
    schema = Schema(("x",), "y", "regression", orders={"x": ("弱", "中", "强")})
    inputs = encode(schema, pd.DataFrame({"x": ["强", " 弱", "极强", None]}))
    np.testing.assert_array_equal(inputs.X[:, 0], [3, 1, NAN, NAN])
    assert inputs.unseen[:, 0].tolist() == [False, False, True, False]


def test_a_range_in_a_file_reaches_a_limit_at_its_dangerous_end(saved):
    table = read_table(saved("S;y\n3,2;0\n4,5~6,5;1\n>5;1\n"))
    schema = Schema(("S",), "y", "regression", limits=(Limit("S", 6),))
    inputs = encode(schema, table.with_ranges)
    assert inputs.limits.reached[:, 0].tolist() == [False, True, True]
    assert inputs.ranges[0].highest.tolist() == [3.2, 6.5, INF]


def test_units_and_ranges_are_read_and_a_remark_is_named_if_its_column_is_used(files):
    path = files / "units_and_ranges.csv"
    with pytest.raises(InputError, match=r"1 cell.*\n.*row 5.*'1.85\(含水\)'") as refusal:
        read_table(path)
    assert "bad_cells" not in str(refusal.value)
    table = read_table(path, unused=["瓦斯压力(MPa)"])
    assert table.frame["标高"].tolist() == [-712, -655, -590, -802, -750, -531]
    assert table.frame["埋深(m)"][[1, 5]].tolist() == pytest.approx([680.4, 553.7])
    counts = {(own.facts["column"], own.kind): own.facts["n"] for own in table.notices}
    assert counts["标高", "reading.unit"] == 2 and counts["埋深(m)", "reading.range"] == 1


@pytest.mark.parametrize(("name", "count"), [("not_detected.csv", 54), ("below_limit.csv", 42)])
def test_gas_that_was_not_there_is_not_a_gap_to_impute(files, name, count):
    table = read_table(files / name)
    assert table.frame["C2H4"].between(0, 0.01, inclusive="left").sum() == count
    assert table.notices[0].facts["n"] == count


def test_no_data_codes_are_gaps_with_a_notice_unless_a_model_is_to_judge_them(files):
    table = read_table(files / "sentinel.csv")
    assert table.frame["pressure"].isna().sum() == table.notices[0].facts["n"] == 7
    assert read_table(files / "sentinel.csv", keep_codes=True).frame["pressure"].min() == -9999


@pytest.mark.parametrize(
    ("cells", "gaps"),
    [
        ([1.2, 0.8, -3.4028235e38], 1),
        ([1.2, -999, 9999, 0.8], 2),
        ([-640, -880, -999], 0),
        ([420, 860, 999], 0),
        (["12", "40", ">9999"], 0),
    ],
)
def test_a_code_is_judged_against_the_rest_of_its_column(cells, gaps):
    assert typed(*cells).frame["x"].isna().sum() == gaps


def test_a_dataframe_is_typed_as_its_file_is(saved):
    frame = pd.DataFrame(
        {
            0: np.float32([0.1, 0.2, NAN]),
            "count": pd.array([1, None, 3], "Int64"),
            "mixed": [1, ">2", None],
            "rock": pd.Categorical(["shale", None, "Shale "]),
            "band": pd.cut([1, 2, 3], 2),
            "wet": [True, False, True],
            "dry": pd.array([True, None, False]),
            "day": pd.date_range("2024-01-01", periods=3),
            "site": ["001", "002", "003"],
        },
        index=[7, 7, 2],
    )
    table = table_of(frame)
    pd.testing.assert_frame_equal(table.with_ranges, read_table(saved(frame)).with_ranges)
    assert table.source.md5 == table_of(frame.copy()).source.md5
    assert table.source.md5 != table_of(frame.assign(mixed=[1, 2, None])).source.md5
    with pytest.raises(InputError, match="more than one column 'a'"):
        table_of(pd.DataFrame([[1, 2]], columns=["a", "a"]))


SPELLINGS = {
    "{0}": lambda a, b: (a, a, a),
    "{0} m": lambda a, b: (a, a, a),
    ">{0}": lambda a, b: (a, a, INF),
    "{0}～{1}m": lambda a, b: ((a + b) / 2, min(a, b), max(a, b)),
}


@seeded
@given(
    st.lists(
        st.tuples(st.sampled_from(list(SPELLINGS)), st.floats(-1e9, 1e9), st.floats(-1e9, 1e9)),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(".,"),
)
def test_any_numbers_come_back_exactly_in_any_notation(rows, mark):
    cells = [spelling.format(a, b).replace(".", mark) for spelling, a, b in rows]
    table = typed(*cells, name="x (m)", numeric=["x (m)"], decimal=mark, keep_codes=True)
    expected = [SPELLINGS[spelling](a, b) for spelling, a, b in rows]
    np.testing.assert_array_equal(ends(to_readings(table.with_ranges["x (m)"])), expected)


PIECES = [
    *"019.,-+ <>≥~～±%mxIVⅣ类(/'\n\x00٣²",
    "e308",
    "1e",
    "kPa",
    "未检出",
    "以上",
    "inf",
    "234",
]


@settings(seeded, max_examples=150)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), min_size=1, max_size=5))
def test_any_cells_give_values_between_their_ends_or_a_named_refusal(cells):
    readings = read_numbers(pa.array(cells))
    values, lowest, highest = ends(readings)[~np.isnan(readings.values)].T
    assert np.isfinite(values).all() and (lowest <= values).all() and (values <= highest).all()
    try:
        table = typed(*cells, numeric=["x"], keep_codes=True)
    except InputError as refusal:
        assert "row " in str(refusal) and "column 'x'" in str(refusal)
    else:
        np.testing.assert_array_equal(ends(to_readings(table.with_ranges["x"])), ends(readings))
