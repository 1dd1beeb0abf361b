import numpy as np
import pytest

from minerisk.inference.functions import softmax
from minerisk.recipes.calibration import calibrate


def test_overconfident_and_biased_scores_become_the_true_probabilities():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 3)) * 0.7
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    scores = 2 * logits + [0.8, 0, 0]
    assert np.abs(softmax(scores) - softmax(logits)).mean() > 0.1
    assert np.abs(calibrate(scores, y)(scores) - softmax(logits)).mean() < 0.02


def test_a_few_separable_rows_do_not_give_certainty():
    y = np.repeat([0, 1], 8)
    scores = 50 * np.eye(2)[y]
    assert calibrate(scores, y)(scores).max() == pytest.approx(0.9, abs=0.01)


def test_scores_worse_than_chance_give_the_class_shares_and_are_not_reversed():
    y = np.repeat([0, 1], [300, 100])
    scores = np.eye(2)[1 - y]
    assert calibrate(scores, y)(scores)[:, 1] == pytest.approx(0.25, abs=0.01)
