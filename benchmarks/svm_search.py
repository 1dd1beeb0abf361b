"""The cost per candidate of a whole SVM search, Optuna included, on synthetic tables.

The peer is `cross_val_score` on a scaler and an SVM, over an even sample of the same candidates.
The 35-row classifiers' predictions are first compared with scikit-learn's, for that same sample.
`--full` gives the larger tables the whole 20 × 100 budget, which takes several minutes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from optuna.distributions import FloatDistribution
from sklearn.base import BaseEstimator, clone
from sklearn.datasets import make_classification, make_friedman1
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC, SVR

from benchmarks.harness import Timing, show, side_by_side
from minerisk.models.batch import Fold
from minerisk.models.svm import SVMScorer
from minerisk.recipes.fitness import fitness
from minerisk.search import ISSASampler
from minerisk.search.tuner import tune

POPULATION = 20
PEER = "cross_val_score"
SPACE = {
    "C": FloatDistribution(0.01, 1000, log=True),
    "gamma": FloatDistribution(1e-4, 10, log=True),
}
EPSILON = {"epsilon": FloatDistribution(0.01, 0.5, log=True)}


@dataclass
class Case:
    """`n_classes` is 0 for regression. The peer scores `sample` of the search's candidates."""

    rows: int
    n_classes: int
    generations: int
    sample: int

    def __post_init__(self) -> None:
        self.candidates: list[dict[str, float]] = []
        if self.n_classes:
            self.X, self.y = make_classification(
                self.rows, 9, n_informative=5, n_classes=self.n_classes, flip_y=0.05, random_state=8
            )
            self.model: BaseEstimator = SVC()
            self.cv = StratifiedKFold(5, shuffle=True, random_state=0)
        else:
            self.X, y = make_friedman1(self.rows, 9, noise=1, random_state=8)
            self.y, self.model, self.cv = scale(y), SVR(), KFold(5, shuffle=True, random_state=0)

    def __str__(self) -> str:
        model, budget = type(self.model).__name__, f"{POPULATION} × {self.generations}"
        return f"{model} search of {budget}, {self.rows:,} rows, per candidate"

    @property
    def units(self) -> tuple[int, int]:
        return POPULATION * self.generations, self.sample

    def search(self) -> None:
        folds, truth = [], []
        for train, test in self.cv.split(self.X, self.y):
            X = StandardScaler().fit(self.X[train]).transform(self.X)
            folds.append(Fold(X[train], self.y[train], X[test]))
            truth.append(self.y[test])
        self.scorer = scorer = SVMScorer(self.model, folds, self.n_classes)
        loss = fitness("accuracy" if self.n_classes else "rmse", np.concatenate(truth))
        self.candidates = tune(
            lambda batch: loss(scorer(batch)),
            SPACE if self.n_classes else SPACE | EPSILON,
            ISSASampler(population_size=POPULATION, generations=self.generations, seed=0),
            population=POPULATION,
            generations=self.generations,
        ).params

    def cross_validate(self) -> None:
        for params in self._sample():
            pipeline = make_pipeline(StandardScaler(), clone(self.model).set_params(**params))
            cross_val_score(pipeline, self.X, self.y, cv=self.cv)

    def agreement(self) -> float:
        """The share of the sample's predicted classes that are scikit-learn's."""
        rows = np.concatenate([test for _, test in self.cv.split(self.X, self.y)])
        same = []
        for params in self._sample():
            pipeline = make_pipeline(StandardScaler(), SVC(break_ties=True, **params))
            theirs = cross_val_predict(pipeline, self.X, self.y, cv=self.cv)[rows]
            same.append(self.scorer([params])[0].argmax(axis=1) == theirs)
        return float(np.mean(same))

    def _sample(self) -> list[dict[str, float]]:
        # One from each stretch of the search: a fixed stride could keep landing on one stage.
        rng = np.random.default_rng(0)
        stretches = np.array_split(np.arange(len(self.candidates)), self.sample)
        return [self.candidates[rng.choice(stretch)] for stretch in stretches]


def search_without_a_cache(case: Case) -> None:
    with tempfile.TemporaryDirectory() as empty:
        subprocess.run(
            [sys.executable, "-c", f"from benchmarks.svm_search import Case; {case!r}.search()"],
            cwd=Path(__file__).parents[1],
            env={**os.environ, "NUMBA_CACHE_DIR": empty},
            check=True,
        )


def timings(full: bool = False) -> Iterator[Timing]:
    small = Case(35, 3, 100, sample=100)
    small.search()
    yield side_by_side(
        f"{small}, first run: start-up and compilation included",
        lambda: search_without_a_cache(small),
        PEER,
        small.cross_validate,
        repeats=1,
        units=small.units,
        clock=time.perf_counter,
    )
    for case in (
        small,
        Case(350, 3, 100 if full else 50, sample=50),
        Case(2000, 3, 100 if full else 3, sample=100 if full else 12),
        Case(35, 0, 100, sample=100),
        Case(350, 0, 100 if full else 20, sample=50),
    ):
        repeats = 3 if case.rows < 100 else 1
        name = f"{case}, {case.agreement():.2%} the same" if case is small else str(case)
        yield side_by_side(
            name, case.search, PEER, case.cross_validate, repeats=repeats, units=case.units
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="run 20 × 100 on every table")
    show(timings(parser.parse_args().full))
