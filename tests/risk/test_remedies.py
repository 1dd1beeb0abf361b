import numpy as np
import pandas as pd
import pytest

from minerisk.reports.score.tables import remedy_table
from minerisk.risk.synthetic import synthetic_sites

RELATIVE = {
    "standards": None,
    "raises": ["air_leakage", "oxygen_supply_time", "floating_coal_thickness", "rock_temperature"],
    "lowers": ["ignition_period", "advance_speed"],
}


def bands_with(result, sites, values):
    """Each remedy's site, with `values` in place of that remedy's indicator."""
    trials = sites.loc[result.remedies.index].astype(object).reset_index(drop=True)
    for row, (name, value) in enumerate(zip(result.remedies["indicator"], values, strict=True)):
        trials.loc[row, name] = value
    return result.model.predict_table(trials)["band"].tolist()


@pytest.mark.parametrize("seed", range(2))
def test_each_change_lowers_the_band_and_a_slightly_smaller_one_does_not(assess_faces, seed):
    sites = synthetic_sites(20, seed)
    result = assess_faces(sites, **RELATIVE)
    remedies, scale = result.remedies, result.model.usual_scale
    assert bands_with(result, sites, remedies["change_to"]) == list(remedies["band_then"])
    assert "high" not in set(remedies["band_then"])
    spans = pd.Series(scale.worst - scale.safest, result.model.indicators)
    short = remedies["change_to"].to_numpy() + 0.0101 * spans[remedies["indicator"]].to_numpy()
    assert set(bands_with(result, sites, short)) == {"high"}
    assert remedies.groupby(level=0)["share_of_scale"].is_monotonic_increasing.all()

    for name, safest in zip(result.model.indicators, scale.safest, strict=True):
        best = result.model.predict_table(sites.loc[result.high.index].assign(**{name: safest}))
        assert set(best.index[best["band"] != "high"]) <= set(
            remedies.index[remedies["indicator"] == name]
        )


def test_words_change_to_words_and_no_site_is_told_to_let_more_air_leak(assess_faces, faces):
    result = assess_faces(judgements="judgements_two_levels.xlsx")
    changes = result.remedies.set_index("indicator", append=True)["change_to"]
    assert changes[11, "自燃倾向性"] == "不易自燃"
    assert changes[9, "漏风风速"] < 0.14
    assert changes.xs("漏风风速", level="indicator").max() < 0.17
    assert set(bands_with(result, faces, result.remedies["change_to"])) == {"medium"}


def test_only_the_value_that_is_off_the_scale_can_help_such_a_site(assess_faces, faces):
    result = assess_faces(faces[4:5].assign(围岩温度=150))
    assert result.remedies[["indicator", "change_to"]].to_numpy().tolist() == [["围岩温度", 50]]


def test_a_gap_is_told_what_it_would_have_to_measure(assess_faces, faces):
    result = assess_faces(faces[9:10].assign(CO=np.nan), judgements="judgements_two_levels.xlsx")
    remedy = result.remedies.set_index("indicator").loc["CO"]
    assert np.isnan(remedy["value"])
    assert remedy["change_to"] == 39


def test_no_high_site_needs_no_remedy(assess_faces, faces):
    assert assess_faces(faces[4:5]).remedies.empty


def test_a_change_that_leaves_the_site_past_a_limit_says_so(assess_faces, faces, cases):
    (cases / "limits.csv").write_text("indicator,at_or_above\nCO,24\n")
    result = assess_faces(faces[4:5].assign(CO=9999), {"limits": "limits.csv"})
    (row,) = remedy_table(result, 5).rows
    assert row[1] == "CO 9999 → 100 (still alarms: the limit on CO)"
