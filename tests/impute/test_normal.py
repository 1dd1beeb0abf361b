import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minerisk.inference import normal
from minerisk.inference.normal import Normal
from minerisk.tables.flags import row_patterns


def random_case(seed, width):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(width + 3, width)) * 10.0 ** rng.integers(-2, 3, width)
    table = np.where(rng.random((12, width)) < 0.4, np.nan, rng.normal(size=(12, width)))
    return Normal(rng.normal(size=width), root.T @ root), table


@given(st.integers(0, 10_000), st.integers(1, 20))
def test_fill_and_scatter_follow_the_textbook_formulas(seed, width):
    model, table = random_case(seed, width)
    filled = model.fill(table)
    # With the unit vectors as noise, the departures are a root of the conditional covariance.
    roots = model.scatter(np.isnan(table), np.eye(width)[:, None])
    scale = np.sqrt(np.diag(model.covariance))
    for i, row in enumerate(table):
        m, o, S = np.isnan(row), ~np.isnan(row), model.covariance
        slopes = np.linalg.solve(S[o][:, o], S[o][:, m]).T
        mean = model.mean[m] + slopes @ (row - model.mean)[o]
        np.testing.assert_allclose(filled[i, m], mean, rtol=1e-6, atol=1e-8)
        miss = roots[:, i, m].T @ roots[:, i, m] - (S[m][:, m] - slopes @ S[o][:, m])
        np.testing.assert_allclose(miss / np.outer(scale[m], scale[m]), 0, atol=1e-9)
        assert not roots[:, i, o].any()


def test_the_block_size_does_not_change_the_result(monkeypatch):
    model, table = random_case(0, 4)
    whole = model.fill(table)
    monkeypatch.setattr(normal, "_BLOCK_CELLS", 8)
    np.testing.assert_array_equal(model.fill(table), whole)


@pytest.mark.parametrize("width", [1, 8, 9, 20, 32, 64, 70])
def test_patterns_are_distinct_and_rebuild_the_mask(width):
    gaps = np.random.default_rng(width).random((60, width)) < 0.05
    patterns, which = row_patterns(gaps)
    assert len(patterns) == len(np.unique(gaps, axis=0))
    np.testing.assert_array_equal(patterns[which], gaps)
