"""Inner folds, prepared once and shown to each member on the scale that it asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Floats, Ints
from minerisk.models.batch import BatchScorer, Fold
from minerisk.recipes.log_scale import Logs, LogScale
from minerisk.recipes.preparation import Preparation
from minerisk.recipes.recipe import Member

MOST_COMPLETIONS = 8000
"""A fold's test rows are thinned once they have more completions than this, and two for each."""

Split = tuple[Ints, Ints]
"""The positions of the training rows, and of the test rows."""


@dataclass(frozen=True)
class PreparedFolds:
    """Their test rows are completed just as new rows will be."""

    folds: list[Fold]
    zeros: list[Floats]
    """Each fold's `Preparation.zeros`."""
    tests: list[Ints]
    counts: Ints
    """How many completions each test row has, fold after fold."""
    n_classes: int
    _by_scale: dict[Logs, list[Fold]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        prepare: Callable[[Floats, NDArray], Preparation],
        X: Floats,
        y: NDArray,
        splits: Sequence[Split],
        n_classes: int,
    ) -> Self:
        folds, zeros, tests, counts = [], [], [], []
        for train, test in splits:
            fitted = prepare(X[train], y[train])
            training = fitted.transform(X[train])
            share = max(MOST_COMPLETIONS, 2 * len(test)) / fitted.n_completions(X[test]).sum()
            tests.append(test[thin(y[test], int(share * len(test)))])
            features, own_counts = fitted.complete(X[tests[-1]])
            folds.append(Fold(training, y[train], features))
            zeros.append(fitted.zeros())
            counts.append(own_counts)
        return cls(folds, zeros, tests, np.concatenate(counts), n_classes)

    def scorer(self, member: Member, target_logs: LogScale | None) -> BatchScorer:
        """Its responses are on the scale of `target_logs`."""
        folds = []
        for fold in self._on_scale(member.logs):
            rows = thin(fold.y_train, member.max_rows)
            y = on_scale(target_logs, fold.y_train[rows])
            folds.append(Fold(fold.X_train[rows], y, fold.X_test))
        return member.scorer(member.estimator, folds, self.n_classes)

    def _on_scale(self, logs: Logs) -> list[Fold]:
        if logs not in self._by_scale:
            self._by_scale[logs] = []
            for fold, zeros in zip(self.folds, self.zeros, strict=True):
                scale = LogScale.of(fold.X_train, zeros, logs)
                train, test = on_scale(scale, fold.X_train), on_scale(scale, fold.X_test)
                self._by_scale[logs].append(Fold(train, fold.y_train, test))
        return self._by_scale[logs]


def on_scale(scale: LogScale | None, array: NDArray) -> NDArray:
    """A table or a target, with its logarithms taken if there is a scale."""
    return array if scale is None else scale(array.reshape(len(array), -1)).reshape(array.shape)


def thin(y: NDArray, most: int | None) -> Ints | slice:
    """At most `most` rows, evenly spaced in the order of the target, so that its spread is kept."""
    if most is None or len(y) <= most:
        return slice(None)
    picks = np.argsort(y, kind="stable")[np.linspace(0, len(y) - 1, most).round().astype(int)]
    # A class too rare for the spacing keeps a row all the same.
    firsts = np.unique(y, return_index=True)[1] if y.dtype.kind == "i" else picks
    return np.union1d(picks, firsts)
