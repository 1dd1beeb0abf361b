import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import minerisk
from minerisk import HazardClassifier, HazardRegressor
from minerisk.cli.main import main
from minerisk.config.locations import SAMPLES
from minerisk.errors import InputError
from minerisk.search import PSOSampler
from tests import synthetic

QUICK = {"model": "linear", "optimizer": "none", "folds": 3}
OUTBURST = pd.read_csv(SAMPLES / "outburst.csv")


def table(n=60):
    frame = synthetic.classes(n)
    frame.loc[::9, "x1"] = np.nan
    return frame.drop(columns="y").assign(顶板=["砂岩", "泥岩", None] * (n // 3)), frame["y"]


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([HazardClassifier(**QUICK), HazardRegressor(**QUICK)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "roc_auc"])
def test_it_works_in_cross_val_score_with_gaps_text_and_levels_out_of_the_alphabet(scoring):
    X, y = table()
    model = HazardClassifier(**QUICK, levels=["low", "high"])
    scores = cross_val_score(model, X, y.map({0: "low", 1: "high"}), cv=3, scoring=scoring)
    assert scores.mean() > 0.8


@pytest.mark.parametrize("labels", [(1, 3), (1.0, 3.0), (False, True), ("1", "3"), ("无", "有")])
def test_labels_come_back_in_the_type_they_went_in(labels):
    X, codes = table()
    y = np.array(labels)[codes]
    model = HazardClassifier(**QUICK, levels=labels).fit(X, y)
    for predicted in (model.predict(X), model.predict_table(X)["prediction"].to_numpy()):
        assert {type(label) for label in predicted.tolist()} == {type(labels[0])}
        assert (predicted == y).mean() > 0.8
    assert (model.predict_table(X)["verdict"][codes == 1] == "alarm").mean() > 0.8


def test_ordered_categoricals_give_the_orders():
    grade = pd.cut(synthetic.values(80)["x0"], 3, labels=["weak", "fair", "strong"])
    y = grade.map({"weak": "safe", "fair": "safe", "strong": "hazard"}).astype(
        pd.CategoricalDtype(["safe", "hazard"], ordered=True)
    )
    X = synthetic.values(80, seed=1)[["x1"]].assign(grade=grade)
    schema = HazardClassifier(**QUICK, columns=["x1", "grade"]).fit(X, y).model_.schema
    assert (schema.levels, schema.ordered) == (("safe", "hazard"), True)
    assert schema.orders == {"grade": ("weak", "fair", "strong")}


def test_a_target_left_in_the_table_is_no_indicator_and_the_table_is_untouched():
    frame = synthetic.classes(40)
    before = frame.copy()
    for y in ("y", frame["y"]):
        assert HazardClassifier(**QUICK).fit(frame, y).model_.inputs == ("x0", "x1", "x2")
    with pytest.warns(UserWarning, match="Left out 'y'"):
        HazardClassifier(**QUICK).fit(frame, frame["y"].rename("hazard"))
    pd.testing.assert_frame_equal(frame, before)


def test_a_row_with_nothing_measured_is_never_labelled_safe():
    frame = synthetic.classes(60, shares=(0.8, 0.2))
    model = HazardClassifier(**QUICK, metric="accuracy").fit(frame, "y")
    with pytest.warns(UserWarning, match="1 row"):
        assert model.predict(np.full((1, 3), np.nan)).tolist() == [1]


@pytest.mark.parametrize(
    "sampler", [PSOSampler(population_size=3, generations=2), optuna.samplers.RandomSampler()]
)
def test_own_objects_serve_in_every_place_and_are_not_changed(sampler):
    space = {"n_neighbors": {"low": 1, "high": 7}}
    budget = {"population": 3, "generations": 2}
    own = {"classifier": KNeighborsClassifier(), "space": space, "budget": budget}
    model = HazardClassifier(
        own, imputer=KNNImputer(), features=SelectKBest(k=2), optimizer=sampler
    )
    first, second = (minerisk.evaluate(model, *table(), repeats=2, jobs=1) for _ in range(2))
    assert first.evaluation.evaluations == 2 * 6
    assert first.scores["accuracy"] > 0.7
    pd.testing.assert_frame_equal(first.predictions, second.predictions)
    assert not hasattr(own["classifier"], "classes_")


def test_python_and_the_command_line_give_identical_answers(workspace):
    budget = "optimizer.population=10 optimizer.generations=4"
    assert main(f"train seed=3 eval.repeats=2 jobs=1 output=out {budget}".split()) == 0
    X, y = OUTBURST.drop(columns="hazard"), OUTBURST["hazard"]
    result = minerisk.evaluate(HazardClassifier(seed=3), X, y, repeats=2, jobs=1)
    pd.testing.assert_frame_equal(
        result.predictions, pd.read_csv("out/predictions.csv", dtype={"prediction_set": str})
    )
    stored = minerisk.load_model(pd.read_json("out/metrics.json", typ="series")["run_id"])
    for model in (result.model, pickle.loads(pickle.dumps(HazardClassifier(seed=3).fit(X, y)))):
        pd.testing.assert_frame_equal(model.predict_table(X), stored.predict_table(X))
    assert stored.predict(X.to_numpy()).dtype == y.dtype


def test_it_needs_no_files_and_a_result_displays_and_reports(workspace):
    X, y = table()
    X = X.rename(columns={"x0": "<b>gas</b>"})
    results = {
        name: minerisk.evaluate(HazardClassifier(name, optimizer="none"), X, y, repeats=5, jobs=1)
        for name in ("dummy", "linear")
    }
    assert not list(workspace.iterdir())
    board, best = minerisk.compare(results), results["linear"]
    assert board["has_skill"].to_dict() == {"linear": True, "dummy": False}
    score = best.scores["balanced_accuracy"]
    assert score.low < score == board["score"]["linear"] <= score.high
    assert "shows skill" in repr(best) and "<table" in best._repr_html_()
    assert "<b>gas" not in best._repr_html_() + best.write_report("report").read_text("utf-8")
    Path("report/report.html").write_text("mine")
    with pytest.raises(InputError, match="overwrite=True"):
        best.write_report("report")


def test_results_on_other_splits_are_not_compared():
    results = {
        str(seed): minerisk.evaluate(
            HazardClassifier(**QUICK, seed=seed), *table(), repeats=1, jobs=1
        )
        for seed in range(2)
    }
    with pytest.raises(InputError, match="same rows"):
        minerisk.compare(results)


def test_groups_and_times_may_be_arrays():
    frame, model = synthetic.values(60), HazardRegressor(**QUICK)
    X, mines = frame.drop(columns="y").to_numpy(), np.arange(60) % 6
    held = minerisk.evaluate(model, X, frame["y"], groups=mines, repeats=3, jobs=1).predictions
    assert (held.groupby("repeat")["row"].agg(lambda rows: len({*mines[rows]})) == 2).all()
    days = pd.date_range("2025-01-01", periods=60)
    result = minerisk.evaluate(model, X, frame["y"], time=days, jobs=1)
    assert result.predictions["row"].tolist() == list(range(42, 60))
    assert result.model.predict(X).shape == (60,)


def test_importing_the_package_imports_no_library():
    code = "import minerisk, sys; assert not {'numpy', 'pandas', 'sklearn'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
