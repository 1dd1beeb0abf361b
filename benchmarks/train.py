"""`minerisk train` on all cores, from the prompt to the report, beside the usual scripts.

A script would take minutes, so it runs one split of `auto`, or 100 trials of the paper's search.
That time is scaled up to as many as minerisk ran, and divided by the number of cores, as if it
ran perfectly in parallel. Its start-up, final fit and logging count once. The longer table is
synthetic.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from joblib import cpu_count

from benchmarks.harness import Timing, measure, show
from benchmarks.processes import OUTBURST, minerisk, script, synthetic_survey, workspace

PAPER = "experiment=outburst_paper"
TRIALS = 100


def timings() -> Iterator[Timing]:
    with workspace(), tempfile.TemporaryDirectory() as empty:
        script("tune_svm", OUTBURST, "1")()  # Creates its store.
        fixed, search = usual("tune_svm", OUTBURST, str(TRIALS))
        peer = "Optuna, cross_val_score and MLflow", "evaluations", fixed, search / TRIALS
        with patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
            yield _train("The paper's recipe, first run: compiles, makes the store", *peer, PAPER)
        # Fills Numba's usual cache.
        minerisk("train", "-m", "model=auto,svm", "optimizer.generations=2", "eval.repeats=1")()
        yield _train("The paper's recipe: 50 splits of 20 × 100", *peer, PAPER)

        stack = "StackingClassifier and MLflow", "n_splits"
        yield _train("No arguments: `auto`, 50 rows", *stack, *usual("ensemble", OUTBURST))
        synthetic_survey(500).to_csv("survey.csv", index=False)
        words = "data.path=survey.csv", "data.target=hazard"
        yield _train("`auto`, 500 rows", *stack, *usual("ensemble", "survey.csv"), *words)


def usual(name: str, *words: str) -> tuple[float, float]:
    """A script's fixed seconds, and those of the part that is to be scaled up."""
    seconds, _ = measure(script(name, *words))
    part = float(Path("scaled.txt").read_text())
    return seconds - part, part


def _train(case: str, peer: str, unit: str, fixed: float, each: float, *words: str) -> Timing:
    """`unit` is the run's metric that says how many times the peer's `each` is needed."""
    with tempfile.TemporaryDirectory(dir=".") as output:
        seconds, peak = measure(minerisk("train", *words, f"output={Path(output).name}"))
        count = json.loads(Path(output, "metrics.json").read_bytes())[unit]
    return Timing(case, seconds, peer, fixed + each * count / cpu_count(), peak)


if __name__ == "__main__":
    show(timings())
