"""The gate's decisions on real training runs, without a store."""

from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from minerisk.errors import InputError
from minerisk.evaluation.checks import honest_check, own_merit
from minerisk.evaluation.losses import Losses
from minerisk.promotion.gate import against_champion
from tests.promotion.simulation import (
    DAMAGED,
    HONEST,
    appended,
    failures,
    mine,
    trained,
    without_rows,
)

TABLE = mine(120, np.random.default_rng(0))
CAUSES = {
    "labels flipped": "the target has changed in",
    "a column in other units": "'pressure' is about 10 times",
    "the worst class lost": "no row of the champion's class '2'",
    "a main column emptied": "'gas' is missing or empty",
    "a quarter randomly labelled": "the target has changed in",
    "another mine's rows": "only 0 of the champion's 120 rows",
    "no column in common": "none of the champion's columns",
    "new rows in other units": "'pressure' is about",
    "new rows flipped": "as if the labels were flipped",
    "new rows randomly labelled": "may be mislabelled",
}


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("gate")):
        yield


@pytest.fixture(scope="module")
def champion(folder):
    return trained(TABLE)


def barely(table, *overrides):
    return trained(table, "eval.repeats=1", *overrides)


def retrained(change, *overrides, train=trained):
    rng = np.random.default_rng(1)
    return train(change(TABLE, partial(mine, rng=rng), rng), *overrides)


@pytest.mark.parametrize("kind", DAMAGED)
def test_a_damaged_table_is_refused_with_the_cause(champion, kind):
    # Only the checks on the new rows' labels need the challenger's predictions.
    needs_scores = kind in ("new rows flipped", "new rows randomly labelled")
    challenger = retrained(DAMAGED[kind], train=trained if needs_scores else barely)
    assert CAUSES[kind] in "\n".join(failures(challenger, champion))
    assert not all(
        each.passed for each in against_champion(challenger, without_rows(champion)).checks
    )


@pytest.mark.parametrize("kind", HONEST)
def test_an_honest_retrain_passes(champion, kind):
    challenger = retrained(HONEST[kind])
    assert not failures(challenger, champion)
    assert not failures(challenger, without_rows(champion))


def test_a_table_that_was_cut_short_or_only_saved_again_is_no_retrain(champion):
    assert "it has 90 rows" in failures(barely(TABLE[:90]), champion)[-1]
    assert "50.0% likely" in failures(trained(TABLE[::-1]), champion)[0]


def test_hazards_cannot_be_picked_out_or_made_safe_behind_new_rows(champion):
    mild, more = (
        TABLE[TABLE["y"] == 1].nsmallest(10, "gas").index,
        mine(30, np.random.default_rng(1)),
    )
    assert "taken out" in failures(barely(appended(TABLE.drop(mild), more)), champion)[-1]
    safer = TABLE.assign(y=TABLE["y"].mask(TABLE.index.isin(mild[:5]), 0))
    assert "made safer in 5 rows" in failures(barely(safer), champion)[-1]


def test_new_rows_in_feet_are_not_taken_for_a_changed_mine(champion):
    more = mine(90, np.random.default_rng(1)).assign(gas=lambda rows: rows["gas"] * 3.28)
    assert "'gas' is about 3." in failures(barely(appended(TABLE, more)), champion)[-1]


def test_filling_gaps_rounding_removing_copies_and_dropping_the_oldest_rows_are_no_damage():
    gappy = TABLE.copy()
    gappy.loc[40:, ["thickness", "depth"]] = np.nan
    untidy = trained(appended(gappy, gappy[30:55]))
    tidy = appended(TABLE[15:], mine(20, np.random.default_rng(1))).round(2)
    assert not failures(trained(tidy), untidy)


def test_a_new_row_does_not_let_a_weaker_recipe_in(champion):
    weaker = retrained(HONEST["a few rows appended"], "model=rule")
    assert failures(weaker, champion)


