"""The default model on synthetic tables with gaps, beside a mean-filled random forest."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline

from minerisk import HazardClassifier, HazardRegressor

TRAINING_ROWS, TEST_ROWS, MINES = 120, 600, 20
CONDITIONS = [
    ("none", 0),
    *((how, share) for how in ("at random", "by mine") for share in (20, 50, 75)),
]


def table(how: str, share: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The gaps are in the strongest indicator. By mine, the gassier mines tend to lack it."""
    rng, n = np.random.default_rng(seed), TRAINING_ROWS + TEST_ROWS
    X = rng.normal(size=(n, 5)) + 0.6 * rng.normal(size=(n, 1))
    mine, offsets = rng.integers(MINES, size=n), rng.normal(size=MINES)
    y = 1.2 * X[:, 0] + np.tanh(2 * X[:, 1]) + 0.5 * X[:, 2] * (X[:, 3] > 0) + offsets[mine]
    draw = rng.random(n)
    if how == "by mine":
        draw = np.argsort(np.argsort(-offsets + 0.5 * rng.normal(size=MINES)))[mine] / MINES
    X[draw < share / 100, 0] = np.nan
    return pd.DataFrame(X).add_prefix("x"), y + 0.4 * rng.normal(size=n)


def errors(how: str, share: int, seed: int) -> dict[str, float]:
    X, y = table(how, share, seed)
    old, new, hazard = X[:TRAINING_ROWS], X[TRAINING_ROWS:], y > np.quantile(y, 0.7)
    forest = make_pipeline(SimpleImputer(), RandomForestRegressor(random_state=seed))
    truth = y[TRAINING_ROWS:]
    ours = HazardRegressor(seed=seed).fit(old, y[:TRAINING_ROWS]).predict_table(new)
    theirs = forest.fit(old, y[:TRAINING_ROWS]).predict(new)
    found = {
        "RMSE": root_mean_squared_error(truth, ours["prediction"]),
        "forest's RMSE": root_mean_squared_error(truth, theirs),
        "interval coverage": np.mean(~((truth < ours["lower"]) | (truth > ours["upper"]))),
    }
    forest = make_pipeline(SimpleImputer(), RandomForestClassifier(random_state=seed))
    truth = hazard[TRAINING_ROWS:]
    ours = HazardClassifier(seed=seed).fit(old, hazard[:TRAINING_ROWS]).predict_table(new)
    theirs = forest.fit(old, hazard[:TRAINING_ROWS]).predict_proba(new)[:, 1]
    return found | {
        "Brier": np.mean(np.square(ours["p_True"] - truth)),
        "forest's Brier": np.mean(np.square(theirs - truth)),
        "hazards cleared": np.mean(ours["verdict"][truth] == "clear"),
    }


def measure(tables: int) -> pd.DataFrame:
    rows = {
        f"{share}% {how}" if share else "None": pd.DataFrame(
            [errors(how, share, seed) for seed in range(tables)]
        ).mean()
        for how, share in CONDITIONS
    }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    found = measure(tables=10)
    print("| Gaps |", " | ".join(found.columns), "|\n|---" + "|---" * found.shape[1] + "|")
    for name, row in found.iterrows():
        print(f"| {name} |", " | ".join(f"{value:.3f}" for value in row), "|")
