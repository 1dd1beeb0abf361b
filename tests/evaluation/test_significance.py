import json
import logging
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import false_discovery_control

from minerisk.errors import InputError
from minerisk.evaluation import diebold_mariano
from minerisk.evaluation.intervals import corrected_error
from minerisk.evaluation.significance import (
    benjamini_hochberg,
    covering_horizon,
    holm,
    student,
    wilcoxon,
)

REFERENCE = Path(__file__).parent / "reference"
DM = json.loads((REFERENCE / "dm_test.json").read_bytes())["cases"]
T = json.loads((REFERENCE / "corrected_t.json").read_bytes())


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("case", DM, ids=lambda case: case["name"])
def test_diebold_mariano_and_wilcoxon_agree_with_r(case):
    given, dm, signed = case["input"], case["dm"], case["wilcoxon"]
    e1, e2, power = given["e1"], given["e2"], given["power"]
    alternative = given["alternative"].replace(".", "-")
    found = diebold_mariano(e1, e2, given["h"], power, alternative, given["varestimator"])
    assert (found.statistic, found.p_value) == close((dm["statistic"], dm["p_value"]))
    assert (found.df, found.horizon) == (dm["df"], dm["h_used"])
    z = wilcoxon(np.abs(e1) ** power - np.abs(e2) ** power, alternative)
    assert (z.statistic, z.p_value) == close((signed["z"], signed["p_normal"]))


@pytest.mark.parametrize("case", T["corrected_t"], ids=lambda case: case["name"])
def test_corrected_t_agrees_with_baycomp(case):
    given, expected = case["input"], case["output"]
    gains = np.subtract(given["y"], given["x"])
    error = corrected_error(gains, given["test_train_ratio"])
    found = student(gains.mean(), error, len(gains) - 1)
    assert error**2 == close(expected["corrected_variance_of_mean"])
    assert (found.statistic, found.p_value) == close((expected["t"], expected["p_two_sided"]))


@pytest.mark.parametrize("count", [0, 1, 2, 64])
def test_benjamini_hochberg_agrees_with_scipy_also_on_ties(count):
    raw = np.random.default_rng(count).random(count).round(2) ** 3
    np.testing.assert_allclose(benjamini_hochberg(raw), false_discovery_control(raw))


@pytest.mark.parametrize("case", T["holm"])
def test_holm_agrees_with_r(case):
    assert holm(case["p"]) == close(case["adjusted"])


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_identical_errors_are_no_difference(alternative):
    found = diebold_mariano([1, -2, 3], [-1, 2, 3], alternative=alternative)
    assert (found.statistic, found.p_value) == (0, 1)


@given(st.integers(0, 999), st.sampled_from([1e-6, 1e-100, 1e100]))
def test_the_statistic_ignores_scale_and_changes_sign_with_the_order(seed, scale):
    e1, e2 = np.random.default_rng(seed).normal(size=(2, 20))
    found = diebold_mariano(e1, e2).statistic
    assert diebold_mariano(e2 * scale, e1 * scale).statistic == close(-found)


def test_a_negative_variance_falls_back_to_horizon_one_and_says_so(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("minerisk"), "propagate", True)
    e1, e2 = 1 + np.array([1.1, -0.9] * 3), np.ones(6)
    assert diebold_mariano(e1, e2, horizon=2, power=1) == diebold_mariano(e1, e2, power=1)
    assert "negative" in caplog.text


def test_a_constant_difference_counts_only_as_its_signs():
    assert diebold_mariano([2, 2], [1, 1]).p_value == 0.5
    assert diebold_mariano([2] * 11, [1] * 11).p_value == 2**-10
    assert diebold_mariano([2] * 11, [1] * 11, alternative="less").p_value == 1


def test_the_horizon_grows_with_autocorrelation_and_with_the_lead():
    noise = np.random.default_rng(0).normal(size=2000)
    assert covering_horizon(noise, 1) == 59
    assert covering_horizon(noise, 100) == 300
    assert covering_horizon(lfilter([1], [1, -0.95], noise), 1) > 300
    assert covering_horizon(noise[:10], 100) == 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"e2": [1, 2]}, "shapes"),
        ({"e2": [1, np.nan, 2]}, "finite"),
        ({"horizon": 3}, "less than the number of rows, 3"),
        ({"horizon": 1.5}, "whole number"),
        ({"power": 0}, "above 0"),
        ({"alternative": "two.sided"}, "two-sided, less, greater"),
        ({"variance": "hac"}, "acf, bartlett"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        diebold_mariano(**{"e1": [1, 2, 3], "e2": [3, 1, 1]} | arguments)
