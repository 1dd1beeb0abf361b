import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from minerisk.cli.main import main

CASES = Path(__file__).parents[1] / "risk/cases"
INDICATORS = ["自燃倾向性", "最短发火期", "漏风风速", "遗煤厚度", "推进速度", "围岩温度", "CO"]
SCORE = "score data.path=faces.csv risk.standards=standards.xlsx risk.judgements=judgements.xlsx"


@pytest.fixture(autouse=True)
def faces(workspace):
    shutil.copy(CASES / "faces_by_month.csv", "faces.csv")


def fill_in_standards():
    given = pd.read_csv(CASES / "standards.csv", index_col="indicator", dtype=str).fillna("")
    book = openpyxl.load_workbook("standards.xlsx")
    header, *rows = book.active.iter_rows()
    for row in rows:
        for title, cell in zip(header, row, strict=True):
            if title.value in given:
                cell.value = given[title.value][row[0].value]
    book.save("standards.xlsx")


def cells_to_fill(sheet):
    ranges = [each for rule in sheet.data_validations.dataValidation for each in rule.sqref.ranges]
    return [sheet.cell(*place) for each in ranges for place in each.cells]


def test_templates_are_written_filled_in_and_scored(capsys):
    assert main(["template", "faces.csv"]) == 0
    assert list(pd.read_excel("standards.xlsx", engine="openpyxl")["indicator"]) == INDICATORS
    assert main(SCORE.split()) == 2
    assert "row 2, safest of '自燃倾向性': the cell is blank" in capsys.readouterr().err

    fill_in_standards()
    assert main(["template", "faces.csv", "--standards", "standards.xlsx"]) == 0
    book = openpyxl.load_workbook("judgements.xlsx")
    answers = [["3/2", "3", "2"], ["1/3"], ["1/2"], ["2", "2", "1"]]
    assert book.sheetnames == ["1 groups", "2 煤质", "3 通风", "4 开采", "choices"]
    for sheet, typed in zip(book, answers, strict=False):
        for cell, judgement in zip(cells_to_fill(sheet), typed, strict=True):
            cell.value = judgement
    book.save("judgements.xlsx")
    assert main([*SCORE.split(), "output=out"]) == 0
    assert_allclose(pd.read_csv("out/weights.csv")["weight"] * 72, [9, 27, 8, 6, 3, 3, 16])


def test_cells_to_fill_and_their_choices_are_text_so_that_no_fraction_becomes_a_date():
    main(["template", "faces.csv", "--ignore", "CO"])
    book = openpyxl.load_workbook("judgements.xlsx")
    cells, choices = cells_to_fill(book.active), book["choices"]["A"]
    assert len(cells) == 15
    assert {cell.number_format for cell in (*cells, *choices)} == {"@"}
    assert {"9", "1", "1/3", "1/9"} <= {cell.value for cell in choices}


def test_what_someone_has_filled_in_is_not_replaced(capsys):
    main(["template", "faces.csv"])
    fill_in_standards()
    filled = Path("standards.xlsx").read_bytes()
    assert main(["template", "faces.csv"]) == 2
    assert "standards.xlsx" in capsys.readouterr().err
    assert Path("standards.xlsx").read_bytes() == filled


def test_a_columns_name_stays_text():
    Path("odd.csv").write_text("site,=1+1,{=2},http://a\nF1,2,3,5\nF2,7,1,4\n")
    assert main(["template", "odd.csv"]) == 0
    for name in ("standards.xlsx", "judgements.xlsx"):
        cells = [cell for row in openpyxl.load_workbook(name).active for cell in row]
        assert {"=1+1", "{=2}"} <= {cell.value for cell in cells}
        assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]


def test_numbered_faces_and_their_months_are_no_indicators(capsys):
    Path("log.csv").write_text("月份,工作面,CO,温度\n3,3201,2,21\n3,3207,9,30\n", "utf-8")
    assert main(["template", "log.csv"]) == 0
    printed = capsys.readouterr().out
    assert "for CO, 温度." in printed
    assert '"data.id=工作面" "data.time=月份"' in printed
