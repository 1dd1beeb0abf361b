from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import estimates
from minerisk.evaluation.metrics import scores


def entries(actual, predicted, **fields):
    order = np.arange(len(actual))
    fields = {"repeat": 0 * order, "row": order} | fields
    return HeldOut(actual=np.array(actual), predicted=np.array(predicted), **fields)


def test_a_hazard_is_missed_when_it_is_predicted_safer_than_it_is():
    found = scores(
        entries([0, 0, 1, 1, 2, 2], [0, 2, 0, 2, 1, 2], levels=tuple("abc"), ordered=True)
    )
    assert found["missed_hazard_rate"] == 2 / 4
    assert found["false_alarm_rate"] == 2 / 4
    assert [found[f"recall/{level}"] for level in "abc"] == [0.5, 0, 0.5]
    assert found["balanced_accuracy"] == pytest.approx(1 / 3)
    assert found["re_max"] == 2
    assert found["mre"] == pytest.approx((2 + 1 / 2 + 1 / 2 + 1 / 3) / 6)


def test_classes_without_an_order_have_no_missed_hazard_rate():
    assert not {"missed_hazard_rate", "rmse"} & set(
        scores(entries([0, 1], [1, 1], levels=("a", "b")))
    )


def test_regression_scores_equal_scikit_learns_and_mape_leaves_out_zeros():
    actual, predicted = [0.0, 2, 4, 5], [1.0, 1, 5, 5]
    found = scores(entries(actual, predicted))
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(actual, predicted))
    assert found["r2"] == pytest.approx(metrics.r2_score(actual, predicted))
    assert found["mape"] == pytest.approx(25)


def test_the_interval_over_splits_is_nadeau_and_bengios():
    errors = np.array([10.0, 11, 13, 12, 9])
    held = entries(np.zeros(5), errors, repeat=np.arange(5), test_train_ratio=0.25)
    found = estimates(held)["mae"]
    expected = stats.t.interval(0.95, 4, 11, np.sqrt(errors.var(ddof=1) * (1 / 5 + 0.25)))
    assert (found.low, found.high) == pytest.approx(expected)


def test_four_rows_always_right_do_not_give_a_certain_recall():
    rows = np.tile(np.arange(8), 50)
    held = entries(
        rows % 2, rows % 2, row=rows, repeat=np.repeat(np.arange(50), 8), levels=("a", "b")
    )
    wilson = stats.binomtest(4, 4).proportion_ci(method="wilson")
    assert estimates(held)["recall/b"].low == pytest.approx(wilson.low)


def test_the_interval_of_one_period_covers_the_truth_though_errors_autocorrelate():
    rng, hits = np.random.default_rng(0), 0
    for _ in range(100):
        errors = np.convolve(rng.normal(size=1019), np.ones(20) / 20**0.5, "valid")
        found = estimates(entries(np.zeros(1000), errors, horizon=1))["mse"]
        hits += found.low <= 1 <= found.high
    assert hits >= 85


def test_held_out_predictions_survive_storage():
    held = entries([0, 1], [1, 1], levels=("无", "大"), references={"baseline": np.array([0, 0])})
    back = HeldOut.from_bytes(held.to_bytes())
    assert (back.levels, back.splits_hash) == (held.levels, held.splits_hash)
    assert back.reference("baseline").predicted.tolist() == [0, 0]
    assert replace(held, row=held.row[::-1]).splits_hash != held.splits_hash


@pytest.mark.parametrize(("n_classes", "ordered"), [(2, True), (2, False), (4, True)])
def test_precision_f1_and_kappa_are_scikit_learns(n_classes, ordered):
    average = "binary" if ordered and n_classes == 2 else "macro"
    for seed in range(4):
        rng = np.random.default_rng(seed)
        actual, predicted = rng.integers(n_classes, size=20), rng.integers(n_classes, size=20)
        predicted = predicted.clip(max=seed)
        found = scores(
            entries(actual, predicted, levels=tuple("abcd"[:n_classes]), ordered=ordered)
        )
        precision, _, f1, _ = metrics.precision_recall_fscore_support(
            actual, predicted, average=average, zero_division=0
        )
        expected = [precision, f1, metrics.cohen_kappa_score(actual, predicted)]
        assert [found[name] for name in ("precision", "f1", "kappa")] == pytest.approx(expected)
