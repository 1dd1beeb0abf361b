"""Ordinary ways of not knowing a value, none of which may clear a hazardous row."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from minerisk import HazardClassifier, HazardRegressor
from minerisk.errors import InputError

QUICK = {"model": "linear", "optimizer": "none"}


def faces(seed=0, n=150):
    """Synthetic: only `gas`, from 2 to 20, matters."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(10, 2, (n, 3)).round(2)).add_prefix("x")
    return frame.assign(gas=rng.uniform(2, 20, n).round(2))


def limit(name, **sides):
    return pd.DataFrame([{"indicator": name, **sides}])


@pytest.mark.parametrize("name", ["linear", "forest"])
@pytest.mark.parametrize("threshold", [14, 18])
@pytest.mark.parametrize("seed", range(3))
def test_a_missing_key_indicator_clears_nothing(name, threshold, seed):
    X = faces(seed)
    y = X["gas"] > threshold
    model = HazardClassifier(name, optimizer="none", seed=seed).fit(X, y)
    blank = model.predict_table(X.assign(gas=np.nan))
    assert "clear" not in set(blank["verdict"])
    assert blank["prediction_set"].str.endswith("True").all()


@pytest.mark.parametrize("name", ["linear", "forest"])
def test_a_missing_minor_indicator_leaves_a_plainly_safe_row_clear(name):
    X = faces()
    model = HazardClassifier(name, optimizer="none").fit(X, X["gas"] > 14)
    verdicts = model.predict_table(X[X["gas"] < 8].assign(x0=np.nan))["verdict"]
    assert (verdicts == "clear").mean() > 0.7


def test_the_same_for_a_number_whose_limit_is_seldom_reached():
    X = faces()
    y = X["gas"] / 2 + X["x0"] / 20
    model = HazardRegressor(**QUICK, limits=limit("y", at_or_above=10.2)).fit(X, y)
    assert set(model.predict_table(X[y >= 10.2].assign(gas=np.nan))["verdict"]) == {"check"}


def test_the_same_for_a_missing_label():
    X = faces().assign(roof=np.resize(["a", "b", "c", "d", "e", "e", "e"], 150))
    model = HazardClassifier(**QUICK, columns=["x0", "roof"]).fit(X, X["roof"] == "c")
    assert "clear" not in set(model.predict_table(X.assign(roof=None))["verdict"])


def test_a_reading_carried_forward_clears_nothing():
    X = faces().assign(time=pd.date_range("2025-01-01", periods=150, freq="h"))
    model = HazardClassifier(**QUICK).fit(X, X["gas"] > 14, time="time")
    today = X.head(2).assign(gas=[3, np.nan], x0=10, x1=10, x2=10)
    assert model.predict_table(today)["verdict"].tolist() == ["clear", "check"]


@pytest.mark.parametrize("fault", [-1, 0])
def test_a_reading_that_falls_to_zero_or_below_is_not_very_safe(fault):
    X = faces()
    model = HazardClassifier(**QUICK).fit(X, X["gas"] > 14)
    assert "clear" not in set(model.predict_table(X.assign(gas=fault))["verdict"])


@pytest.mark.parametrize(
    ("sides", "cells"), [({"at_or_above": 24}, [-1, -999]), ({"at_or_below": 0.25}, [9999, 3.4e38])]
)
def test_a_fault_code_is_not_within_a_limit(sides, cells):
    X = faces()
    model = HazardClassifier(**QUICK).fit(X, X["gas"] > 14)
    rows = pd.DataFrame({"x0": 10, "x1": 10, "x2": 10, "gas": 5, "air": [3, *cells]})
    verdicts = model.predict_table(rows, limits=limit("air", **sides))["verdict"]
    assert verdicts.tolist() == ["clear", "check", "check"]


def test_a_forest_does_not_clear_a_row_because_it_goes_flat_past_the_range():
    X = faces()
    y = X["gas"] / 2 + X["x0"] / 20
    model = HazardRegressor("forest", columns=["gas", "x0"], limits=limit("y", at_or_above=11.6))
    table = model.fit(X, y).predict_table(pd.DataFrame({"gas": [10, 23], "x0": 10}))
    assert table["verdict"].tolist() == ["clear", "check"]


def test_a_measured_target_past_its_limit_alarms():
    X = faces()
    model = HazardRegressor(**QUICK, limits=limit("y", at_or_above=8)).fit(
        X, X["gas"] / 2 + X["x0"] / 9
    )
    table = model.predict_table(X.head(3).assign(gas=5, y=[12, 3, "未测"]))
    assert table["verdict"].tolist() == ["alarm", "clear", "clear"]
    assert table["over_limit"].tolist() == ["y", "", ""]

    for unread in "超限", "12.5(复测)", "12,5", "40m³/min":
        table = model.predict_table(X.head(3).assign(gas=5, y=[5.5, 4.5, unread]))
        assert table["verdict"].tolist() == ["clear", "clear", "check"]
        assert table["reason"][2] == "y has a limit, and its cell is neither empty nor a number"
    with pytest.raises(InputError, match=r"'y'.*row 2 says m³/s"):
        model.predict_table(X.head(2).assign(gas=5, y=[None, "0.2m³/s"]))


def test_a_lower_limit_is_not_cleared_by_a_comma_that_may_be_decimal():
    X = faces()
    model = HazardRegressor(**QUICK, limits=limit("y", at_or_below=3)).fit(
        X, X["gas"] / 2 + X["x0"] / 9
    )
    table = model.predict_table(X.head(2).assign(gas=18, y=["9", "1,250"]))
    assert table["verdict"].tolist() == ["clear", "check"]


@pytest.mark.parametrize("wrap", [lambda svc: svc, make_pipeline])
def test_an_svc_that_scores_pairs_of_classes_answers_as_the_usual_one(wrap):
    X = faces()
    y = np.digitize(X["gas"], [9, 15])
    usual, paired = (
        HazardClassifier(wrap(SVC(decision_function_shape=shape)), levels=[0, 1, 2])
        .fit(X, y)
        .predict_table(X)
        for shape in ("ovr", "ovo")
    )
    pd.testing.assert_frame_equal(paired, usual)
    assert set(paired["verdict"][y == 2]) == {"alarm"}


def test_single_precision_at_the_limit_alarms():
    X = faces()
    model = HazardClassifier(**QUICK, limits=limit("x0", at_or_above=10.7)).fit(X, X["gas"] > 14)
    assert model.predict_table(np.float32([[10.7, 10, 10, 5]]))["over_limit"].tolist() == ["x0"]


def test_a_bare_ordered_categorical_keeps_its_order():
    X = faces()
    y = pd.Categorical(np.where(X["gas"] > 14, 1, 2), [2, 1], ordered=True)
    assert HazardClassifier(**QUICK).fit(X, y).model_.schema.levels == ("2", "1")


def test_a_notebook_may_have_asked_scikit_learn_for_dataframes():
    X = faces().mask(np.eye(150, 4, dtype=bool))
    with config_context(transform_output="pandas"):
        asked = HazardClassifier(**QUICK).fit(X, X["gas"] > 14).predict_proba(X)
    assert (asked == HazardClassifier(**QUICK).fit(X, X["gas"] > 14).predict_proba(X)).all()
