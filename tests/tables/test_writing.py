import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from minerisk.errors import InputError
from minerisk.tables import read_table, write_csv, write_table, writing

FRAME = pd.DataFrame(
    {
        "测点": ["001", "=1+1", "<b>&", 'a,"b"\nc'],
        "typed": ["-2.5", "+1200水平", "1234567890123456789", None],
        "=gas": [-1.5, np.nan, 1e-9, 0.1 + 0.2],
        "day": pd.to_datetime(["2024-01-31 08:30", None, "2024-02-01 00:00", "2024-02-02 00:00"]),
    }
)


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    write_table(FRAME, tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows())
    assert [[cell.value for cell in row] for row in rows] == [
        ["测点", "typed", "=gas", "day"],
        ["001", -2.5, -1.5, datetime.datetime(2024, 1, 31, 8, 30)],
        ["=1+1", "+1200水平", None, None],
        ["<b>&", "1234567890123456789", 1e-9, datetime.datetime(2024, 2, 1)],
        ['a,"b"\nc', None, 0.3, datetime.datetime(2024, 2, 2)],
    ]
    assert all(cell.data_type != "f" for row in rows for cell in row)


def test_labels_stay_as_typed_in_a_workbook_and_measurements_become_numbers(tmp_path):
    typed = ["1.10", "1.100", "1e5", "007", "+86", "{=A1}", "<r>&</r>", "http://a", "_x0041_"]
    write_table(pd.DataFrame({"face": typed, "gas": typed}), tmp_path / "out.xlsx", numeric=["gas"])
    faces, gas = pd.read_excel(tmp_path / "out.xlsx", dtype=object, engine="calamine").T.to_numpy()
    assert list(faces) == typed
    assert list(gas) == [1.1, 1.1, 1e5, 7, 86, *typed[5:]]


def test_odd_values_reach_a_workbook(tmp_path):
    frame = pd.DataFrame(
        {
            "bound": [np.inf, -np.inf],
            "rank": pd.array([1, None], "Int64"),
            "flag": [True, False],
            "day": pd.to_datetime(["2024-02-01", None]).tz_localize("Asia/Shanghai"),
        }
    )
    write_table(frame, tmp_path / "out.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1:] == [
        ("inf", 1, "True", datetime.datetime(2024, 2, 1)),
        ("-inf", None, "False", None),
    ]


def test_a_carriage_return_cannot_start_a_row_with_a_formula(tmp_path):
    write_table(pd.DataFrame({"note": ["a\r=1+1"]}), tmp_path / "out.csv", for_programs=True)
    assert (tmp_path / "out.csv").read_bytes() == b'note\n"a\n=1+1"\n'


def test_a_csv_file_has_a_byte_order_mark_and_no_formulas(tmp_path):
    write_table(FRAME, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode().splitlines()[:3] == [
        "\ufeff测点,typed,'=gas,day",
        "001,-2.5,-1.5,2024-01-31 08:30:00",
        "'=1+1,'+1200水平,,",
    ]


def test_standard_output_leaves_a_signed_label_alone():
    stream = io.StringIO()
    write_csv(FRAME[["测点", "typed"]][:2], stream)
    assert stream.getvalue() == "测点,typed\n001,-2.5\n'=1+1,+1200水平\n"


def test_a_lone_gap_keeps_its_line():
    stream = io.StringIO()
    write_csv(pd.DataFrame({"gas": [np.nan, 1.5]}), stream)
    assert stream.getvalue() == 'gas\n""\n1.5\n'


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "OUT.XLSX"])
def test_what_is_written_reads_back_the_same(files, tmp_path, name):
    table = read_table(files / "log_chinese_gbk.csv")
    write_table(table.cells, tmp_path / "new" / name)
    pd.testing.assert_frame_equal(read_table(tmp_path / "new" / name).frame, table.frame)


def test_more_rows_than_a_sheet_holds_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "EXCEL_ROWS", 4)
    with pytest.raises(InputError, match="a sheet holds 3 rows"):
        write_table(FRAME, tmp_path / "out.xlsx")


def test_a_format_that_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.tsv or \.xlsx"):
        write_table(FRAME, tmp_path / "out.xls")


def test_batches_give_the_same_file_as_the_whole(tmp_path):
    writing.TableFile(tmp_path / "parts.csv").write_batches(
        [FRAME[:3].iloc[:, :3], FRAME[3:].iloc[:, :3]]
    )
    write_table(FRAME.iloc[:, :3], tmp_path / "whole.csv")
    assert (tmp_path / "parts.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_table_written_in_parts_is_the_same_file(tmp_path, monkeypatch):
    frame = pd.DataFrame(
        {"测点": [f"={row}" for row in range(7)], "gas": [1.5, 2, None, 4, 5, 6, 7]}
    )
    write_table(frame, tmp_path / "whole.csv")
    monkeypatch.setattr("minerisk.tables.csv_text._ROWS_AT_ONCE", 3)
    write_table(frame, tmp_path / "parts.csv")
    assert (tmp_path / "parts.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_workbook_made_in_parts_is_the_same(tmp_path, monkeypatch):
    write_table(FRAME, tmp_path / "whole.xlsx")
    monkeypatch.setattr(writing, "_ROWS_AT_ONCE", 1)
    write_table(FRAME, tmp_path / "parts.xlsx")
    whole, parts = (openpyxl.load_workbook(tmp_path / f"{n}.xlsx") for n in ("whole", "parts"))
    assert list(parts.active.values) == list(whole.active.values)
