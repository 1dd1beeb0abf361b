from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from minerisk.errors import InputError
from minerisk.reports.score import text
from minerisk.risk.steps import result_tables

BOOK = "judgements_two_levels.xlsx"
WEIGHTS = [1 / 8, 3 / 8, 1 / 9, 2 / 9, 1 / 12, 1 / 24, 1 / 24]


def copy_of_book(change):
    book = openpyxl.load_workbook(BOOK)
    change(book)
    book.save("second.xlsx")
    return "second.xlsx"


def turn_round(book):
    for sheet in book:
        for row in sheet.iter_rows(min_row=2, min_col=2):
            for cell in row:
                cell.value = 1 / cell.value


@pytest.mark.parametrize("method", ["geometric_mean", "eigenvector"])
def test_two_levels_give_their_weights_in_the_order_of_the_standards(assess_faces, method):
    result = assess_faces(judgements=BOOK, ahp_method=method)
    assert_allclose(result.scorer.weights_, WEIGHTS)
    matrices = result_tables(result)["consistency"]["matrix"]
    assert list(matrices) == ["groups", "煤质", "通风", "开采", "whole hierarchy"]


def test_without_standards_sheets_or_files_are_named_after_their_groups(assess_faces):
    names = pd.read_csv("standards.csv")["indicator"].tolist()
    sheets = pd.read_excel(BOOK, None, index_col=0, engine="openpyxl")
    for title, matrix in sheets.items():
        matrix.to_csv(f"{title}.csv")
    for files in (BOOK, [f"{title}.csv" for title in sheets]):
        result = assess_faces(standards=None, raises=names, judgements=files, weighting="equal")
        weights = pd.Series(result.scorer.weights_, result.model.indicators)
        assert_allclose(weights[names], WEIGHTS)


def test_a_group_with_one_indicator_to_weigh_needs_no_matrix(assess_faces):
    book = copy_of_book(lambda book: book.remove(book["通风"]))
    result = assess_faces(data={"ignore": "CO"}, judgements=book)
    assert_allclose(result.scorer.weights_, [*WEIGHTS[:2], 1 / 3, *WEIGHTS[4:]])


def test_a_missing_or_inconsistent_matrix_is_named(assess_faces):
    with pytest.raises(InputError, match=r"by 2 experts .* within '通风' by 1"):
        assess_faces(judgements=[BOOK, copy_of_book(lambda book: book.remove(book["通风"]))])

    def contradict(book):
        book["开采"]["D3"], book["开采"]["C4"] = 9, 1 / 9

    with pytest.raises(InputError, match="sheet '开采': The judgements contradict"):
        assess_faces(judgements=copy_of_book(contradict))
    with pytest.raises(InputError, match="has 2 weights for 1 expert"):
        assess_faces(judgements=BOOK, expert_weights=[1, 2])


def test_each_workbook_is_an_expert_and_opposite_ones_cancel_out(assess_faces):
    result = assess_faces(judgements=[BOOK, copy_of_book(turn_round)])
    assert_allclose(result.scorer.weights_, [1 / 6] * 4 + [1 / 9] * 3)
    assert_allclose(result_tables(result)["expert_weights"].iloc[:, 1], WEIGHTS)
    assert text.experts_opposed(result)


def test_opposite_experts_are_shown_with_what_they_do_to_the_ranks(assess_faces):
    for name, judgement in (("a", "5"), ("b", "1/5")):
        Path(f"{name}.csv").write_text(f",heat,gas\nheat,1,{judgement}\ngas,,1\n")
    sites = pd.DataFrame(
        {"face": ["hot", "gassy", "calm"], "heat": [40, 22, 20], "gas": [3, 30, 1]}
    )
    risk = {"standards": None, "raises": ["heat", "gas"], "weighting": "equal"}
    result = assess_faces(sites, judgements=["a.csv", "b.csv"], expert_weights=[1, 3], **risk)
    assert_allclose(result.scorer.weights_[1] / result.scorer.weights_[0], 5**0.5)
    ranks = result_tables(result)["expert_ranks"].set_index("site")
    assert ranks.loc["hot"].to_dict() == {"rank": 2, "a.csv": 1, "b.csv": 2}
    said = text.disagreement(result)
    assert "disagree, most on heat against gas: 5 in a.csv, and 1/5 in b.csv" in said
    assert "different sites first: hot, gassy" in said
    assert not text.disagreement(assess_faces(sites, judgements=["a.csv", "a.csv"], **risk))
