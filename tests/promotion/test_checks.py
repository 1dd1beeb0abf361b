"""The gate's checks on synthetic held-out predictions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minerisk.evaluation.checks import Aim, consistency_check, honest_check, own_merit
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.pairs import difference
from minerisk.promotion.duel import recipe_duel
from minerisk.tables.matching import match_rows
from tests.evaluation.simulation import DESIGNS, Design, learners


def outcomes(checks):
    return {check.name: check.passed for check in checks}


def alarming(held, share):
    """The same probabilities, with an alarm on this share of the rows."""
    hazard = held.probabilities[:, 1]
    return replace(held, predicted=(hazard >= np.quantile(hazard, 1 - share)).astype(np.intp))


@pytest.fixture(scope="module")
def bumps():
    (held,) = learners(Design("roc_auc", 2500, repeats=10, hazardous=0.07), (0.3,), 0)
    return held


def test_a_forecast_that_beats_the_baseline_must_also_beat_persistence():
    (held,) = learners(DESIGNS["time"], (1,), 0)
    held = replace(held, references=held.references | {"persistence": held.actual + 0.1})
    found = outcomes(own_merit(held, Aim("rmse")))
    assert found == {"beats baseline": True, "beats persistence": False}
    assert not honest_check(held, Aim("rmse")).passed


@pytest.mark.parametrize(
    ("share", "passes"), [(1, False), (0.97, False), (0.25, True), (0.002, False)]
)
def test_good_probabilities_do_not_excuse_labels_that_always_or_never_alarm(bumps, share, passes):
    found = outcomes(own_merit(alarming(bumps, share), Aim("roc_auc")))
    assert found == {"beats baseline": True, "labels have skill": passes}


def test_telling_hazards_apart_does_not_excuse_an_alarm_on_every_safe_row(bumps):
    actual = bumps.row % 3
    held = replace(bumps, actual=actual, predicted=np.maximum(actual, 1), probabilities=None)
    found = outcomes(own_merit(replace(held, levels=tuple("abc")), Aim("balanced_accuracy")))
    assert found == {"beats baseline": True, "labels have skill": False}


@pytest.mark.parametrize(
    ("reference", "name"),
    [("rule", "no worse than one indicator"), ("limits", "no worse than the limits")],
)
def test_a_model_must_not_be_significantly_worse_than_a_simple_rule(reference, name):
    strong, weak = learners(Design("balanced_accuracy", 300), (1.0, 0.5), 0)
    for model, simple, passes in ((weak, strong, False), (strong, weak, True), (weak, weak, True)):
        held = replace(model, references=model.references | {reference: simple.predicted})
        found = outcomes(own_merit(held, Aim("balanced_accuracy")))
        assert (found["beats baseline"], found[name]) == (True, passes)


def test_misses_and_false_alarms_are_weighed_at_the_champions_costs(bumps):
    champion = replace(alarming(bumps, 0.5), probabilities=bumps.probabilities.round(0))
    bold = alarming(bumps, 0.1)
    for miss_cost, passes in ((50, False), (3, True)):
        found = recipe_duel(bold, champion, "roc_auc", Aim("roc_auc", miss_cost), 0.75)
        assert outcomes(found.checks) == {
            "beats the champion": True,
            "no worse at the champion's costs": passes,
        }


def test_a_likely_gain_replaces_the_champion_without_being_significant():
    (better,) = learners(Design("rmse", 100), (1,), 0)
    noise = np.random.default_rng(0).normal(size=100)[better.row]
    worse = replace(better, predicted=better.predicted + 0.2 * noise)
    assert difference(Losses(better, "rmse"), Losses(worse, "rmse")).verdict == "tie"
    lenient, strict = (recipe_duel(better, worse, "rmse", Aim("rmse"), p) for p in (0.75, 0.999))
    assert outcomes(lenient.checks) == {"beats the champion": True}
    assert not lenient.significant
    assert not strict.checks[0].passed
    assert not recipe_duel(better, better, "rmse", Aim("rmse"), 0.5).checks[0].passed


def test_trying_seed_after_seed_does_not_get_a_doubtful_model_through():
    design, aim = Design("balanced_accuracy", 40), Aim("balanced_accuracy")
    runs = [next(learners(design, (0.25,), seed)) for seed in range(30)]
    p_values = [
        difference(Losses(run, aim.metric), Losses(run.reference("baseline"), aim.metric)).p_value
        for run in runs
    ]
    lucky = next(run for run, p in zip(runs, p_values, strict=True) if 0.02 < p < 0.05)
    unlucky = [Losses(run, aim.metric) for run, p in zip(runs, p_values, strict=True) if p > 0.1]
    assert own_merit(lucky, aim)[0].passed
    refusal = own_merit(lucky, aim, 4, unlucky[:3])[0]
    assert not refusal.passed
    assert "allowing for the 4 runs on this table" in refusal.evidence
    assert "add rows, or raise eval.repeats" in refusal.evidence


@pytest.mark.parametrize("tried", [101, 10_000])
def test_a_clearly_good_model_passes_after_any_number_of_useless_runs(tried):
    def checks(repeats):
        (good,) = learners(Design("balanced_accuracy", 50, repeats=repeats), (1.0,), 0)
        useless = Losses(good.reference("baseline"), "balanced_accuracy")
        return own_merit(good, Aim("balanced_accuracy"), tried, [useless] * 20)

    assert "raise eval.repeats" in checks(repeats=5)[0].evidence
    assert all(check.passed for check in checks(repeats=10))


def test_a_scorer_is_gated_on_the_consistency_of_its_judgements():
    assert [consistency_check(ratio).passed for ratio in (0.1, 0.11, None)] == [True, False, None]


@given(st.integers(0, 10**6), st.sampled_from([2, 5, 10**6]))
def test_rows_are_matched_one_to_one_in_any_order_with_duplicates_and_gaps(seed, values):
    rng = np.random.default_rng(seed)
    then = rng.integers(values, size=(40, 4)).astype(float)
    then[rng.random(then.shape) < 0.1] = np.nan
    now = np.vstack([rng.permutation(then), -1 - rng.random((5, 4))])
    now[0, 2] = 0.5
    source = match_rows(then, now)
    assert sorted(source[:40]) == list(range(40))
    assert (source[40:] == -1).all()
    np.testing.assert_array_equal(then[source[1:40]], now[1:40])


def test_noise_seldom_seems_to_have_skill_on_an_honest_split_of_ten_groups():
    design = Design("balanced_accuracy", 200, repeats=10, groups=10)
    runs = (next(learners(design, (0.0,), seed)) for seed in range(60))
    assert sum(honest_check(run, Aim(design.metric)).passed for run in runs) <= 6
