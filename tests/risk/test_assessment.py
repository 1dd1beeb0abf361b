import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import SimpleImputer

from minerisk.errors import InputError
from minerisk.risk.assessment import assess
from minerisk.risk.spec import RiskSpec, choose_columns
from minerisk.risk.steps import result_tables, weight_steps
from minerisk.tables import DataSpec, load_table

SITES = "face,heat,speed\nA,20,6.5\nB,35,2\nC,28,4\n"
EXPERT = ",heat,speed\nheat,1,{}\nspeed,,1\n"


@pytest.fixture
def assessed(workspace):
    def assessed(text=SITES, experts=(), data=None, **risk):
        files = {f"expert{i}.csv": expert for i, expert in enumerate(experts)}
        for name, content in {"sites.csv": text, **files}.items():
            (workspace / name).write_text(content, encoding="utf-8")
        spec = DataSpec(path="sites.csv", **(data or {}))
        risk = RiskSpec(**{"raises": "heat", "lowers": "speed", "judgements": [*files]} | risk)
        table = load_table(spec)
        return assess(table, choose_columns(table, spec, risk), risk, SimpleImputer(), seed=0)

    return assessed


def test_sites_come_most_at_risk_first_with_their_shares_and_drivers(assessed):
    ranking = assessed(SITES + "D,34,6.5\n").ranking
    assert list(ranking["site"]) == ["B", "C", "D", "A"]
    assert_allclose(ranking["share"], ranking["closeness"] / ranking["closeness"].sum())
    assert list(ranking["drivers"].iloc[2:]) == ["heat", ""]


def test_duplicates_are_named_kept_and_share_a_rank(assessed):
    result = assessed(SITES + "C,28,4\n")
    assert list(result.ranking["rank"]) == [1, 2, 2, 4]
    assert list(result.ranking["site"].iloc[1:3]) == ["C (row 4)", "C (row 5)"]
    assert "rows 4 = 5" in " ".join(result.notices)


def test_an_extreme_cell_is_named_and_still_sets_the_bound(assessed):
    rows = "".join(f"F{i},{20.5 + i},{3 + i % 3}\n" for i in range(8))
    result = assessed(SITES + rows + "typo,285,4\n")
    assert result.has_extremes
    assert "285 in row 13" in result.notices[0]
    assert result.scorer.maximum_[0] == 285


def test_a_gap_is_filled_named_and_bracketed_by_what_it_could_hide(assessed):
    result = assessed(SITES + "D,,4\n")
    site = result.ranking.set_index("site").loc["D"]
    assert site["imputed"] == "heat"
    assert_allclose(
        [site["if_gaps_safest"], site["closeness"], site["if_gaps_worst"]],
        result.scorer.predict([[20, 4], [83 / 3, 4], [35, 4]]),
    )


def test_a_site_without_measurements_is_listed_unscored_and_moves_no_other(assessed):
    result = assessed(SITES.replace("A,", "empty,,\nA,"))
    assert result.ranking["site"].iloc[-1] == "empty"
    assert result.ranking[["rank", "closeness", "band"]].iloc[-1].isna().all()
    assert_allclose(result.ranked["closeness"], assessed().ranked["closeness"])


def test_empty_and_constant_indicators_are_named_and_change_no_score(assessed):
    text = "face,heat,speed,co,depth\nA,20,6.5,,300\nB,35,2,,300\nC,28,4,,300\n"
    result = assessed(text, raises=["heat", "co", "depth"])
    assert result.notices == (
        "Left out, having no values: 'co'.",
        "depth is the same at every site, so it has no weight.",
    )
    assert_allclose(result.ranked["closeness"], assessed().ranked["closeness"])


def test_an_indicator_that_looks_like_a_row_number_is_scored_if_it_has_a_direction(assessed):
    result = assessed("heat,speed\n1,5\n2,4\n3,3\n4,2\n5,1\n")
    assert result.scorer.indicators_ == ("heat", "speed")
    assert result.ranking["site"].iloc[0] == "row 6"


def test_experts_are_pooled_and_combined_with_the_data(assessed):
    weights = weight_steps(assessed(experts=[EXPERT.format(2), EXPERT.format(8)]))
    product = weights["data_weight"] * [0.8, 0.2]
    assert_allclose(weights["judged_weight"], [0.8, 0.2])
    assert_allclose(weights["weight"], product / product.sum())


def test_ignoring_an_indicator_sets_its_judgements_aside(assessed):
    result = assessed(experts=[EXPERT.format(3)], data={"ignore": ["speed"]})
    assert_allclose(result.ranked["closeness"], [1, 8 / 15, 0])
    assert "set aside: 'speed'" in result.notices[0]


def test_the_intermediate_tables_lead_to_the_ranking(assessed):
    tables = {
        name: table.select_dtypes("number") for name, table in result_tables(assessed()).items()
    }
    distances, weights = tables["distances"], tables["weights"]
    assert_allclose(tables["scaled"], [[1, 1], [8 / 15, 2.5 / 4.5], [0, 0]])
    assert_allclose(tables["shares"], tables["scaled"] / tables["scaled"].sum())
    assert_allclose(weights["weight"], weights["anti_entropy"] / weights["anti_entropy"].sum())
    assert_allclose(
        distances["from_safest"] ** 2, tables["scaled"].to_numpy() ** 2 @ weights["weight"]
    )
    assert_allclose(
        distances["from_safest"] / distances.sum(axis=1), tables["ranking"]["closeness"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lowers": []}, "no direction is given for 'speed'"),
        ({"raises": ["heat", "gas"]}, "risk.raises: sites.csv has no column 'gas'"),
        ({"raises": ["heat", "Speed"]}, "'speed' is in both"),
        ({"raises": ["heat", "face"]}, "Row 2, column 'face'"),
        ({"data": {"id": "heat"}}, "'heat' is data.id"),
        ({"experts": [",heat\nheat,1\n"]}, "expert0.csv does not judge 'speed'"),
        ({"spread": 30}, "risk.spread"),
        ({"text": "face,heat,speed\nA,20,6.5\n"}, "one site"),
        ({"text": "face,heat,speed\nA,20,6.5\nB,20,6.5\n"}, "cannot be ranked"),
    ],
)
def test_bad_input_is_refused_by_name(assessed, options, message):
    with pytest.raises(InputError, match=message):
        assessed(**options)


def test_the_model_scores_new_sites_on_the_frozen_scale_and_flags_them(assessed):
    result = assessed()
    new = pd.DataFrame(
        {"Speed": [4, 2, 9, None, None], "heat": ["28", "90", "20", "30", None]}, index=[*"vwxyz"]
    )
    scores = result.model.predict_table(new, explain=True)
    assert list(scores.index) == [*"vwxyz"]
    assert list(scores["prediction"].iloc[:3]) == [result.ranked["closeness"].iloc[1], 1, 0]
    assert list(scores["out_of_range"].iloc[:4]) == ["", "heat", "speed", ""]
    assert list(scores["note"].str.contains("understate")) == [False, True, False, False, False]
    assert scores.loc["y", "imputed"] == "speed"
    assert np.isnan(scores.loc["z", "prediction"])
    parts = scores[["contribution_heat", "contribution_speed"]].sum(axis=1, skipna=False)
    assert_allclose(parts, scores["prediction"])


def test_no_rows_give_no_scores(assessed):
    scores = assessed().model.predict_table(pd.DataFrame({"heat": [], "speed": []}))
    assert scores.empty
    assert scores.columns[0] == "prediction"