def test_a_champion_that_used_a_leak_is_compared_without_it():
    rng = np.random.default_rng(2)
    table = mine(120, rng, classes=2)
    table["ejected"] = (table["y"] * rng.uniform(5, 50, 120)).round(1)
    leaky = barely(table, "data.columns=[gas,pressure,thickness,depth,ejected]")
    corrected = trained(table, "data.ignore=[ejected]")
    for champion in (leaky, without_rows(leaky)):
        (duel,) = against_champion(corrected, champion).checks
        assert duel.passed
        assert "tested without 'ejected'" in duel.evidence
    assert not failures(trained(table.drop(columns="ejected")), leaky)
    assert failures(barely(table, "model=dummy"), leaky)


def test_ignoring_a_true_indicator_does_not_blind_the_champion_unless_it_is_said(champion):
    blind = trained(TABLE, "data.ignore=[pressure]")
    assert "--without COLUMN" in "\n".join(failures(blind, champion))
    assert against_champion(blind, champion, without=["Pressure"]).checks[0].passed
    with pytest.raises(InputError, match="uses 'gas' too"):
        against_champion(blind, champion, without=["gas"])


def test_limits_can_be_added_or_tightened_but_not_loosened_or_dropped(champion):
    def limited(value):
        Path(f"limits_{value}.csv").write_text(f"indicator,at_or_above\ngas,{value}\n")
        return trained(TABLE, f"data.limits=limits_{value}.csv")

    loose, tight = limited(16), limited(15)
    assert not failures(loose, champion)
    assert not failures(tight, loose)
    for challenger in (loose, champion):
        assert "loosens the champion's limits on 'gas'" in failures(challenger, tight)[0]


def test_a_run_that_answers_another_question_is_no_stand_in(champion):
    numbers = mine(60, np.random.default_rng(0), classes=0)
    faces = TABLE.assign(face=np.arange(120) // 6)
    for challenger, holder, cause in [
        (barely(numbers, "data.target=gas"), champion, "it predicts gas"),
        (barely(numbers), champion, "the other numbers"),
        (barely(TABLE.assign(y=TABLE["y"].map("c{}".format))), champion, "data.levels"),
        (barely(TABLE, "data.levels=[2,1,0]"), champion, "its order of danger is"),
        (barely(numbers), barely(numbers, "data.danger=high"), "data.danger"),
        (champion, barely(TABLE, "data.time=row"), "data.time"),
        (champion, barely(faces, "data.group=face"), "data.group"),
    ]:
        (refusal,) = against_champion(challenger, holder).checks
        assert refusal.passed is False
        assert cause in refusal.evidence


def test_on_other_splits_the_champion_keeps_its_own_columns(champion):
    blind, same = (trained(TABLE, "seed=1", *more) for more in (["data.columns=[gas]"], []))
    expected = Losses(same.evaluated.held, "balanced_accuracy").score
    assert f"against {expected:.3f};" in against_champion(blind, champion).checks[0].evidence


def test_a_series_that_has_grown_passes_and_so_does_a_table_with_a_new_class():
    rng = np.random.default_rng(3)
    series = mine(200, rng, classes=0)
    old, new = (trained(rows, "data.time=row", "data.window=2") for rows in (series[:160], series))
    assert not failures(new, old)
    calm = trained(TABLE[TABLE["y"] > 0])
    grown = trained(appended(TABLE[TABLE["y"] > 0], mine(150, rng)))
    assert not failures(grown, calm)


def test_shuffling_on_request_does_not_let_noise_in_through_a_leak():
    rng = np.random.default_rng(4)
    sites = mine(20, rng, classes=2).assign(y=np.arange(20) % 2, mine=[*"ABCDEFGHIJKLMNOPQRST"])
    table = sites.loc[sites.index.repeat(8)].reset_index(drop=True)
    table[["gas", "pressure", "thickness"]] *= rng.normal(1, 0.01, (160, 3))
    run = trained(
        table,
        "model=forest",
        "model.classifier.trees=10",
        "data.group=none",
        "data.time=none",
    )
    assert own_merit(run.evaluated.quoted, run.aim)[0].passed
    assert not honest_check(run.evaluated.held, run.aim).passed
