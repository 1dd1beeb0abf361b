from dataclasses import replace

import numpy as np
import pytest

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import estimates
from tests.evaluation.simulation import Design, coverage, learners


@pytest.mark.parametrize("target", ["Gaussian", "log-normal", "log-normal noise"])
def test_intervals_on_forty_rows_hold_the_true_errors(target):
    assert min(coverage(target, Design("rmse", 40, repeats=10), 80).values()) >= 0.9


def test_the_allowance_for_unseen_errors_fades_as_rows_are_added():
    (held,) = learners(Design("rmse", 2000, repeats=10), (1.0,), 0)
    rmse = estimates(held)["rmse"]
    assert rmse.high < 1.08 * rmse.mean


def test_two_crossings_caught_of_two_is_no_certainty():
    rows = np.arange(100)
    soon = rows % 50 == 20
    warnings = {
        "hazardous": soon,
        "verdict": 2 * soon,
        "below_limit": rows >= 0,
        "series": 0 * rows,
    }
    found = estimates(HeldOut(0 * rows, rows, 1.0 * rows, rows + 0.5, horizon=1, **warnings))
    assert found["crossings_caught"].low == pytest.approx(0.025**0.5)
    assert found["false_alarms_per_1000"].high > 30


def test_one_confident_mistake_does_not_stretch_the_brier_score_past_no_skill():
    rows = np.arange(50)
    said = np.where(rows == 0, 1, rows % 2)
    held = HeldOut(0 * rows, rows, rows % 2, said, ("a", "b"), probabilities=np.eye(2)[said])
    assert estimates(held)["brier"].high == pytest.approx(0.105, abs=0.001)


def test_intervals_follow_the_targets_units():
    (held,) = learners(Design("rmse", 40), (1.0,), 0)
    tiny = replace(held, actual=held.actual * 1e-9, predicted=held.predicted * 1e-9)
    assert estimates(tiny)["rmse"].high * 1e9 == pytest.approx(estimates(held)["rmse"].high)


@pytest.mark.parametrize("error", [0, 1])
def test_an_error_that_never_varies_has_a_finite_interval(error):
    rows = np.arange(12)
    found = estimates(HeldOut(0 * rows, rows, 1.0 * rows, 1.0 * rows + error))
    assert found["mae"].high == pytest.approx(error, abs=1e-3)
