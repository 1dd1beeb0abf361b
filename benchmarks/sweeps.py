"""Sweeps through the real command, by the wall clock. They need two idle cores.

Each job is the paper's search (20 × 100) on two splits and on all rows. The usual script runs 100
trials, and is scaled up to as many as the sweep scored, with its start-up counted once.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Timing, measure, show
from benchmarks.processes import OUTBURST, minerisk, script, workspace
from benchmarks.train import PAPER, TRIALS, usual

JOBS = [
    PAPER,
    "eval.repeats=2",
    "optimizer=issa,ssa,ga,pso",
    "features=group1,group2,group3,group4",
    "imputer=mcmc,knn",
]
STUDIED = [PAPER, "eval.repeats=1", "optimizer.generations=25", "jobs=1"]


def timings() -> Iterator[Timing]:
    with workspace():
        # These create the stores and fill Numba's cache, which no side should pay for.
        script("tune_svm", OUTBURST, "1")()
        minerisk("train", *STUDIED)()
        fixed, search = usual("tune_svm", OUTBURST, str(TRIALS))

        one, peak = _sweep(*JOBS, "jobs=1", "output=one")
        runs = [json.loads(file.read_bytes()) for file in Path("one").glob("*/metrics.json")]
        scaled = fixed + search / TRIALS * sum(run["evaluations"] for run in runs)
        peer = "Optuna, cross_val_score and MLflow"
        yield Timing(f"A sweep of {len(runs)} jobs, on one core", one, peer, scaled, peak)
        two, peak = _sweep(*JOBS, "jobs=2", "hydra/launcher=joblib", "rerun=true")
        yield Timing("The same on two workers", two, "one worker", one, peak)
        resumed, peak = _sweep(*JOBS)
        yield Timing("Resuming it once it has finished", resumed, "running it", one, peak)

        without, _ = measure(minerisk("train", *STUDIED))
        seconds, peak = measure(minerisk("train", *STUDIED, "studies=true"))
        yield Timing("A run of 1,000 trials with `studies=true`", seconds, "without", without, peak)


def _sweep(*words: str) -> tuple[float, int]:
    return measure(minerisk("train", "-m", *words))


if __name__ == "__main__":
    show(timings())
