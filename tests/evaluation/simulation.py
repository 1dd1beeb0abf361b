"""Synthetic tables with two learners whose true standing is known.

Each learner fits a least-squares line to three columns of its own. With equal `strengths` the two
are equally good by symmetry. `python -m tests.evaluation.simulation` prints the verdicts' rates,
and how often the 95% intervals hold the score that the final model has on new rows.
"""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import estimates
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.metrics import scores
from minerisk.evaluation.pairs import difference


@dataclass(frozen=True)
class Design:
    metric: str
    rows: int
    repeats: int = 20
    groups: int = 0
    memory: float | None = None
    """The autocorrelation of rows in time order."""
    hazardous: float = 0.5


DESIGNS = {
    "15 rows": Design("rmse", 15),
    "50 rows": Design("accuracy", 50),
    "200 rows": Design("mae", 200),
    "rare class": Design("balanced_accuracy", 200, hazardous=0.2),
    "AUC": Design("roc_auc", 120, hazardous=0.3),
    "Brier": Design("brier", 60),
    "one split": Design("rmse", 100, repeats=1),
    "one split, AUC": Design("roc_auc", 400, repeats=1, hazardous=0.3),
    "groups": Design("rmse", 240, groups=24),
    "time": Design("rmse", 2000, repeats=1, memory=0.9),
    "time, rare class": Design("balanced_accuracy", 2000, repeats=1, memory=0.8, hazardous=0.1),
    "time and groups": Design("mae", 3000, repeats=1, groups=8, memory=0.8),
}
EQUAL, UNEQUAL = (1.0, 1.0), (1.0, 0.15)

# Each makes a target from a linear signal and Gaussian noise.
TARGETS = {
    "Gaussian": lambda signal, noise: signal + 0.7 * noise,
    "log-normal": lambda signal, noise: np.exp(signal + 0.5 * noise),
    "log-normal noise": lambda signal, noise: signal + np.exp(noise),
    "two classes": lambda signal, noise: (signal + 0.3 * noise > 0.4).astype(np.intp),
}
INTERVAL_DESIGNS = {
    "40 rows": Design("rmse", 40),
    "120 rows": Design("rmse", 120),
    "1,000 rows": Design("rmse", 1000, repeats=10),
    "one split of 200 rows": Design("rmse", 200, repeats=1),
    "120 rows in 12 groups": Design("rmse", 120, groups=12),
}


def learners(design, strengths, seed):
    """The held-out predictions of one learner for each strength, on one new table."""
    rng, n = np.random.default_rng(seed), design.rows
    group = np.arange(n) % design.groups if design.groups else None
    draws = rng.normal(size=(n, 3 * len(strengths) + 1))
    if design.memory:
        draws = lfilter([(1 - design.memory**2) ** 0.5], [1, -design.memory], draws, axis=0)
    elif design.groups:
        draws = 0.4 * draws + 0.9 * rng.normal(size=(design.groups, draws.shape[1]))[group]
    y = draws[:, :-1] @ np.repeat(strengths, 3) + 0.7 * draws[:, -1]
    levels = () if design.metric in ("rmse", "mae") else ("safe", "hazardous")
    if levels:
        y = (y > np.quantile(y, 1 - design.hazardous)).astype(np.intp)
    tested = np.array([_tested(design, y, group, rng) for _ in range(design.repeats)])
    repeat, row = np.nonzero(tested)
    trained = ~tested * 1.0
    if levels:
        shares = (trained @ y / trained.sum(axis=1))[:, None]
        trained /= np.where(y, shares, 1 - shares)
    baseline = (trained @ y / trained.sum(axis=1))[repeat]
    for learner in range(len(strengths)):
        X = np.column_stack([draws[:, 3 * learner : 3 * learner + 3], np.ones(n)])
        weighted = trained[:, None, :] * X.T
        slopes = np.linalg.solve(weighted @ X, (weighted @ y)[..., None])[..., 0]
        fitted = (slopes[repeat] * X[row]).sum(axis=1)
        hazard = expit(6 * (fitted - 0.5))
        yield HeldOut(
            repeat,
            row,
            y[row],
            (fitted > 0.5).astype(np.intp) if levels else fitted,
            levels,
            ordered=bool(levels),
            test_train_ratio=3 / 7,
            horizon=1 if design.memory else None,
            group=None if group is None else group[row],
            probabilities=np.column_stack([1 - hazard, hazard]) if levels else None,
            references={"baseline": np.zeros_like(row) if levels else baseline},
        )


