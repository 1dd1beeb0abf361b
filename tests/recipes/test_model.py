import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from minerisk.evaluation.one_split import fit_rows
from tests import synthetic


@pytest.fixture
def model_for(job_for):
    def fit(*overrides, frame=None):
        job = job_for("model=linear", "optimizer=none", *overrides, frame=frame)
        fitted = fit_rows(job.recipe, job.splitter, np.arange(len(job.data.y)), 0)
        return fitted.model

    return fit


def test_a_gap_in_the_deciding_indicator_lowers_confidence_and_widens_the_set(model_for):
    frame = synthetic.classes(200, noise=0.1)
    # An echo of x0 gives the imputer a confident-looking fill that is often wrong.
    frame["x1"] = (frame["x0"] + 2 * frame["x1"]).round(4)
    model = model_for(frame=frame)
    whole, blanked = (model.predict_table(rows) for rows in (frame, frame.assign(x0=np.nan)))
    assert whole[["p_0", "p_1"]].max(axis=1).median() > 0.95
    assert blanked[["p_0", "p_1"]].max(axis=1).median() < 0.75
    assert set(blanked["imputed"]) == {"x0"}
    covered = [str(y) in own for y, own in zip(frame["y"], blanked["prediction_set"], strict=True)]
    assert np.mean(covered) >= 0.9


def test_a_gap_widens_an_interval(model_for):
    frame = synthetic.values(100)
    table = model_for(frame=frame).predict_table(frame.head(2).assign(x0=[0.5, np.nan]))
    whole, gappy = table["upper"] - table["lower"]
    assert gappy > 2 * whole


def test_threads_give_a_long_table_the_same_answers_in_the_same_order(model_for):
    model, random = model_for(), np.random.default_rng(0)
    X = random.uniform(model.seen.low, model.seen.high, (9000, len(model.seen.low)))
    X[random.random(X.shape) < 0.05] = np.nan
    threaded, plain = model.judge(X, threads=3), model.judge(X)
    np.testing.assert_equal(vars(threaded.forecast), vars(plain.forecast))
    last = model.judge(X[-50:])
    np.testing.assert_allclose(threaded.forecast.probabilities[-50:], last.forecast.probabilities)
    np.testing.assert_array_equal(threaded.verdicts[-50:], last.verdicts)


def test_a_row_gets_the_same_answer_alone_and_in_a_batch(model_for):
    model = model_for()
    rows = model.example()
    alone = pd.concat([model.predict_table(rows.iloc[[i]]) for i in range(len(rows))])
    assert_frame_equal(alone, model.predict_table(rows))


@pytest.mark.parametrize(("cost", "odds"), [(20, 20), ("null", 0.9 / 0.1)])
def test_the_label_follows_from_the_reported_probabilities(model_for, cost, odds):
    frame = synthetic.classes(200, shares=(0.9, 0.1), noise=1)
    table = model_for(f"miss_cost={cost}", frame=frame).predict_table(frame)
    alarm = odds * table["p_1"] > table["p_0"]
    assert table["prediction"].tolist() == alarm.map({True: "1", False: "0"}).tolist()
    assert 0.2 < alarm.mean() < 0.8


def test_rows_are_flagged_for_range_unseen_labels_and_emptiness(model_for):
    frame = synthetic.classes(60, columns=1).assign(roof=["shale", "sand"] * 30)
    rows = pd.DataFrame({"x0": [99, 0, None], "roof": ["sand", "clay", None]})
    table = model_for(frame=frame).predict_table(rows)
    assert table["out_of_range"].tolist() == ["x0", "", ""]
    assert "roof has a category not seen" in table["note"][1]
    assert table["prediction"].isna().tolist() == [False, False, True]
    assert table["note"][2].startswith("no prediction")


def test_a_row_measured_only_in_dropped_columns_gets_no_prediction(model_for):
    model = model_for("features=grey", "features.k=1", frame=synthetic.classes(60, noise=0))
    table = model.predict_table(pd.DataFrame({"x0": [None], "x1": [1], "x2": [1]}))
    assert table["prediction"].isna().all()
    # The gate asks for an answer to the example that has a gap.
    assert model.predict_table(model.example())["prediction"].notna().all()


def test_a_rare_hazard_stays_in_every_set_and_the_note_says_why(model_for):
    model = model_for(frame=synthetic.classes(50, shares=(0.9, 0.1)))
    table = model.predict_table(model.example())
    assert table["prediction_set"].str.endswith("1").all()
    assert set(table["note"]) == {"class 1 is too rare to rule out"}
    assert "clear" not in set(table["verdict"])


def test_drivers_name_the_indicator_that_matters_with_its_direction(model_for):
    rows = pd.DataFrame({"x0": [2, -2], "x1": 1, "x2": 1})
    high, low = model_for(frame=synthetic.values(80)).predict_table(rows, explain=True)["drivers"]
    assert high.startswith("x0 +")
    assert low.startswith("x0 -")
