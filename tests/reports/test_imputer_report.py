import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.impute import SimpleImputer

from minerisk.impute import MCMCImputer
from minerisk.impute.benchmark import compare_imputers
from minerisk.reports.imputers import conclude, overall_table, write_imputer_report

COLUMNS = ["瓦斯压力\n(MPa)", "<b>$K_1$</b>", "depth"]
IMPUTERS = {"mean": SimpleImputer(), "mcmc": MCMCImputer()}


def linked_table():
    rng = np.random.default_rng(0)
    return rng.normal(size=(60, 1)) + 0.3 * rng.normal(size=(60, 3))


@pytest.fixture(scope="module")
def comparison():
    table = linked_table()
    table[:5, 1] = np.nan
    return compare_imputers(table, COLUMNS, IMPUTERS, repeats=4)


def drawn(path):
    return {text.text for text in ElementTree.parse(path).iterfind(".//{*}text")}


def test_the_page_names_the_winner_and_keeps_column_names_as_text(comparison, tmp_path):
    page = write_imputer_report(tmp_path, "<i>", comparison, ["A notice."], {"File": "a.csv"})
    html = page.read_text("utf-8")
    assert "mcmc has the lowest error" in html
    assert re.findall("<h2>(.*)</h2>", html)[2:] == ["Convergence", "Method", "Data lineage"]
    assert "A notice." in html
    assert not re.search("<[bi]>", html)
    assert {"瓦斯压力 (MPa)", COLUMNS[1], "mean", "mcmc"} <= drawn(tmp_path / "imputer_error.svg")
    assert drawn(tmp_path / "imputer_moments.svg") & {*COLUMNS} == {COLUMNS[1]}


def test_the_table_lists_the_best_first_and_the_others_distance_from_it(comparison):
    best, other = overall_table(comparison).rows
    assert (best[0], best[2], other[0]) == ("mcmc", "", "mean")
    errors = [float(cell.split()[0]) for cell in (best[1], other[1], other[2])]
    assert errors[2] == pytest.approx(errors[1] - errors[0], abs=0.002)


def test_a_lead_within_the_noise_is_said_to_be_one(comparison):
    assert "cannot tell" not in " ".join(conclude(comparison).details)
    close = replace(comparison, excess=replace(comparison.excess, low=np.array([-0.1, 0.0])))
    assert conclude(close).details[0] == "This table cannot tell it from mean."


def test_chains_that_have_not_mixed_get_a_caution_with_the_remedy(comparison):
    assert not conclude(comparison).cautions
    stuck = replace(comparison.convergence, r_hat=np.array([1.0, 1.0, 1.3]))
    (caution,) = conclude(replace(comparison, convergence=stuck)).cautions
    assert "not mixed for depth" in caution
    assert "imputers.mcmc.steps" in caution


def test_a_complete_table_has_only_the_error_chart(tmp_path):
    complete = compare_imputers(linked_table(), COLUMNS, IMPUTERS, repeats=1)
    page = write_imputer_report(tmp_path, "full", complete, [], {})
    assert "no gaps of its own" in page.read_text("utf-8")
    assert [path.name for path in tmp_path.glob("*.svg")] == ["imputer_error.svg"]
