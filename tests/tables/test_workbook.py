import datetime

import openpyxl
import pytest
import xlsxwriter

from minerisk.errors import InputError
from minerisk.tables import read_cells, read_table

DATA = [["mine", "gas", "depth"], ["East", 1.234, 300], ["East", 2.5, 310], ["West", 3.5, 320]]


@pytest.fixture
def book(tmp_path):
    def save(merge=None, **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
            if merge:
                sheet.merge_cells(merge)
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_a_page_of_notes_is_passed_over_and_other_sheets_are_named(book):
    table = read_table(book(notes=[["Read me"], ["Year", 2024]], log=DATA, old=DATA))
    assert table.source.sheet == "log"
    assert "'notes', 'old'" in table.notices[0]


def test_a_sheet_is_chosen_by_name_or_position(book):
    path = book(log=DATA, old=DATA[:2])
    assert len(read_table(path, sheet="OLD").frame) == len(read_table(path, sheet=2).frame) == 1
    with pytest.raises(InputError, match=r"no sheet 'new'.*'log', 'old'"):
        read_table(path, sheet="new")


def test_a_cell_merged_down_a_column_fills_its_rows(book):
    frame = read_table(book(merge="A2:A3", log=DATA)).frame
    assert frame["mine"].tolist() == ["East", "East", "West"]


def test_a_header_merged_over_two_rows_is_one_header(book):
    rows = [["mine", "readings", None], [None, "gas", "depth"], *DATA[1:]]
    assert list(read_table(book(merge="A1:A2", log=rows)).frame) == DATA[0]


def test_a_true_number_keeps_its_value_beside_text_with_a_decimal_comma(book):
    path = book(log=[*DATA, ["West", "4,5", 330]])
    assert read_table(path, decimal=",").frame["gas"].tolist() == [1.234, 2.5, 3.5, 4.5]


@pytest.mark.parametrize("cell", ["#DIV/0!", datetime.date(2024, 3, 4), True])
def test_an_error_a_date_or_a_truth_value_among_numbers_is_a_bad_cell(book, cell):
    with pytest.raises(InputError, match="row 5, column 'gas'"):
        read_table(book(log=[*DATA, ["West", cell, 330]]))


def test_dates_keep_their_times_of_day(book):
    moments = [datetime.datetime(2024, 3, 4), datetime.datetime(2024, 3, 4, 8, 30)]
    path = book(log=[["time", "gas"], *([moment, 1.5] for moment in moments)])
    assert read_table(path).frame["time"].tolist() == moments
    assert isinstance(read_cells(path).rows[1][0], datetime.date)


def test_a_workbook_is_known_by_its_bytes_and_refused_when_cut_short(book, tmp_path):
    data, path = book(log=DATA).read_bytes(), tmp_path / "misnamed.csv"
    path.write_bytes(data)
    assert len(read_table(path).frame) == 3
    path.write_bytes(data[:-200])
    with pytest.raises(InputError, match="cut short"):
        read_table(path)


def test_a_legacy_xls_file_is_read(files):
    frame = read_table(files / "log_legacy.xls").frame
    assert frame.equals(read_table(files / "log_chinese_gbk.csv").frame)


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_fills_memory(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = "gas", "x"
    workbook.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="stray cell"):
        read_table(tmp_path / "far.xlsx")


def test_an_empty_sheet_is_named(book):
    with pytest.raises(InputError, match="sheet 'spare' is empty"):
        read_table(book(log=DATA, spare=[]), sheet=2)


def test_a_per_cent_is_read_as_it_is_shown(files):
    table = read_table(files / "percent_mixed.xlsx")
    assert table.frame["CH4(%)"][[1, 20]].tolist() == [0.84, 0.21]
    assert table.notices[0].facts["n"] == 10


def test_hidden_rows_are_read_and_named(files):
    table = read_table(files / "hidden_rows.xlsx")
    assert len(table.frame) == 30
    assert table.notices[0].facts["rows"] == list(range(6, 16))


def test_a_formula_without_a_stored_value_is_named(book):
    rows = [[*DATA[0], "ratio"], *([*row, "=B2/C2"] for row in DATA[1:])]
    with pytest.raises(InputError, match=r"(?s)3 cells.*row 2, column 'ratio'.*save it"):
        read_table(book(notes=[["Read me"]], log=rows))


def test_the_zero_that_a_program_stores_for_a_formula_is_no_value(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(DATA):
            sheet.write_row(number, 0, row)
        sheet.write_formula("B4", "=3+0.5")
    with pytest.raises(InputError, match=r"(?s)1 cell.*row 4, column 'gas'"):
        read_table(tmp_path / "t.xlsx")
