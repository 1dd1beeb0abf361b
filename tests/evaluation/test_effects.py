from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from minerisk.evaluation.effects import factor_effects
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.pairs import difference
from minerisk.evaluation.ranks import MeanRanks, mean_ranks
from tests.evaluation.simulation import DESIGNS, Design
from tests.evaluation.sweeps import GRID, called_real, sweep

TWO = [{"model": "a"}, {"model": "c"}]
LARGE = Design("rmse", 1000, repeats=10)


def test_a_planted_effect_is_found_and_null_factors_are_not():
    rates = called_real(replace(LARGE, rows=500), tables=40)
    assert rates.pop("model") >= 0.9
    assert max(rates.values()) <= 0.07


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_with_two_runs_an_effect_is_half_their_difference_and_real_if_they_differ(design):
    for seed, weaker in enumerate((0.0, 1.0)):
        jobs = sweep(design, seed, lambda job, c=weaker: c if job["model"] == "c" else 1, TWO)
        (_, a), (_, c) = jobs
        effect = factor_effects(jobs, design.metric).factors["model"][0]
        tests = difference(*(Losses(run.held, design.metric) for run in (a, c)))
        assert effect.effect == pytest.approx((a.score.mean - c.score.mean) / 2)
        # An effect's interval is a little wider, so it may leave a close call open.
        if not 0.005 < tests.p_value < 0.05:
            assert effect.is_real == (tests.verdict != "tie")


def test_an_interaction_is_named():
    design = replace(LARGE, rows=4000)
    jobs = sweep(design, 0, lambda job: 0.0 if {*job.values()} >= {"c", "y"} else 1.0)
    largest = factor_effects(jobs, "rmse").interactions[0]
    assert largest.levels.keys() == {"model", "imputer"}
    assert largest.levels["model"] == "c"


def test_missing_jobs_do_not_lend_one_factors_effect_to_another():
    by_model = {job["model"]: run for job, run in sweep(LARGE, 0)}
    jobs = [(job, by_model[job["model"]]) for job in GRID if not {*job.values()} >= {"c", "y"}]
    found = factor_effects(jobs, "rmse")
    assert found.factors["model"][2].is_real
    for effect in found.factors["imputer"]:
        assert effect.effect == pytest.approx(0, abs=1e-12)
        assert not effect.is_real


def test_factors_that_only_vary_together_get_no_effect():
    jobs = [(job | {"twin": job["model"]}, run) for job, run in sweep(LARGE, 0)]
    assert factor_effects(jobs, "rmse").factors.keys() == {"imputer", "optimizer"}


def test_friedmans_test_is_scipys_and_the_critical_difference_is_nemenyis():
    losses = np.random.default_rng(0).integers(4, size=(14, 4))
    found = mean_ranks(pd.DataFrame(losses))
    assert found.p_value == pytest.approx(stats.friedmanchisquare(*losses.T).pvalue)
    # The studentised range of four means is 3.633 at 5%.
    assert found.critical_difference == pytest.approx(3.633 * (4 * 5 / 12 / 14) ** 0.5, abs=1e-3)
    assert mean_ranks(pd.DataFrame([[0, 1]] * 4 + [[1, 1]])).p_value == 2 * 0.5**4
    assert mean_ranks(pd.DataFrame([[1, 1, 1]] * 3)).p_value == 1


def test_bars_join_the_longest_stretches_of_ties_and_all_if_friedman_finds_nothing():
    ranks = MeanRanks(dict(zip("abcde", (1.0, 1.5, 1.9, 2.6, 5.0), strict=True)), 9, 0.01, 1.0)
    assert ranks.ties() == [(0, 2), (2, 3)]
    assert replace(ranks, p_value=0.2).ties() == [(0, 4)]
