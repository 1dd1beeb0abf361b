"""A user's own estimator or imputer, which predicts through its library and so stays tied to it.

Each is given a copy of the rows. One that works in place would otherwise hide their gaps from the
guard, or change what the next member of a blend sees.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.inference.functions import LEAST_PROBABILITY


@dataclass(frozen=True)
class TiedRegressor:
    estimator: Any

    def __call__(self, X: Floats) -> Floats:
        with _arrays_out():
            return np.asarray(self.estimator.predict(np.copy(X)), float).reshape(len(X), 1)


@dataclass(frozen=True)
class TiedScores:
    """A score for each of a classifier's classes, on a logit-like scale."""

    estimator: Any

    def __call__(self, X: Floats) -> Floats:
        X = np.copy(X)
        with _arrays_out():
            if not hasattr(self.estimator, "decision_function"):
                return np.log(self.estimator.predict_proba(X) + LEAST_PROBABILITY, dtype=float)
            scores = np.asarray(self.estimator.decision_function(X), float)
        scores = scores.reshape(len(X), -1)
        return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores


@dataclass(frozen=True)
class TiedFill:
    imputer: Any

    def __call__(self, table: Floats) -> Floats:
        with _arrays_out():
            filled = np.asarray(self.imputer.transform(np.copy(table)))
        if filled.shape != table.shape:
            raise InputError(
                f"{type(self.imputer).__name__} turned {table.shape[1]} columns into "
                f"{filled.shape[1]}: set keep_empty_features=True and add_indicator=False"
            )
        return filled


def _arrays_out() -> AbstractContextManager:
    """A notebook may have asked for DataFrames, and each thread has its own setting."""
    from sklearn import config_context

    return config_context(transform_output="default")
