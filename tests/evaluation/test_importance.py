from types import SimpleNamespace

import numpy as np
import pytest

from minerisk.evaluation.importance import permutation_importance


@pytest.mark.parametrize("width", [20, 500])
def test_the_columns_that_matter_are_found_with_few_shuffles(width):
    X, copies = np.random.default_rng(0).normal(size=(60, width)), []

    def blend(rows):
        copies.append(len(rows) / 60)
        return 3 * rows[:, 13] + rows[:, -2], None

    model = SimpleNamespace(blend=blend, rule=None, schema=SimpleNamespace(window=1))
    rises = permutation_importance(model, X, 3 * X[:, 13] + X[:, -2], seed=0)
    assert np.flatnonzero(rises).tolist() == [13, width - 2]
    assert rises[[13, -2]] == pytest.approx([3 * 2**0.5, 2**0.5], rel=0.3)
    assert sum(copies) < 85
