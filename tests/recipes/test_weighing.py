import numpy as np
import pytest

from minerisk.recipes.weighing import blend_weights


def weights_for(n_rows, noises):
    errors = np.random.default_rng(0).normal(size=(len(noises), n_rows, 1))
    return blend_weights(errors * np.array(noises)[:, None, None], np.zeros((n_rows, 1)))


def test_few_rows_share_the_weight_among_close_members_and_drop_a_poor_one():
    first, second, poor = weights_for(30, [1.0, 1.1, 5.0])
    assert min(first, second) > 0.05
    assert poor == 0
    assert first + second == pytest.approx(1)


def test_many_rows_give_the_best_member_all_of_it():
    assert weights_for(20_000, [1.1, 1.0]).tolist() == [0, 1]


def test_equal_members_get_equal_weights():
    assert blend_weights(np.ones((2, 5, 1)), np.ones((5, 1))).tolist() == [0.5, 0.5]


def test_a_spotless_record_on_few_rows_does_not_take_all_the_weight():
    truth = np.eye(2)[np.arange(30) % 2]
    sure, less_sure = blend_weights(np.stack([0.9 * truth + 0.05, 0.7 * truth + 0.15]), truth)
    assert sure > less_sure > 0.3
