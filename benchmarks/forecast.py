"""Forecasts of a methane log beside other libraries', and the cost of a long log.

    python -m benchmarks.forecast errors methane.csv
    python -m benchmarks.forecast warnings methane.csv
    python -m benchmarks.forecast size 200000

methane.csv is RuleKit's (Sikora, Wróbel and Gudyś, 2019), training and test rows in one file.
`errors` needs statsforecast, mlforecast and lightgbm.
"""

import resource
import sys
import time

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.metrics import average_precision_score

import minerisk
from minerisk.arrays import Floats, Ints

HORIZON, LAGS, CONTEXT = 6, 24, 200


def errors(path: str) -> None:
    """Each library forecasts the reading six rows later, from the same held-out rows."""
    log = pd.read_csv(path).drop(columns="MM116_pred")
    model = minerisk.HazardRegressor(ahead=HORIZON)
    ours = minerisk.evaluate(model, log, "MM116", time="row", jobs=1).predictions
    rows, readings = ours["row"].to_numpy(), log["MM116"].to_numpy()
    forecasts = {
        "minerisk": ours["predicted"].to_numpy(),
        "persistence": readings[rows],
        "statsforecast, AutoETS": _ets(readings, rows),
        "mlforecast, LightGBM": _mlforecast(readings, rows),
        "LightGBM on every column's lags": _lightgbm(log, rows),
    }
    print("| Forecaster | RMSE | MAE |\n|---|---|---|")
    for name, forecast in forecasts.items():
        error = forecast - readings[rows + HORIZON]
        print(f"| {name} | {np.sqrt(np.mean(error**2)):.4f} | {np.abs(error).mean():.4f} |")


def warnings(path: str) -> None:
    """The published target, which is the peak of the next six readings."""
    log = pd.read_csv(path)
    limits = pd.DataFrame({"indicator": ["MM116_pred"], "at_or_above": [1.0]})
    for metric in ("rmse", "mae"):
        model = minerisk.HazardRegressor(limits=limits, metric=metric)
        held = minerisk.evaluate(model, log, "MM116_pred", time="row", jobs=1).predictions
        for name in ("predicted", "persistence"):
            error = held[name] - held["actual"]
            rmse, mae = np.sqrt(np.mean(error**2)), error.abs().mean()
            print(f"{metric}: {name}: RMSE {rmse:.4f}, MAE {mae:.4f}")
    covered = held["actual"].between(held["lower"], held["upper"].fillna(np.inf))
    top = held["predicted"] >= held["predicted"].quantile(0.9)
    print(f"Coverage {covered.mean():.3f}, and {covered[top].mean():.3f} in the top tenth.")
    below = held[held["persistence"] < 1]
    for name in ("p_over_limit", "persistence"):
        precision = average_precision_score(below["actual"] >= 1, below[name])
        print(f"Average precision of {name}: {precision:.3f}")
    print(held.loc[held["actual"] >= 1.5, "verdict"].value_counts().to_dict(), "at 1.5% or more")


def synthetic_log(rows: int) -> pd.DataFrame:
    """Seven sensors, read each minute."""
    noise = np.random.default_rng(0).normal(size=(rows, 7))
    log = pd.DataFrame(50 + lfilter([1], [1, -0.95], noise, axis=0)).add_prefix("s").round(2)
    return log.assign(time=pd.date_range("2025-01-01", periods=rows, freq="min"))


def size(rows: str) -> None:
    """The cost of a synthetic log, with a window of 60."""
    log, started = synthetic_log(int(rows)), time.process_time()
    model = minerisk.HazardRegressor(ahead=6, window=60)
    minerisk.evaluate(model, log, "s0", time="time", jobs=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{len(log):,} rows: {time.process_time() - started:.0f} CPU s, {peak:.2f} GB")


def _ets(readings: Floats, rows: Ints) -> Floats:
    from statsforecast.models import AutoETS

    fitted = AutoETS().fit(readings[: rows[0]])
    pasts = (readings[row + 1 - CONTEXT : row + 1] for row in rows)
    return np.array([fitted.forward(past, HORIZON)["mean"][-1] for past in pasts])


def _mlforecast(readings: Floats, rows: Ints) -> Floats:
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.target_transforms import Differences

    model = MLForecast(
        {"forecast": LGBMRegressor(verbosity=-1, n_jobs=1)},
        freq=1,
        lags=range(1, LAGS + 1),
        target_transforms=[Differences([1])],
    )
    model.fit(pd.DataFrame({"unique_id": 0, "ds": np.arange(rows[0]), "y": readings[: rows[0]]}))
    # Each held-out row's past is given as a series of its own.
    steps = (rows[:, None] + np.arange(-LAGS - 1, 1)).ravel()
    pasts = pd.DataFrame(
        {"unique_id": np.repeat(rows, LAGS + 2), "ds": steps, "y": readings[steps]}
    )
    return model.predict(HORIZON, new_df=pasts).groupby("unique_id")["forecast"].last().to_numpy()


def _lightgbm(log: pd.DataFrame, rows: Ints) -> Floats:
    from lightgbm import LGBMRegressor

    X = np.column_stack([log, *(log.diff(lag) for lag in range(1, LAGS))])
    readings, train = log["MM116"].to_numpy(), np.arange(rows[0] - HORIZON)
    model = LGBMRegressor(verbosity=-1, n_jobs=1)
    model.fit(X[train], readings[train + HORIZON] - readings[train])
    return readings[rows] + model.predict(X[rows])


if __name__ == "__main__":
    {"errors": errors, "warnings": warnings, "size": size}[sys.argv[1]](sys.argv[2])
