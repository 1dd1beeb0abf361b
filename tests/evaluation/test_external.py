import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from minerisk.errors import InputError
from tests import synthetic

SETTINGS = ("model=forest", "eval.repeats=1", "eval.test_path=later.csv")


def test_the_final_model_is_scored_on_the_file_in_any_column_order(job_for):
    later = synthetic.classes(50, seed=1, noise=1)
    later.iloc[:, ::-1].to_csv("later.csv", index=False)
    found = job_for(*SETTINGS, frame=synthetic.classes(60)).evaluate()
    predicted = found.final.model.predict_table(later)["prediction"].astype(int)
    score = found.external.estimates["balanced_accuracy"]
    assert score.mean == pytest.approx(balanced_accuracy_score(later["y"], predicted))
    assert score.low < score.mean < score.high
    assert "On the 50 rows of later.csv" in found.notices[0]


def test_rows_that_were_learned_from_do_not_count_even_if_rounded(job_for):
    frame = synthetic.classes(60, columns=6, noise=1e3)
    fresh = synthetic.classes(30, columns=6, noise=1e3, seed=1)
    pd.concat([frame[:10], frame[10:30].round(2), fresh]).to_csv("later.csv", index=False)
    rows = job_for(*SETTINGS, frame=frame).test_rows
    assert rows.rows.tolist() == list(range(30, 60))
    assert "Left out 30 rows" in rows.notices[0]


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (synthetic.classes(60), "not in the training table"),
        (synthetic.classes(9, seed=1).drop(columns="x1"), "'x1'"),
        (synthetic.classes(9, seed=1).assign(y=7), "'7'"),
    ],
)
def test_a_file_that_cannot_test_the_model_is_refused_before_training(job_for, later, message):
    later.to_csv("later.csv", index=False)
    with pytest.raises(InputError, match=message):
        job_for(*SETTINGS, frame=synthetic.classes(60))


def test_a_file_that_belies_the_held_out_score_is_named_with_the_column_that_moved(job_for):
    later = synthetic.values(50, seed=1)
    later.assign(x0=later["x0"] + 20, y=[-9999, *later["y"][1:]]).to_csv("later.csv", index=False)
    found = job_for(*SETTINGS, frame=synthetic.values(60)).evaluate()
    facts = {notice.kind: notice.facts for notice in found.notices}
    assert 1 < facts["external.worse"]["found"] < 5
    assert facts["external.far"]["columns"] == ("x0",)
    assert facts["external.no_data"]["rows"] == 1
