import json
import subprocess
import sys

import pytest


def inspect(*words):
    command = [sys.executable, "-m", "minerisk", "inspect", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_json_gives_rows_types_gaps_and_means(files):
    found = json.loads(inspect(files / "log_chinese_gbk.csv", "--json").stdout)
    site, _, _, thickness, _, hazard = found["columns"]
    assert found["n_rows"] == 22
    assert (site["name"], site["type"], site["mean"]) == ("测点", "text", None)
    assert (thickness["type"], thickness["missing"]) == ("numeric", 3)
    assert thickness["mean"] == pytest.approx(43 / 19)
    assert hazard["classes"] == {"无": 10, "小": 9, "大": 3}


def test_the_summary_shows_the_sheet_the_header_row_and_class_counts(files):
    shown = " ".join(inspect(files / "log_types_row_second_sheet.xlsx").stdout.split())
    assert "sheet Sheet2 header row 2 rows 22 gaps 6" in shown
    assert "无 (10)" in shown


def test_bad_cells_exit_with_2_and_the_flag_in_the_message_works(files):
    path = files / "log_unreadable_cells.csv"
    refusal = inspect(path)
    assert (refusal.returncode, refusal.stdout) == (2, "")
    assert "--bad-cells missing" in refusal.stderr
    assert "1 unreadable cell" in inspect(path, "--bad-cells", "missing").stderr
