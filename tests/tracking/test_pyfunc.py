"""A model that MLflow calls answers as it does when it is called directly."""

import json

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

from minerisk import HazardRegressor
from minerisk.errors import InputError
from minerisk.tracking.pyfunc import save_pyfunc


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    X = pd.DataFrame(np.random.default_rng(0).uniform(4, 12, (40, 2)), columns=["gas", "depth"])
    limits = pd.DataFrame({"indicator": ["y"], "at_or_above": [8]})
    fitted = HazardRegressor("linear", imputer="mean", optimizer="none", limits=limits)
    fitted.fit(X, (X["gas"] / 2 + X["depth"] / 9).rename("y"))
    save_pyfunc(fitted.model_, folder := tmp_path_factory.mktemp("model"))
    return fitted, mlflow.pyfunc.load_model(str(folder))


def test_a_measured_target_past_its_limit_alarms_through_mlflow_too(pair):
    rows = pd.DataFrame({"gas": 5, "depth": 5, "y": [12, 3]})
    for name in "y", " Y ", "y (m³/min)":
        renamed = rows.rename(columns={"y": name})
        assert pair[1].predict(renamed)["verdict"].tolist() == ["alarm", "clear"]
    assert pair[1].predict(rows.drop(columns="y"))["verdict"].tolist() == ["clear", "clear"]


def test_gaps_are_none_and_the_rest_is_the_direct_answer(pair):
    direct, wrapped = pair
    rows = pd.DataFrame({"gas": [5, ">10", None, None], "depth": [5, 6, 7, None]}, [9, 9, 2, 0])
    answers, expected = wrapped.predict(rows), direct.predict_table(rows)
    assert expected["prediction"].isna().tolist() == [False, False, False, True]
    pd.testing.assert_frame_equal(answers.astype(expected.dtypes), expected)
    records = json.loads(json.dumps(answers.to_dict("records"), allow_nan=False))
    assert records[3]["prediction"] is records[3]["imputed"] is None


def test_the_answers_can_be_edited_without_touching_the_rows(pair):
    rows = pd.DataFrame({"gas": [5.0, 6.0], "depth": [5.0, 6.0]}, pd.Index(["a", "b"], name="face"))
    before = rows.copy(deep=True)
    for answers in pair[0].predict_table(rows), pair[1].predict(rows):
        upper = answers["upper"].tolist()
        answers.loc["a", ["lower", "verdict"]] = [0.0, "seen"]
        answers.index.name = "place"
        assert answers.loc["a", "verdict"] == "seen" and answers["upper"].tolist() == upper
    pd.testing.assert_frame_equal(rows, before)


def test_dates_as_text_show_that_a_log_in_row_order_is_newest_first(tmp_path):
    gas = 8 + np.sin(np.arange(80) / 3)
    log = pd.DataFrame({"gas": gas, "y": 2 * gas + np.random.default_rng(0).normal(0, 0.1, 80)})
    fitted = HazardRegressor("linear", imputer="mean", optimizer="none", window=2)
    fitted.fit(log, "y", time="row")
    save_pyfunc(fitted.model_, tmp_path)
    log["记录时间"] = pd.date_range("2026-01-01", periods=80).strftime("%Y/%m/%d")
    for predict in fitted.predict_table, mlflow.pyfunc.load_model(str(tmp_path)).predict:
        assert len(predict(log)) == 80
        with pytest.raises((InputError, MlflowException), match="newest rows come first"):
            predict(log[::-1])
