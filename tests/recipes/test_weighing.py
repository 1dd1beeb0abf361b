import numpy as np
import pytest
from scipy.stats import ttest_rel

from minerisk.recipes.weighing import blend_weights


def weights_for(n_rows, noises):
    errors = np.random.default_rng(0).normal(size=(len(noises), n_rows, 1))
    return blend_weights(errors * np.array(noises)[:, None, None], np.zeros((n_rows, 1)))


def test_a_weight_falls_with_the_paired_t_statistic_and_a_poor_member_is_dropped():
    errors = np.random.default_rng(1).normal(size=(3, 30)) * [[1.0], [1.2], [5.0]]
    weights = blend_weights(errors[..., None], np.zeros((30, 1)))
    t = ttest_rel(errors[0] ** 2, errors[1] ** 2).statistic * np.sqrt(30 / 29)
    assert weights[:2].min() / weights[:2].max() == pytest.approx(np.exp(-(t**2)))
    assert weights[2] == 0
    assert weights.sum() == pytest.approx(1)


def test_many_rows_give_the_best_member_all_of_it():
    assert weights_for(20_000, [1.1, 1.0]).tolist() == [0, 1]


def test_equal_members_get_equal_weights():
    assert blend_weights(np.ones((2, 5, 1)), np.ones((5, 1))).tolist() == [0.5, 0.5]
