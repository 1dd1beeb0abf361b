from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from minerisk.evaluation.nested import evaluate
from minerisk.evaluation.one_split import try_split
from tests import synthetic

SMALL_SEARCH = ("optimizer.population=6", "optimizer.generations=4")


def evaluated(job, **options):
    return evaluate(job.recipe, job.splitter, **options)


def test_with_shuffled_labels_held_out_accuracy_is_at_chance_though_the_fitness_is_not(job_for):
    job = job_for("experiment=outburst_paper", "eval.repeats=3", "optimizer.generations=5")
    rng, held_out, fitness = np.random.default_rng(0), [], []
    for _ in range(12):
        shuffled = replace(job.data, y=rng.permutation(np.arange(50) % 2))
        shuffled = replace(shuffled, schema=replace(shuffled.schema, levels=("1", "2")))
        result = evaluate(job.recipe, replace(job.splitter, data=shuffled))
        held_out.append(result.estimates["accuracy"].mean)
        fitness.append(1 - result.convergence.best[-1])
    assert np.mean(held_out) == pytest.approx(0.5, abs=0.06)
    assert np.mean(fitness) > 0.58


def test_choosing_four_of_nine_noise_columns_gains_nothing(job_for):
    settings = ("features=grey", "features.k=4", "model=linear", "optimizer=none", "eval.repeats=3")
    accuracy = [
        evaluated(job_for(*settings, frame=synthetic.classes(30, columns=9, noise=1e3, seed=seed)))
        .estimates["accuracy"]
        .mean
        for seed in range(10)
    ]
    assert np.mean(accuracy) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("model", ["auto", "svm"])
def test_nothing_about_one_test_row_reaches_anothers_prediction(job_for, model):
    job = job_for(f"model={model}", "features=grey", *SMALL_SEARCH)
    split = job.splitter.outer()[0]
    watched, others = split[1][0], split[1][1:]
    X, y = job.data.X.copy(), job.data.y.copy()
    X[others], y[split[1]] = X[others] * 50, (y[split[1]] + 1) % 3
    before, after = (
        try_split(job.recipe, replace(job.splitter, data=data), split, 0).held_out
        for data in (job.data, replace(job.data, X=X, y=y))
    )
    assert before.row[0] == watched
    np.testing.assert_allclose(before.probabilities[0], after.probabilities[0], rtol=1e-12)
    assert not np.allclose(before.probabilities[1:], after.probabilities[1:])


def test_the_number_of_jobs_changes_nothing_and_the_seed_does(job_for):
    settings = ("model=svm", "eval.repeats=3", *SMALL_SEARCH)
    one, two = (evaluated(job_for(*settings), jobs=jobs).held_out for jobs in (1, 2))
    assert_array_equal(one.probabilities, two.probabilities)
    assert evaluated(job_for(*settings, "seed=1")).held_out.splits_hash != one.splits_hash


@pytest.mark.parametrize("optimizer", ["issa", "ssa", "ga", "pso", "tpe", "cmaes", "random"])
def test_every_optimiser_gets_the_same_number_of_evaluations(job_for, optimizer):
    job = job_for("model=svm", f"optimizer={optimizer}", "eval.repeats=2", *SMALL_SEARCH)
    assert evaluated(job).evaluations == 2 * 6 * 4


def test_by_default_a_rare_hazard_is_not_traded_for_accuracy(job_for):
    frame = synthetic.classes(600, shares=(0.93, 0.07), noise=1.5)
    default, accurate = (
        evaluated(job_for("model=linear", "optimizer=none", "eval.repeats=8", *metric, frame=frame))
        for metric in ((), ("metric=accuracy",))
    )
    assert default.estimates["missed_hazard_rate"].mean < 0.4
    assert accurate.estimates["missed_hazard_rate"].mean > 0.7
    assert accurate.estimates["coverage/1"].mean > 0.85
    assert (np.diff(default.trade_off.missed_hazard_rates) <= 0).all()


def test_auto_finds_a_curve_and_credits_the_right_indicator(job_for):
    frame = synthetic.values(90, noise=0.05)
    frame["y"] = (100 + 10 * np.sin(2 * frame["y"])).round(3)
    result = evaluated(job_for("eval.repeats=2", frame=frame))
    assert result.estimates["rmse"].mean < 0.4 * result.references["baseline"]["rmse"].mean
    assert "linear" not in result.blend_weights
    assert result.importances.mean(axis=0).argmax() == result.rule.column == 0


def test_a_class_of_two_rows_is_kept_and_reported(job_for):
    frame = synthetic.classes(22, shares=(0.09, 0.46, 0.45))
    result = evaluated(
        job_for("model=svm", "optimizer.generations=2", "eval.repeats=2", frame=frame)
    )
    assert result.held_out.probabilities.shape[1] == 3
    assert any("2 inner folds" in notice for notice in result.notices)
    assert any("too rare to rule out" in notice for notice in result.notices)


def test_a_time_ordered_run_is_set_beside_persistence(job_for):
    frame = synthetic.values(80)
    held = evaluated(job_for("data.time=row", "model=dummy", frame=frame)).held_out
    assert_array_equal(held.references["persistence"], frame["y"][held.row - 1])


def test_a_member_that_cannot_be_fitted_sits_out_and_is_named(job_for):
    frame = synthetic.classes(30)[["y"]].assign(alarm=lambda rows: rows["y"] * 2.5)
    strict = "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"
    member = f"model.members.discriminant.classifier._target_={strict}"
    result = evaluated(job_for("eval.repeats=1", member, frame=frame))
    assert result.estimates["accuracy"].mean == 1
    assert "discriminant" not in result.blend_weights
    assert any("discriminant model could not be fitted" in notice for notice in result.notices)


def test_copying_the_rows_of_a_rare_class_does_not_let_it_be_ruled_out(job_for):
    frame = synthetic.classes(40, shares=(0.9, 0.1))
    padded = pd.concat([frame, *[frame[frame["y"] == 1]] * 5])
    result = evaluated(job_for("model=linear", "optimizer=none", "eval.repeats=1", frame=padded))
    assert result.final.model.conformal.too_rare.tolist() == [1]
