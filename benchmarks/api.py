"""The Python API on synthetic tables, by CPU time on one core, beside scikit-learn's same steps.

The peer of `evaluate` runs one split, which is scaled up to ten and a final fit. A forecast's peer
is gradient boosting on every column's lags, with a model for each end of the interval.
The single forest does far less than `auto`, and is there for scale.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline

import minerisk
from benchmarks.forecast import synthetic_log
from benchmarks.harness import Timing, show, side_by_side
from benchmarks.processes import synthetic_survey
from benchmarks.usual.ensemble import ensemble, one_split

SPLITS, AHEAD, WINDOW = 10, 6, 24


def timings() -> Iterator[Timing]:
    auto = minerisk.HazardClassifier()
    auto.fit(synthetic_survey(60), "hazard")  # Loads the compiled code.
    for rows in 100, 1000:
        yield from _classes(auto, rows)
    _forecast(synthetic_log(300))
    for rows in 1_000, 10_000:
        yield _forecasts(synthetic_log(rows))


def _classes(auto: minerisk.HazardClassifier, rows: int) -> Iterator[Timing]:
    X = synthetic_survey(rows)
    y, repeats = X.pop("hazard"), 2 if rows < 500 else 1
    forest = make_pipeline(SimpleImputer(), RandomForestClassifier(200))
    for name, peer in ("StackingClassifier", ensemble()), ("one 200-tree forest", forest):
        ours, theirs = partial(auto.fit, X, y), partial(peer.fit, X, y)
        yield side_by_side(f"`fit`, {rows:,} rows", ours, name, theirs, repeats=repeats)
    evaluate = partial(minerisk.evaluate, X=X, y=y, repeats=SPLITS, jobs=1)
    results = {"rule": evaluate(minerisk.HazardClassifier("rule", imputer="mean"))}
    timing = side_by_side(
        f"`evaluate`, {SPLITS} splits, {rows:,} rows",
        lambda: results.update(auto=evaluate(auto)),
        "StackingClassifier",
        partial(one_split, X, y),
        repeats=1,
    )
    yield replace(timing, peer_seconds=timing.peer_seconds * (SPLITS + 1))
    yield side_by_side(
        f"`compare` two results, {rows:,} rows",
        partial(minerisk.compare, results),
        "scikit-learn and SciPy",
        partial(_test_pair, *(result.predictions for result in results.values())),
    )


def _test_pair(first: pd.DataFrame, second: pd.DataFrame) -> None:
    scores, losses = [], []
    for held in first, second:
        splits = (split for _, split in held.groupby("repeat"))
        scores.append([balanced_accuracy_score(s["actual"], s["predicted"]) for s in splits])
        losses.append((held["actual"] != held["predicted"]).groupby(held["row"]).mean())
    stats.ttest_rel(*scores)
    stats.ttest_rel(*losses)
    stats.wilcoxon(*losses)


def _forecasts(log: pd.DataFrame) -> Timing:
    errors = []
    timing = side_by_side(
        "",
        lambda: errors.append(_forecast(log)),
        "",
        lambda: errors.append(_boost(log)),
        repeats=1,
    )
    return replace(
        timing,
        case=f"`evaluate` a forecast, {len(log):,} rows (RMSE {errors[0]:.3f})",
        peer=f"HistGradientBoostingRegressor (RMSE {errors[1]:.3f})",
    )


def _forecast(log: pd.DataFrame) -> float:
    model = minerisk.HazardRegressor(ahead=AHEAD, window=WINDOW)
    return minerisk.evaluate(model, log, "s0", time="time", jobs=1).scores["rmse"]


def _boost(log: pd.DataFrame) -> float:
    sensors = log.drop(columns="time")
    X = np.hstack([sensors, *(sensors.diff(lag) for lag in range(1, WINDOW))])[:-AHEAD]
    y = -sensors["s0"].diff(-AHEAD).to_numpy()[:-AHEAD]
    split = len(y) * 7 // 10
    for stop in len(y), split - AHEAD:
        boosting = partial(HistGradientBoostingRegressor, early_stopping=True, random_state=0)
        ends = [boosting(loss="quantile", quantile=share) for share in (0.05, 0.95)]
        centre, *_ = [model.fit(X[:stop], y[:stop]) for model in (boosting(), *ends)]
    return np.sqrt(np.mean((centre.predict(X[split:]) - y[split:]) ** 2))


if __name__ == "__main__":
    show(timings())
