import sys

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from minerisk.trees import Trees

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(90, 3)).round(1), RNG.normal(size=(90, 2))
ALL = {"rows_per_tree": 90, "n_candidates": 3}


def test_a_tree_is_scikit_learns_on_the_same_bootstrap():
    ours = Trees.grow(X, Y, 1, np.random.default_rng(1), leaf_rows=6, **ALL)
    weights = np.bincount(np.random.default_rng(1).integers(90, size=90), minlength=90)
    theirs = DecisionTreeRegressor(min_samples_leaf=6).fit(X, Y, weights)
    new = RNG.normal(size=(300, 3))
    np.testing.assert_allclose(ours.predict(new), theirs.predict(new))


@pytest.mark.parametrize("extra", [False, True])
def test_numpy_and_the_compiled_walk_agree_to_the_last_bit(extra, monkeypatch):
    trees = Trees.grow(X, Y, 7, RNG, leaf_rows=1, extra=extra, **ALL)
    new = np.vstack([X, X + 0.05, 1e300 * X])
    compiled = trees.predict(new)
    monkeypatch.delitem(sys.modules, "minerisk.tree_steps")
    np.testing.assert_array_equal(trees.predict(new), compiled)
    assert "minerisk.tree_steps" not in sys.modules


@pytest.mark.parametrize("extra", [False, True])
def test_neighbouring_floats_are_told_apart_and_a_long_table_is_sampled(extra):
    x = np.where(np.arange(2000) % 2, np.nextafter(np.float32(1), np.float32(2)), 1.0)[:, None]
    y = np.arange(2000) % 2.0
    trees = Trees.grow(x, y, 3, RNG, rows_per_tree=50, n_candidates=1, leaf_rows=1, extra=extra)
    np.testing.assert_array_equal(trees.predict(x)[:, 0], y)