def verdicts(design, strengths, tables):
    pairs = (learners(design, strengths, seed) for seed in range(tables))
    return Counter(
        difference(*(Losses(held, design.metric) for held in pair)).verdict for pair in pairs
    )


def coverage(target, design, tables):
    """By metric, the share of tables whose interval holds the final model's true score."""
    X_new, y_new = _table(target, 200_000, np.random.default_rng(10**6))
    hits = Counter()
    for seed in range(tables):
        rng = np.random.default_rng(seed)
        X, y = _table(target, design.rows, rng)
        group = np.arange(design.rows) % design.groups if design.groups else None
        tested = np.array([_tested(design, y, group, rng) for _ in range(design.repeats)])
        repeat, row = np.nonzero(tested)
        slopes = np.array([np.linalg.lstsq(X[~test], y[~test])[0] for test in tested])
        held = _entries(repeat, row, y[row], (slopes[repeat] * X[row]).sum(axis=1))
        found = estimates(replace(held, group=None if group is None else group[row]))
        new = np.arange(20_000 if held.levels else len(y_new))
        final = X_new[: len(new)] @ np.linalg.lstsq(X, y)[0]
        truth = scores(_entries(0 * new, new, y_new[: len(new)], final))
        classes = ("balanced_accuracy", "missed_hazard_rate", "roc_auc", "brier")
        for name in classes if held.levels else ("rmse", "mae", "r2"):
            hits[name] += found[name].low <= truth[name] <= found[name].high
    return {name: count / tables for name, count in hits.items()}


def _table(target, n, rng):
    X = np.column_stack([rng.normal(size=(n, 3)), np.ones(n)])
    return X, TARGETS[target](X @ [0.6, 0.4, 0.2, 0], rng.normal(size=n))


def _entries(repeat, row, actual, fitted):
    held = HeldOut(repeat, row, actual, fitted, test_train_ratio=3 / 7)
    if actual.dtype != np.intp:
        return held
    hazard = expit(8 * (fitted - 0.5))
    return replace(
        held,
        predicted=(fitted > 0.5).astype(np.intp),
        probabilities=np.column_stack([1 - hazard, hazard]),
        levels=("safe", "hazardous"),
        ordered=True,
    )


def _tested(design, y, group, rng):
    if design.memory:
        return np.arange(len(y)) >= 0.7 * len(y)
    if design.groups:
        return (rng.permutation(design.groups) < 0.3 * design.groups)[group]
    strata = y if y.dtype == np.intp else np.zeros(len(y))
    tested = np.zeros(len(y), dtype=bool)
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        tested[rng.choice(rows, round(0.3 * len(rows)), replace=False)] = True
    return tested


if __name__ == "__main__":
    print("| Design | Metric | False verdicts | Better learner found |\n|---|---|---|---|")
    for name, design in DESIGNS.items():
        false = 1 - verdicts(design, EQUAL, 500)["tie"] / 500
        found = verdicts(design, UNEQUAL, 100)["a"] / 100
        print(f"| {name} | {design.metric} | {false:.1%} | {found:.0%} |", flush=True)
    print("\n| Target | Design | Coverage of the 95% intervals |\n|---|---|---|")
    for target, (name, design) in product(TARGETS, INTERVAL_DESIGNS.items()):
        shares = (f"{key} {share:.1%}" for key, share in coverage(target, design, 400).items())
        print(f"| {target} | {name} | {', '.join(shares)} |", flush=True)
