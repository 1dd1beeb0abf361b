from dataclasses import replace

import numpy as np

from minerisk.evaluation.intervals import estimates
from minerisk.evaluation.leaderboard import Contender, leaderboard, skills
from minerisk.evaluation.losses import Losses
from tests.evaluation.simulation import Design, learners


def board(held_outs, metric):
    runs = [
        Contender(str(index), f"run {index}", held, estimates(held)[metric])
        for index, held in enumerate(held_outs)
    ]
    return leaderboard(runs, metric)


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
