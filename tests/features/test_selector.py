from importlib.resources import files
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hydra.utils import instantiate
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf
from scipy.stats import spearmanr
from sklearn.utils.estimator_checks import check_estimator

from minerisk.errors import InputError
from minerisk.features import GreyRelationalSelector, grey

PAPER_ORDER = [4, 2, 5, 6, 9, 7, 8, 1, 3]


@pytest.fixture
def outburst():
    table = pd.read_csv(files("minerisk") / "samples" / "outburst_filled.csv")
    return table.drop(columns="hazard"), table["hazard"]


def grades(X, y, **options):
    return GreyRelationalSelector(**options).fit(X, y).grades_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_default_selector_passes_scikit_learn_checks():
    check_estimator(GreyRelationalSelector())


def test_the_published_form_gives_the_papers_order(outburst):
    selector = GreyRelationalSelector(orient=False).fit(*outburst)
    assert list(np.argsort(selector.ranking_) + 1) == PAPER_ORDER
    expected = [0.0103, 0.0148, 0.0082, 0.0166, 0.0139, 0.0132, 0.0108, 0.0105, 0.0122]
    np.testing.assert_allclose(selector.grades_ / 50, expected, atol=5e-5)


def test_an_indicator_that_parts_many_unordered_classes_ranks_first():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 50))
    y = rng.permutation(10)[pd.qcut(X[:, 7], 10, labels=False)]
    assert grades(X, y, ordered=False).argmax() == 7


@pytest.mark.parametrize(
    ("option", "kept"),
    [
        ("all", range(1, 10)),
        # The five with the largest rank correlations with the hazard.
        ("grey", [2, 3, 4, 5, 8]),
        *((f"group{i}", PAPER_ORDER[:k]) for i, k in enumerate([9, 7, 5, 4], 1)),
    ],
)
def test_each_option_keeps_its_columns(option, kept, outburst, pytestconfig):
    selector = instantiate(OmegaConf.load(pytestconfig.rootpath / f"conf/features/{option}.yaml"))
    assert list(selector.fit(*outburst).get_support(indices=True) + 1) == sorted(kept)


def test_orienting_lifts_an_indicator_that_falls_with_hazard(outburst):
    selector = GreyRelationalSelector(k=2).fit(*outburst)
    assert list(selector.get_feature_names_out()) == ["coal_firmness", "gas_content"]


@given(st.integers(0, 10_000))
def test_orienting_follows_the_sign_of_the_rank_correlation(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.exponential(size=(20, 4)).round(1), np.arange(20) % 3
    signs = [-1 if spearmanr(column, y).statistic < -1e-9 else 1 for column in X.T]
    np.testing.assert_allclose(grades(X, y), grades(X * signs, y, orient=False))


@given(st.integers(0, 10_000), st.booleans())
def test_grades_ignore_units_and_the_order_of_rows_and_columns(seed, orient):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(15, 5)), rng.normal(size=15)
    rows, columns = rng.permutation(15), rng.permutation(5)
    moved = (X * 10.0 ** rng.integers(-3, 4, 5) + 7)[rows][:, columns]
    plain = grades(X, y, orient=orient)
    np.testing.assert_allclose(grades(moved, 3 * y[rows] - 1, orient=orient), plain[columns])
    assert ((plain > 0) & (plain <= 1)).all()


def test_a_constant_column_ranks_last_and_changes_no_other_grade(outburst):
    X, y = outburst
    selector = GreyRelationalSelector().fit(X.assign(seam=0.0), y == 3)
    assert selector.ranking_[-1] == 10
    np.testing.assert_allclose(selector.grades_, [*grades(X, y == 3), 0])


def test_unordered_classes_rank_the_same_under_any_coding():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 3
    X = rng.normal(size=(60, 5))
    X[:, 3] += 8 * (y == 1)
    plain = grades(X, y, ordered=False)
    assert plain.argmax() == 3
    np.testing.assert_array_equal(grades(X, np.array([2, 0, 1])[y], ordered=False), plain)
    np.testing.assert_array_equal(grades(X, pd.Series(np.array(["无", "小", "大"])[y])), plain)


@pytest.mark.parametrize(
    ("X", "y"),
    [([[0], [1]], [0, 1]), ([[0, 0], [1, 2]], [0, 1]), ([[0, 1], [1, 0]], [1, 1]), ([[1, 2]], [0])],
    ids=["one column", "all equal to the target", "constant target", "one row"],
)
def test_degenerate_tables_get_finite_grades_and_a_large_k_keeps_all(X, y):
    selector = GreyRelationalSelector(k=99).fit(X, y)
    assert np.isfinite(selector.grades_).all()
    np.testing.assert_array_equal(selector.transform(X), X)


@pytest.mark.parametrize(("key", "value"), [("k", 0), ("k", 2.5), ("rho", 0), ("orient", "no")])
def test_a_bad_setting_is_named(key, value, outburst):
    with pytest.raises(InputError, match=f"^{key} must be"):
        grades(*outburst, **{key: value})


def test_against_chance_rare_random_flags_lose_to_real_indicators():
    rng = np.random.default_rng(0)
    real = rng.normal(size=(2000, 3))
    y = (real.sum(axis=1) + 2 * rng.normal(size=2000) > 4).astype(int)
    X = np.hstack([np.ones((2000, 1)), rng.random((2000, 4)) < 0.005, real])
    assert GreyRelationalSelector(3).fit(X, y).get_support()[1:5].any()
    for ordered in (True, False):
        selector = GreyRelationalSelector(3, ordered=ordered, against_chance=True).fit(X, y)
        assert selector.get_support()[5:].all()
        assert selector.ranking_[0] == 8


def test_the_z_score_is_that_over_every_shuffle_of_the_target():
    X, y = np.random.default_rng(1).normal(size=(6, 3)), np.array([0.0, 0, 1, 1, 1, 3])
    closeness, weights, reference = grey._grade_parts(X, y, np.ones(3, bool), 0.5, False)
    by_chance = np.array([weights @ closeness(value) for value in reference])
    excess = [
        weights @ (closeness(reference[[*order]]) - by_chance[[*order]])
        for order in permutations(range(6))
    ]
    expected = (excess[0] - np.mean(excess, axis=0)) / np.std(excess, axis=0)
    assert grey.grey_z_scores(X, y) == pytest.approx(expected)
