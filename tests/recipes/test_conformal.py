import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minerisk.recipes.conformal import class_sets, intervals, rows_needed


def probabilities_for(y, rng):
    danger = 1 / (1 + np.exp(3 - y - rng.normal(size=len(y))))
    return np.column_stack([1 - danger, danger])


def graded(y, rng, n_classes=3):
    """Honest probabilities from a noisy reading of the class."""
    odds = np.exp(-2 * np.square(y[:, None] + rng.normal(0, 0.5, (len(y), 1)) - range(n_classes)))
    return odds / odds.sum(axis=1, keepdims=True)


def fitted(errors, level=0.9, periods=0):
    return intervals(np.zeros(len(errors)), errors, level, np.zeros(len(errors)) + periods)


def test_a_rare_class_is_covered_as_often_as_asked():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [280, 19])
    covered = []
    for _ in range(400):
        sets = class_sets(probabilities_for(y, rng), y, 0.9, 0 * y)
        covered.append(sets(probabilities_for(y, rng))[y == 1, 1].mean())
    assert np.mean(covered) == pytest.approx(0.9, abs=0.015)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(("rows", "always_in"), [(0, True), (8, True), (9, False)])
def test_a_lone_hazard_too_rare_to_calibrate_is_never_ruled_out(rows, always_in, ordered):
    y = np.repeat([0, 1], [30, rows])
    sets = class_sets(np.eye(2)[y], y, 0.9, 0 * y, ordered=ordered)
    assert sets(np.array([[1.0, 0.0]]))[0, 1] == always_in
    assert (1 in sets.too_rare) == always_in == (rows < rows_needed(0.9))


@pytest.mark.parametrize("sizes", [(30, 20, 3), (30, 6, 5)])
def test_a_rare_worst_class_is_ruled_out_with_the_one_below_and_both_stay_covered(sizes):
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], sizes)
    sets = np.concatenate(
        [
            class_sets(graded(y, rng), y, 0.9, 0 * y, ordered=True)(graded(y, rng))
            for _ in range(300)
        ]
    )
    y = np.tile(y, 300)
    assert (sets[:, 2] == sets[:, 1]).all()
    assert sets[y > 0, 1].mean() >= 0.89
    assert sets[y == 2, 2].mean() >= 0.9
    assert (~sets[y == 0, 1]).mean() > 0.5


def test_a_rare_class_without_an_order_is_never_ruled_out():
    y = np.repeat([0, 1, 2], [30, 20, 3])
    assert class_sets(np.eye(3)[y], y, 0.9, 0 * y).too_rare.tolist() == [2]


@given(st.lists(st.integers(1, 25), min_size=3, max_size=6), st.integers(0, 99))
def test_an_ordered_set_holds_its_label_and_has_no_holes(sizes, seed):
    rng, y = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    rule = class_sets(graded(y, rng, len(sizes)), y, 0.9, 0 * y, ordered=True)
    labels = rng.integers(len(sizes), size=50)
    sets = rule.around(rule(rng.dirichlet(np.full(len(sizes), 0.3), 50)), labels)
    assert sets[np.arange(50), labels].all()
    assert (np.abs(np.diff(sets.astype(int), prepend=0, append=0)).sum(axis=1) == 2).all()


def test_each_tail_has_its_own_finite_sample_quantile_and_a_gap_widens_both():
    whole, gappy = fitted(np.arange(-4.0, 35))(np.zeros(2), np.array([0.0, 5.0]))
    assert whole.tolist() == [-3, 33]
    assert gappy[0] < -3 and gappy[1] > 33


def test_few_rows_give_both_tails_one_margin_and_fewer_give_none():
    errors = np.array([-1.0, *range(2, 10)])
    assert fitted(errors)(np.zeros(1), np.zeros(1)).tolist() == [[-9, 9]]
    assert fitted(errors[:8]).above == np.inf


def test_intervals_widen_with_the_level_and_stop_at_zero():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(0.1, 10, 4000)
    y = predicted * rng.lognormal(0, 0.4, 4000)
    rule = intervals(predicted[:2000], y[:2000], 0.9, np.zeros(2000))
    lower, upper = rule(predicted, np.zeros(4000)).T
    covered = (lower <= y) & (y <= upper)
    assert lower.min() >= 0
    for part in (predicted < 3, predicted > 9):
        assert covered[2000:][part[2000:]].mean() == pytest.approx(0.9, abs=0.05)


def test_the_chance_of_reaching_a_limit_is_borne_out_and_never_zero():
    rng = np.random.default_rng(0)
    rule = fitted(rng.normal(size=1500))
    chance = rule.chance_outside(np.array([2.0, 1.0, -50.0]), np.zeros(3), -np.inf, 2.0)
    assert chance[:2] == pytest.approx([0.5, 0.159], abs=0.03)
    assert chance[2] == 1 / 1501


def test_in_time_order_the_worst_past_period_sets_the_margin():
    errors, periods = np.repeat([1.0, 5.0], [580, 20]), np.repeat([0, 1], [580, 20])
    assert fitted(errors).above == 1
    assert fitted(errors, periods=periods).above == 5
