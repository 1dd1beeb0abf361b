from dataclasses import replace

import numpy as np

from minerisk.evaluation.intervals import estimates
from minerisk.evaluation.leaderboard import Contender, leaderboard, skills
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.pairs import difference
from minerisk.promotion.checks import consistency_check, duel, skill_checks
from tests.evaluation.simulation import DESIGNS, Design, learners


def board(held_outs, metric):
    runs = [
        Contender(str(index), f"run {index}", held, estimates(held)[metric])
        for index, held in enumerate(held_outs)
    ]
    return leaderboard(runs, metric)


def outcomes(checks):
    return {check.name: check.passed for check in checks}


def test_a_small_sweep_tests_every_pair_and_equal_scores_share_a_rank():
    weak, strong = learners(Design("rmse", 150), (0.1, 1), 0)
    found = board([weak, strong, strong], "rmse")
    assert [(each.run.id, each.rank) for each in found.standings] == [("1", 1), ("2", 1), ("0", 3)]
    assert [each.worse_than_best for each in found.standings] == [False, False, True]
    assert [each.has_skill for each in found.standings] == [True, True, False]
    assert [pair.adjusted.verdict for pair in found.pairs] == ["tie", "a", "a"]


def test_a_large_sweep_tests_each_run_against_the_best():
    found = board(learners(Design("accuracy", 100, 10), (0.1,) * 7 + (1,), 0), "accuracy")
    assert [pair.a.id for pair in found.pairs] == ["7"] * 7


def test_the_luckiest_of_many_guessers_is_not_credited_with_skill():
    (held,) = learners(Design("accuracy", 400, repeats=1), (0,), 0)
    rng, alone, adjusted = np.random.default_rng(0), 0, 0
    for _ in range(20):
        guesses = rng.dirichlet([1, 1], size=(100, len(held.row)))
        tried = [Losses(replace(held, probabilities=guess), "roc_auc") for guess in guesses]
        best = min(range(len(tried)), key=lambda index: tried[index].by_entry.mean())
        alone += skills([tried[best]])[0]["baseline"].shown
        adjusted += skills(tried)[best]["baseline"].shown
    assert adjusted <= 1 < 5 <= alone


def test_good_neighbours_cost_a_run_nothing():
    (held,) = learners(Design("accuracy", 40), (1,), 0)
    run = Losses(held, "accuracy")
    assert skills([run] * 30)[0]["baseline"].p_value == skills([run])[0]["baseline"].p_value


def test_a_forecast_that_beats_the_baseline_must_also_beat_persistence():
    (held,) = learners(DESIGNS["time"], (1,), 0)
    latest = {"persistence": held.actual + 0.1}
    run = Losses(replace(held, references=held.references | latest), "rmse")
    checks = skill_checks(run, skills([run])[0], 1)
    assert outcomes(checks) == {"beats baseline": True, "beats persistence": False}


def test_a_likely_gain_replaces_the_champion_without_being_significant():
    (champion,) = learners(Design("rmse", 100), (1,), 0)
    noise = np.random.default_rng(0).normal(size=100)[champion.row]
    worse = replace(champion, predicted=champion.predicted + 0.2 * noise)
    found = difference(Losses(champion, "rmse"), Losses(worse, "rmse"))
    assert found.verdict == "tie"
    assert found.chance_a_is_better > 0.75
    lenient, strict = (duel(champion, worse, "rmse", level) for level in (0.75, 0.999))
    assert outcomes(lenient.checks) == {"beats the champion": True, "misses no more hazards": None}
    assert not lenient.significant
    assert not strict.checks[0].passed
    assert not duel(champion, champion, "rmse", 0.5).checks[0].passed


def test_higher_accuracy_does_not_excuse_more_missed_hazards():
    (held,) = learners(Design("accuracy", 200, hazardous=0.1), (1,), 0)
    cautious = replace(held, predicted=(held.probabilities[:, 1] > 0.3).astype(int))
    bold = replace(held, predicted=(held.probabilities[:, 1] > 0.9).astype(int))
    found = duel(bold, cautious, "accuracy", 0.75)
    assert outcomes(found.checks) == {"beats the champion": True, "misses no more hazards": False}
    unordered = duel(*(replace(each, ordered=False) for each in (bold, cautious)), "accuracy", 0.75)
    assert unordered.checks[1].passed is None
    assert "data.levels" in unordered.checks[1].evidence


def test_a_scorer_is_gated_on_the_consistency_of_its_judgements():
    assert [consistency_check(ratio).passed for ratio in (0.1, 0.11, None)] == [True, False, None]
