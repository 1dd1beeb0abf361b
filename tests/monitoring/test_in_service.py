import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import ndtr

from minerisk.evaluation.in_service import assess
from minerisk.evaluation.sequential import _log_gains, watch
from tests.monitoring.simulation import COLUMNS, rows, year


def test_an_unchanged_mine_seldom_raises_an_alert_in_a_year():
    assert sum(year("none", 300, seed) for seed in range(60)) <= 3


@pytest.mark.parametrize("change", ["unit", "shift", "false alarms"])
def test_a_change_is_caught_in_time(change):
    assert sum(year(change, 300, seed) for seed in range(20)) >= 18


@pytest.mark.parametrize("rise_only", [False, True])
def test_every_bet_is_fair_while_nothing_changes(rise_only):
    z, step = np.linspace(-8, 8, 160_001, retstep=True)
    chances = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) * step
    assert np.exp(_log_gains(ndtr(z), rise_only)) @ chances == pytest.approx(1, abs=0.01)


def test_looking_again_never_changes_the_earlier_evidence():
    old, new = np.random.default_rng(0).integers(3, size=(2, 100)).astype(float)
    assert watch(old, new, 0.05).evidence[:40] == pytest.approx(watch(old, new[:40], 0.05).evidence)


@pytest.mark.parametrize("fault", [np.nan, 5.0])
def test_a_dead_or_stuck_instrument_is_named(fault):
    rng = np.random.default_rng(0)
    trained, new = rows(200, rng)[0], rows(80, rng)[0]
    new[40:, 3] = fault
    found = assess(COLUMNS, trained, new)
    assert (found.drifted, found.advice) == (["d"], "check_instrument")


def test_many_readings_that_move_together_call_for_a_retrain_unless_a_unit_has_changed():
    rng = np.random.default_rng(0)
    trained, new = rows(200, rng)[0], rows(80, rng)[0]
    moved = new + np.array([2, 0, 2, 2, 2, 2, 0])
    assert assess(COLUMNS, trained, moved).advice == "retrain"
    found = assess(COLUMNS, trained, moved * [1, 1, 1, 1, 1, 1000, -1])
    assert (found.advice, found.faulty) == ("check_instrument", ["f", "g"])


def test_a_sensors_slow_wandering_is_no_drift_but_another_unit_is():
    alerts = 0
    for seed in range(20):
        noise = np.random.default_rng(seed).normal(size=(4000, 1))
        trained, new = np.split(20 + lfilter([1], [1, -0.9], noise, axis=0), 2)
        alerts += assess(("co",), trained, new, series=True).status != "ok"
    assert alerts <= 1
    assert assess(("co",), trained, 10 * new, series=True).status == "drift"
