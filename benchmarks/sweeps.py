"""Sweeps through the real command: two workers against one, resuming, and the cost of tracking.

These are wall times of whole processes, so they need two idle cores, and several minutes.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Timing, measure, show
from benchmarks.processes import minerisk, workspace

# Each of the 32 jobs is the paper's search (20 × 100) on 6 of its 50 splits.
PARALLEL = [
    "experiment=outburst_paper",
    "eval.repeats=6",
    "optimizer=issa,ssa,ga,pso",
    "features=group1,group2,group3,group4",
    "imputer=mcmc,knn",
]
# A full cross of groups, so that no two of the 100 jobs are composed alike.
SMALL = [
    "eval.repeats=2",
    "eval.folds=2",
    "optimizer.population=4",
    "optimizer.generations=2",
    "model=svm,linear",
    "imputer=mean,knn",
    "optimizer=issa,ssa,ga,pso,random",
    "features=all,grey,group2,group3,group4",
    "jobs=1",
]


def timings() -> Iterator[Timing]:
    with workspace():
        # Creates the store and fills Numba's cache, which neither side should pay for.
        _sweep(["experiment=outburst_paper", "eval.repeats=1", "jobs=1"])

        fresh, peak = _sweep([*SMALL, "output=small"])
        files = list(Path("small").glob("*/metrics.json"))
        fitting = sum(json.loads(file.read_bytes())["seconds"] for file in files)
        case = "A sweep's job, less its fitting: Hydra, tracking, figures, its share of start-up"
        yield Timing(case, (fresh - fitting) / len(files), None, None, peak)

        resumed, peak = _sweep(SMALL)
        yield Timing("Resume a finished 100-job sweep", resumed, "running it", fresh, peak)

        one, _ = _sweep([*PARALLEL, "jobs=1"])
        two, peak = _sweep([*PARALLEL, "jobs=2", "hydra/launcher=joblib", "rerun=true"])
        yield Timing("A 32-job sweep on two workers", two, "one worker", one, peak)


def _sweep(words: list[str]) -> tuple[float, int]:
    return measure(minerisk("train", "-m", *words))


if __name__ == "__main__":
    show(timings())
