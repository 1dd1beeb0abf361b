import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from minerisk.features import GreyRelationalSelector
from minerisk.impute import MCMCImputer
from minerisk.recipes.preparation import OneHot
from minerisk.recipes.preparing import informative_gaps, prepare


def test_a_gap_or_an_unseen_category_is_left_for_the_imputer():
    encoder = OneHot.of(np.array([[5.0, 0], [6, 1], [7, 3]]), coded=(1,))
    encoded = encoder(np.array([[8.0, 3], [9, 2], [nan, nan]]))
    assert_array_equal(encoded, [[8, 0, 0, 1], [9, nan, nan, nan], [nan] * 4])


def test_every_step_of_a_window_is_prepared_alike():
    rows = np.random.default_rng(0).normal(size=(31, 3))
    windows = np.hstack([rows[:-1], rows[1:]])
    preparation = prepare(
        windows, rows[1:, 2], MCMCImputer(random_state=0), GreyRelationalSelector(1), window=2
    )
    prepared = preparation.transform(windows)
    assert preparation.grades()[1].tolist() == [False, False, True]
    assert_allclose(prepared[1:, 0], prepared[:-1, 1])


def test_only_a_gap_in_a_kept_column_makes_a_row_uncertain():
    X = np.random.default_rng(0).normal(size=(30, 2))
    preparation = prepare(X, X[:, 0], MCMCImputer(), GreyRelationalSelector(1))
    rows = np.array([[0, nan], [nan, 0], [0, 0]])
    features, counts = preparation.complete(rows)
    assert counts.tolist() == preparation.n_completions(rows).tolist() == [1, 16, 1]
    assert_array_equal(features[[0, -1]], preparation.transform(rows)[[0, -1]])
    assert features[1:-1].std() > 0.5


def test_a_gap_that_goes_with_the_target_is_flagged_and_not_drawn():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 3)), rng.normal(size=80)
    X[y > 0.5, 0], X[::4, 1] = nan, nan
    preparation = prepare(X, y, MCMCImputer(random_state=0), GreyRelationalSelector())
    assert preparation.informative.tolist() == [0]
    row = np.array([[nan, 0, 0]])
    assert_array_equal(preparation.complete(row)[0], preparation.transform(row))
    assert preparation.transform(row)[0, -1] > 0
    as_measured, counts = preparation.complete(row, as_measured=True)
    assert counts.tolist() == [16]
    assert not as_measured[:, -1].any()


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_gaps_at_random_are_seldom_called_informative(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=100) if classes else rng.normal(size=100)
    found = informative_gaps(rng.random((100, 2000)) < 0.3, y)
    assert len(found) / 2000 == pytest.approx(0.05, abs=0.015)
