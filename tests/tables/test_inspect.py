import json

import pytest

from minerisk.cli.main import main


@pytest.fixture
def inspect(capsys):
    def run(*words, status=0):
        assert main(["inspect", *map(str, words)]) == status
        return capsys.readouterr()

    return run


def test_json_gives_rows_types_gaps_and_means(files, inspect):
    found = json.loads(inspect(files / "log_chinese_gbk.csv", "--json").out)
    site, _, _, thickness, _, hazard = found["columns"]
    assert found["n_rows"] == 22
    assert (site["name"], site["type"], site["mean"]) == ("测点", "text", None)
    assert (thickness["type"], thickness["missing"]) == ("numeric", 3)
    assert thickness["mean"] == pytest.approx(43 / 19)
    assert hazard["classes"] == {"无": 10, "小": 9, "大": 3}


def test_the_summary_shows_the_sheet_the_header_row_and_class_counts(files, inspect):
    shown = " ".join(inspect(files / "log_types_row_second_sheet.xlsx").out.split())
    assert "sheet Sheet2 header row 2 rows 22 gaps 6" in shown
    assert "无 (10)" in shown


def test_a_doubtful_cell_is_listed_and_hides_nothing(files, inspect):
    path = files / "units_and_ranges.csv"
    shown = " ".join(inspect(path).out.split())
    assert "标高 numeric indicator 0 -673.333 -802 to -531" in shown
    assert "瓦斯压力(MPa) 1 '1.85(含水)' (row 5)" in shown
    pressure = json.loads(inspect(path, "--json").out)["columns"][3]
    assert (pressure["type"], pressure["missing"]) == ("numeric", 0)
    assert pressure["doubtful"] == [{"row": 5, "cell": "1.85(含水)"}]


def test_a_doubtful_decimal_mark_is_listed_with_its_remedy(saved, inspect):
    printed = inspect(saved("a;b\n1,234;1\n5,678;2\n"))
    assert "'1,234' (row 2)" in printed.out and "--decimal" in printed.err


def test_each_column_shows_the_role_that_training_would_give_it(files, inspect):
    printed = inspect(files / "summary_rows.csv", "--target", "emission", "--json")
    roles = [column["role"] for column in json.loads(printed.out)["columns"]]
    assert roles == ["id", "indicator", "indicator", "target"]


def test_a_broken_layout_is_shown_and_then_refused(saved, inspect):
    printed = inspect(saved("gas,depth\n1.5,300\n2,5,310\n3.5,320\n"), status=2)
    assert "depth" in printed.out and "row 3 has 3 cells" in printed.err


def test_a_wrong_target_does_not_hide_the_table(files, inspect):
    printed = inspect(files / "sentinel.csv", "--target", "gas", status=2)
    assert "emission" in printed.out and "no column 'gas'" in printed.err


def test_the_flag_says_that_there_is_no_header(saved, inspect):
    printed = inspect(saved("shale,low\nsand,high\n"), "--header-row", "none", "--json")
    assert json.loads(printed.out)["n_rows"] == 2
