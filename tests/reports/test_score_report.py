import html
import re
from pathlib import Path

import pandas as pd
import pytest
from sklearn.impute import SimpleImputer

from minerisk.reports.score.report import FIGURES, write_score_report
from minerisk.risk.assessment import assess
from minerisk.risk.spec import RiskSpec, choose_columns
from minerisk.risk.synthetic import synthetic_sites
from minerisk.tables import DataSpec, table_of

CASES = Path(__file__).parents[1] / "risk/cases"
FACES = pd.read_csv(CASES / "faces_by_month.csv")
STANDARDS = {"standards": CASES / "standards.csv"}


@pytest.fixture
def page(workspace):
    """The report's words, without its markup."""

    def page(frame, data=None, **risk):
        table, data, risk = table_of(frame), DataSpec(**data or {}), RiskSpec(**risk)
        assessment = assess(table, choose_columns(table, data, risk), risk, SimpleImputer(), 0)
        write_score_report(workspace, assessment, "faces", "mean", "run")
        markup = (workspace / "report.html").read_text("utf-8")
        assert "<script" not in markup
        words = html.unescape(re.sub("<[^>]*>", " ", markup.partition("<body>")[2]))
        assert not re.search(r"\b(nan|None)\b", words)
        return " ".join(words.split())

    return page


def test_a_monthly_report_leads_with_the_rises_and_says_what_would_help(page, workspace):
    judgements = CASES / "judgements_two_levels.xlsx"
    words = page(FACES, {"time": "月份"}, judgements=judgements, **STANDARDS)
    assert words.startswith("Risk ranking: faces Risk rose at 6 of 6 sites. It rose most at F6")
    assert "F4 漏风风速 0.14 → 0.071 medium" in words
    assert "whole hierarchy 0.000" in words
    assert "relative to these sites" not in words
    assert {file.stem for file in workspace.glob("*.svg")} == set(FIGURES)


def test_a_long_relative_ranking_says_that_it_is_both(page):
    sites = synthetic_sites(120)[["site", "air_leakage", "rock_temperature"]]
    words = page(sites, raises=["air_leakage", "rock_temperature"])
    assert "relative to these sites" in words
    assert "The first 100 of 120 sites" in words
    assert "What has changed" not in words


def test_one_site_with_a_gap_and_a_limit_and_users_own_grades(page, workspace):
    (workspace / "limits.csv").write_text("indicator,at_or_above\nCO,8\n")
    site = FACES[:1].assign(工作面="<script>", 自燃倾向性=None)
    words = page(site, {"limits": "limits.csv", "id": "工作面"}, grades=["_a", "$b$"], **STANDARDS)
    assert "At or past a limit: <script> (CO)." in words
    assert "CO is at or above its limit of 8" in words
    assert "(容易自燃)" in words


def test_opposed_experts_are_among_the_cautions(page, workspace):
    for name, judgement in (("a", "5"), ("b", "1/5")):
        matrix = f",CO,围岩温度\nCO,1,{judgement}\n围岩温度,,1\n"
        (workspace / f"{name}.csv").write_text(matrix, "utf-8")
    sites = FACES[:6][["工作面", "CO", "围岩温度"]]
    words = page(sites, raises=["CO", "围岩温度"], judgements=["a.csv", "b.csv"])
    assert words.index("The experts disagree") < words.index("Which sites are most at risk")
    assert "Ranks under each expert alone" in words
