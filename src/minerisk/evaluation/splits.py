"""Outer splits and inner folds. They depend on the data, the seed and the protocol alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.evaluation.protocol import Protocol
from minerisk.recipes.fitting import InnerFolds, Split
from minerisk.tables.dataset import Dataset

FEWEST_TRAINING_ROWS = 4


@dataclass(frozen=True)
class Splitter:
    """Holds rows out in the way that `data.split` names. Copies of a row stay on one side.

    Parameters
    ----------
    data : Dataset
    protocol : Protocol
    seed : int

    Examples
    --------
    >>> import pandas as pd
    >>> from minerisk.tables import DataSpec, build_dataset, table_of
    >>> table = table_of(pd.DataFrame({"gas": np.sin(np.arange(10)), "y": [0, 1] * 5}))
    >>> splitter = Splitter(build_dataset(table, DataSpec(target="y")), Protocol(repeats=2), seed=0)
    >>> [(len(train), len(test)) for train, test in splitter.outer()]
    [(7, 3), (7, 3)]
    """

    data: Dataset
    protocol: Protocol
    seed: int

    def outer(self) -> list[Split]:
        """The training and test rows of each repeat, as positions in `data`."""
        data, rows = self.data, np.arange(len(self.data.y))
        repeats = self.protocol.repeats_for(data)
        if data.groups is not None and len(np.unique(data.groups)) < 3:
            message = (
                f"data.group: {data.schema.group} has fewer than 3 groups. Two are needed to "
                "train and tune on, and one to test on."
            )
            if data.times is not None:
                message += " To test their later rows, set eval.unseen_groups=false."
            raise InputError(message)
        if data.times is not None:
            first = len(rows) - max(1, int(round(self.protocol.test_size * len(rows), 9)))
            splits = list(self._forward(rows, first, repeats, self.seed))
        elif data.groups is not None:
            splits = self._by_group(repeats)
        else:
            splits = self._shuffled(repeats)
        if not splits or not all(
            self._learnable(train, FEWEST_TRAINING_ROWS) for train, _ in splits
        ):
            raise InputError(self._too_few("to train on"))
        if not np.ptp(tested := np.concatenate([data.y[test] for _, test in splits])):
            value = data.schema.levels[tested[0]] if data.schema.levels else f"{tested[0]:g}"
            raise InputError(
                f"{data.source.path}: '{data.schema.target}' is {value} in every tested row, so no "
                "score could show that the model tells one outcome from another. Raise "
                f"eval.test_size from {self.protocol.test_size}, or add rows."
            )
        return splits

    def inner(self, train: Ints, seed: int) -> InnerFolds:
        """Folds of the training rows `train`, as positions among them."""
        return InnerFolds(
            self._folds(train, self.tuning_folds(train), seed),
            self._folds(train, self.protocol.folds, seed + 1),
            self._copies(train),
            in_time=self.data.times is not None,
        )

    def tuning_folds(self, train: Ints) -> int:
        folds = self.protocol.folds
        if self.data.schema.levels and self.protocol.fewer_folds:
            folds = min(folds, int(np.unique(self.data.y[train], return_counts=True)[1].min()))
        return max(2, min(folds, len(np.unique(self._units[train]))))

    def test_train_ratio(self, splits: list[Split]) -> float:
        sizes = np.array(
            [[len(np.unique(self._units[side])) for side in split] for split in splits]
        )
        return float(sizes[:, 1].sum() / sizes[:, 0].sum())

    @property
    def _units(self) -> Ints:
        return np.arange(len(self.data.y)) if self.data.clusters is None else self.data.clusters

    @property
    def _gap(self) -> int:
        schema = self.data.schema
        return self.data.horizon + (schema.history - 1 if schema.anchor is None else 0)

    def _copies(self, train: Ints) -> Ints:
        if self.data.twins is None:
            return train[:0]
        rows = np.column_stack([self.data.twins[train], self.data.y[train]])
        return np.setdiff1d(np.arange(len(train)), np.unique(rows, axis=0, return_index=True)[1])

    def _shuffled(self, repeats: int) -> list[Split]:
        """scikit-learn's splits, of the distinct rows in the order of their first appearance."""
        units, levels = self._units, self.data.schema.levels
        firsts = np.sort(np.unique(units, return_index=True)[1])
        labels = self.data.y[firsts]
        for level, count in zip(levels, np.bincount(labels) if levels else (), strict=False):
            if count == 1:
                raise InputError(
                    f"Class {level} has only one distinct row, which cannot be both learned from "
                    "and tested on. Add rows, or merge it with a neighbouring class."
                )
        splitter = StratifiedShuffleSplit if levels else ShuffleSplit
        drawn = splitter(repeats, test_size=self.protocol.test_size, random_state=self.seed)
        try:
            sides = list(drawn.split(labels, labels))
        except ValueError:
            raise InputError(self._too_few("on each side")) from None
        tests = (_with_every_class(labels, *split) if levels else split[1] for split in sides)
        return [self._holding_out(np.arange(len(units)), units[firsts[test]]) for test in tests]

    def _by_group(self, repeats: int) -> list[Split]:
        data, rows = self.data, np.arange(len(self.data.y))
        groups, rng = np.unique(self._units), np.random.default_rng(self.seed)
        for code, level in enumerate(data.schema.levels):
            if len(holders := np.unique(self._units[data.y == code])) > 1:
                continue
            if data.schema.group is not None:
                raise InputError(
                    f"Class {level} occurs in only one {data.schema.group}, so it cannot be tested "
                    "on a group that the model has not seen. Add rows, or merge the class."
                )
            # Nobody asked for these groups, so that one is always trained on, and a caution says
            # that its class was not tested.
            groups = np.setdiff1d(groups, holders)
        # A few groups can be split in only a few ways, and a repeated split adds nothing.
        found: dict[frozenset[int], Split] = {}
        outcomes: set[float] = set()
        for _ in range(20 * repeats):
            held = rng.choice(groups, self._n_held(len(groups)), replace=False)
            train, test = self._holding_out(rows, held)
            if data.schema.levels and len(np.unique(data.y[train])) < len(data.schema.levels):
                continue
            outcomes.update((data.y[test].min(), data.y[test].max()))
            if len(outcomes) > 1 or len(found) < repeats - 1:
                found[frozenset(held)] = train, test
            if len(found) == repeats:
                break
        return list(found.values())

    def _forward(self, rows: Ints, first: int, periods: int, seed: int) -> Iterator[Split]:
        """Consecutive test periods from position `first` on, each trained on its own past."""
        data, rng = self.data, np.random.default_rng(seed)
        assert data.times is not None
        times = data.times[rows]
        starts = np.linspace(first, len(rows), periods, endpoint=False).astype(int)
        edges = [*np.unique(np.searchsorted(times, times[starts])), len(rows)]
        for start, end in pairwise(edges):
            train, test = self._before(rows[:start], times[start]), rows[start:end]
            if data.groups is not None:
                present = rng.permutation(np.unique(data.groups[test]))
                held = present[: self._n_held(len(np.unique(data.groups[rows[:end]])))]
                train = train[~np.isin(data.groups[train], held)]
                test = test[np.isin(data.groups[test], held)]
            yield self._without_copies(train, test), test

    def _before(self, past: Ints, start: float) -> Ints:
        """Leaves a gap, so that no training target or window reaches into the test period."""
        data = self.data
        if data.due is not None:
            return past[data.due[past] < start]
        codes = data.series if data.groups is None else data.groups
        series = np.zeros_like(past) if codes is None else codes[past]
        kept = [past[series == one][: -self._gap] for one in np.unique(series)]
        return np.sort(np.concatenate([past[:0], *kept]))

    def _folds(self, train: Ints, n_folds: int, seed: int) -> list[Split]:
        if self.data.times is not None:
            splits = list(self._forward(train, len(train) // (n_folds + 1), n_folds, seed))
        else:
            # Units are dealt like cards, class by class, so every fold gets its share of each.
            units, firsts = np.unique(self._units[train], return_index=True)
            order = np.random.default_rng(seed).permutation(len(units))
            if self.data.schema.levels:
                order = order[np.argsort(self.data.y[train][firsts][order], kind="stable")]
            hands = (units[order[fold::n_folds]] for fold in range(min(n_folds, len(units))))
            splits = [self._holding_out(train, held) for held in hands]
        folds = [
            (np.searchsorted(train, own), np.searchsorted(train, test))
            for own, test in splits
            if self._learnable(own, 2)
        ]
        if not folds:
            raise InputError(self._too_few("for the inner folds"))
        return folds

    def _holding_out(self, rows: Ints, held: Ints) -> Split:
        tested = np.isin(self._units[rows], held)
        train, test = rows[~tested], rows[tested]
        return self._without_copies(train, test), test

    def _without_copies(self, train: Ints, test: Ints) -> Ints:
        """A row may have been copied from one group or period to another."""
        twins = self.data.twins
        return train if twins is None else train[~np.isin(twins[train], twins[test])]

    def _n_held(self, n_groups: int) -> int:
        return max(1, min(round(self.protocol.test_size * n_groups), n_groups - 2))

    def _learnable(self, train: Ints, fewest: int) -> bool:
        varied = not self.data.schema.levels or len(np.unique(self.data.y[train])) > 1
        return len(train) >= fewest and varied

    def _too_few(self, purpose: str) -> str:
        data, cause = self.data, ""
        if data.times is not None:
            # In time order only the past can teach, however many rows come later.
            alike = int(np.argmax(data.y != data.y[0]))
            if data.schema.levels and alike > len(data.y) / 4:
                cause = f" The earliest {alike} rows are all class {data.schema.levels[data.y[0]]}."
            elif (gap := self._gap) > 1:
                cause = f" data.window and data.horizon set {gap} rows aside before each test."
        return (
            f"{data.source.path}: with eval.test_size={self.protocol.test_size}, its "
            f"{len(data.y)} rows leave too few rows or classes {purpose}.{cause} Add rows, or "
            "change eval.test_size."
        )


def _with_every_class(labels: Ints, train: Ints, test: Ints) -> Ints:
    """The test rows, after a class that rounding left on one side gives a row to the other.

    The rarest class is usually the most dangerous, and a score that never tests it would flatter.
    """
    lent = [train[labels[train] == code][0] for code in np.setdiff1d(labels, labels[test])]
    returned = [test[labels[test] == code][0] for code in np.setdiff1d(labels, labels[train])]
    return np.setdiff1d(np.array([*test, *lent]), returned)
