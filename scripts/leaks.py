"""How often leaks pass the gate's test of skill, and how often clean tables are accused.

    python -m scripts.leaks [--seed N] [--unchecked] [WORD...]

Each kind of leak in tests/leaky.py whose name has one of the words gets 20 synthetic tables. The
model is the mean of a decision tree and of the three nearest rows, which finds any of these leaks.
With --unchecked every column is used and the rows are shuffled, to show that it does.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.leaderboard import skills
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.protocol import Protocol
from minerisk.evaluation.splits import Splitter
from minerisk.tables import Dataset, DataSpec, build_dataset, table_of
from tests import leaky

SEEDS = 20
CLEAN_TABLES = 200


def predictions(data: Dataset, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    X = pd.DataFrame(data.X).rank(pct=True).fillna(0.5).to_numpy()
    distances = np.abs(X[test, None] - X[train]).sum(axis=2) + 1e-6
    nearest = np.argsort(distances, axis=1)[:, :3]
    weights = 1 / np.take_along_axis(distances, nearest, axis=1)
    by_rows = np.average(data.y[train][nearest], axis=1, weights=weights)
    tree = DecisionTreeRegressor(min_samples_leaf=3, random_state=0).fit(X[train], data.y[train])
    mean = (by_rows + tree.predict(X[test])) / 2
    return (mean >= 0.5).astype(np.intp) if data.schema.levels else mean


def shows_skill(data: Dataset) -> bool:
    splitter, parts = Splitter(data, Protocol(), seed=0), []
    splits = splitter.outer()
    for repeat, (train, test) in enumerate(splits):
        y = data.y[train]
        guess = np.bincount(y).argmax() if data.schema.levels else y.mean()
        references = {"baseline": np.full(len(test), guess)}
        if (latest := data.latest_known(train, test)) is not None:
            references["persistence"] = latest.astype(y.dtype)
        part = HeldOut(
            repeat=np.full(len(test), repeat),
            row=data.rows[test],
            actual=data.y[test],
            predicted=predictions(data, train, test),
            levels=data.schema.levels,
            horizon=None if data.times is None else data.horizon,
            group=None if data.clusters is None else data.clusters[test],
            references=references,
        )
        parts.append(part)
    held = replace(HeldOut.join(parts), test_train_ratio=splitter.test_train_ratio(splits))
    metric = "balanced_accuracy" if data.schema.levels else "rmse"
    return all(skill.shown for skill in skills([Losses(held, metric)])[0].values())


def dataset(frame: pd.DataFrame, unchecked: bool = False) -> Dataset:
    if not unchecked:
        return build_dataset(table_of(frame), DataSpec(target="y"))
    columns = tuple(frame.columns.drop(["y", "date"], errors="ignore"))
    spec = DataSpec(target="y", columns=columns, time="none", group="none")
    return replace(build_dataset(table_of(frame), spec), twins=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unchecked", action="store_true")
    asked = parser.parse_args()
    for name, make in leaky.LEAKS.items():
        if any(word in name for word in asked.words):
            frames = [make(np.random.default_rng([asked.seed, seed])) for seed in range(SEEDS)]
            tables = [dataset(frame, asked.unchecked) for frame in frames]
            splits = dict(Counter(data.split for data in tables))
            print(f"{name:38}{sum(map(shows_skill, tables)):2} of {SEEDS} pass  {splits}")
    if any(word in "clean" for word in asked.words):
        rng = np.random.default_rng(asked.seed)
        tables = [dataset(leaky.clean(rng)) for _ in range(CLEAN_TABLES)]
        dropped = sum(not {*data.left_out.values()} <= {"dates"} for data in tables)
        near = [
            any(getattr(n, "kind", "") == "columns.near_twins" for n in d.notices) for d in tables
        ]
        split = sum(data.split != "shuffled" for data in tables)
        print(
            f"Of {CLEAN_TABLES} clean tables, {dropped} lost an indicator, {split} got another "
            f"kind of split, and in {sum(near)} some rows were taken for near-copies."
        )


if __name__ == "__main__":
    main()
