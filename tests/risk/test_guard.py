"""An extreme value or a gap never lowers a band, and only a fixed yardstick clears a site."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer

from minerisk.config.compose import SAMPLES
from minerisk.errors import InputError
from minerisk.risk.assessment import assess
from minerisk.risk.guard import outliers
from minerisk.risk.spec import RiskSpec, choose_columns
from minerisk.tables import DataSpec, load_table

SITES = pd.read_csv(SAMPLES / "combustion.csv", index_col="site").astype(float)
RISK = RiskSpec(
    raises=["air_leakage", "oxygen_supply_time", "floating_coal_thickness", "rock_temperature"],
    lowers=["ignition_period", "advance_speed"],
    judgements=[str(SAMPLES / "combustion_judgements.csv")],
)
LEVELS = {"low": 0, "medium": 1, "high": 2}


@pytest.fixture
def assessed(workspace):
    def assessed(sites=SITES, **data):
        sites.to_csv("sites.csv")
        table = load_table(spec := DataSpec(path="sites.csv", **data), keep_codes=True)
        return assess(table, choose_columns(table, spec, RISK), RISK, SimpleImputer(), seed=0)

    return assessed


def changed(site, column, value):
    sites = SITES.copy()
    sites.loc[f"synthetic-{site:02}", column] = value
    return sites


def by_site(assessment):
    return assessment.ranking.set_index("site").loc[SITES.index]


def limits(indicator, at_or_above):
    return pd.DataFrame({"indicator": [indicator], "at_or_above": [at_or_above]})


def test_rock_at_150_degrees_is_high_when_scored_and_when_predicted(assessed):
    hot = changed(14, "rock_temperature", 150)
    for scores in (by_site(assessed(hot)), assessed().model.predict_table(hot)):
        site = scores.loc["synthetic-14"]
        assert (site["band"], site["verdict"]) == ("high", "alarm")
        assert "rock_temperature is off the scale" in site["reason"]


@pytest.mark.parametrize("column", SITES.columns)
def test_one_sites_extreme_value_is_named_and_lowers_no_other_band(assessed, column):
    result = assessed(changed(14, column, 10 * SITES[column].max()))
    usual = by_site(assessed(changed(14, column, SITES[column].drop("synthetic-14").median())))
    assert f"Check '{column}'" in result.notices[0]
    assert (by_site(result)["band"].map(LEVELS) >= usual["band"].map(LEVELS)).all()


def test_a_scale_that_a_typing_error_stretched_still_knows_a_hot_site(assessed):
    model = assessed(changed(14, "rock_temperature", 364)).model
    assert model.predict_table(changed(9, "rock_temperature", 80))["band"].iloc[8] == "high"


@pytest.mark.parametrize("site", [3, 11, 13])
def test_a_blank_cell_leaves_a_high_site_high(assessed, site):
    for column in SITES:
        assert by_site(assessed(changed(site, column, np.nan)))["band"].iloc[site - 1] == "high"


@pytest.mark.parametrize("column", SITES.columns)
def test_no_gap_code_or_extreme_value_lowers_a_predicted_band_or_is_clear(assessed, column):
    model = assessed().model.with_limits(limits("rock_temperature", 36), SITES)
    before, top = model.predict_table(SITES), SITES[column].max()
    assert "clear" in set(before["verdict"])
    for value in (np.nan, -0.01, -999, 9999, 2 * top, 5 * top, 100 * top):
        after = model.predict_table(SITES.assign(**{column: value}))
        assert (after["band"].map(LEVELS) >= before["band"].map(LEVELS)).all(), value
        assert "clear" not in set(after["verdict"])


def test_a_no_data_code_does_not_set_the_scale(assessed):
    result = assessed(changed(3, "rock_temperature", -999))
    assert result.scorer.minimum_[4] == 20
    assert by_site(result)["imputed"].iloc[2] == "rock_temperature"


def test_a_range_or_a_bound_counts_at_its_dangerous_end(assessed):
    model = assessed().model
    sites = SITES.iloc[[8] * 4].reset_index()
    scores = model.predict_table(sites.assign(rock_temperature=["25", "22~25", ">22", "37.9"]))
    assert list(scores["prediction"][[1, 2]]) == list(scores["prediction"][[0, 3]])
    assert list(scores["out_of_range"]) == ["", "", "rock_temperature", ""]


def test_a_ranking_that_is_only_relative_clears_no_site(assessed):
    ranking = assessed().ranking
    assert dict(zip(ranking["band"], ranking["verdict"], strict=True)) == {
        "high": "alarm",
        "medium": "check",
        "low": "check",
    }
    assert "cannot clear" in ranking["reason"].iloc[-1]


def test_a_limit_on_any_column_alarms_and_is_kept_with_the_model(assessed):
    limits("CO", 24).to_csv("limits.csv", index=False)
    sites = SITES.assign(CO=np.arange(15.0) % 4)
    sites.loc[["synthetic-09", "synthetic-04"], "CO"] = 24, np.nan
    result = assessed(sites, limits="limits.csv")
    assert result.model.inputs == (*SITES, "CO")
    for scores in (by_site(result), result.model.predict_table(sites)):
        over, unmeasured = scores.loc["synthetic-09"], scores.loc["synthetic-04"]
        assert list(over[["band", "verdict", "over_limit"]]) == ["medium", "alarm", "CO"]
        assert list(unmeasured[["band", "verdict"]]) == ["medium", "check"]
        assert list(scores["verdict"] == "clear") == list(scores["band"] == "low")


def test_later_limits_tighten_and_never_loosen(assessed):
    model = assessed().model.with_limits(limits("Rock Temperature", 36), SITES)
    for value, kept in ((30, 30), (40, 36)):
        (limit,) = model.with_limits(limits("rock_temperature", value), SITES).limits
        assert limit.at_or_above == kept
    with pytest.raises(InputError, match="'CO' is no column"):
        model.with_limits(limits("CO", 24), SITES)


@given(st.integers(0, 10_000), st.integers(8, 60))
def test_slips_at_either_end_or_both_are_found_and_nothing_else(seed, count):
    values = np.random.default_rng(seed).permutation(np.linspace(20, 38, count))
    assert not outliers(values).any()
    for slips in ([150], [-90], [150, -90], [150, 1500]):
        assert list(np.flatnonzero(outliers(np.r_[slips, values, np.nan]))) == [*range(len(slips))]


@pytest.mark.parametrize(
    ("values", "found"),
    [([27, 28, 29, 31, 33, 150], 1), ([20, 21, 35], 0), ([0] * 9 + [1], 0), ([1, 2, 3, 9], 0)],
)
def test_few_or_equal_values_need_a_larger_leap(values, found):
    assert outliers(np.array(values, float)).sum() == found
