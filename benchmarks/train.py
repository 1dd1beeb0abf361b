"""`minerisk train` on all cores, from the prompt to the report, beside the usual script.

The script would take most of an hour, so it runs a sample of the trials on one split. Their time is
scaled up to as many candidates as minerisk scored, and divided by the number of cores, as if it
ran perfectly in parallel. Its start-up and logging count once. The longer table is synthetic.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from joblib import cpu_count

from benchmarks.harness import Timing, measure, show
from benchmarks.processes import OUTBURST, minerisk, script, synthetic_faces, workspace

PAPER = "experiment=outburst_paper"
TRIALS = 100


def timings() -> Iterator[Timing]:
    with workspace(), tempfile.TemporaryDirectory() as empty:
        script("tune_svm", OUTBURST, "1")()  # Creates its store.
        usual = _usual_script(OUTBURST)
        with patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
            case = "The paper's recipe, first run: compiles, and creates the store"
            yield _train(case, usual, PAPER)
            yield _train("The paper's recipe: 50 splits of 20 × 100", usual, PAPER)
            yield _train("Its four optimisers", usual, "-m", PAPER, "optimizer=issa,ssa,ga,pso")

            seconds, peak = measure(minerisk("train"))
            yield Timing("No arguments: `model=auto`, 50 splits", seconds, None, None, peak)

            synthetic_faces(500).to_csv("faces.csv", index=False)
            yield _train(
                "The paper's recipe on 500 rows, 3 splits",
                _usual_script("faces.csv"),
                *(PAPER, "data.path=faces.csv", "eval.repeats=3"),
            )


def _usual_script(table: str) -> tuple[float, float]:
    """Its fixed seconds, and those for each candidate."""
    seconds, _ = measure(script("tune_svm", table, str(TRIALS)))
    search = float(Path("search.txt").read_text())
    return seconds - search, search / TRIALS


def _train(case: str, usual: tuple[float, float], *words: str) -> Timing:
    with tempfile.TemporaryDirectory(dir=".") as output:
        seconds, peak = measure(minerisk("train", *words, f"output={Path(output).name}"))
        runs = [json.loads(file.read_bytes()) for file in Path(output).rglob("metrics.json")]
    fixed, each = usual
    scaled = fixed + each * sum(run["evaluations"] for run in runs) / cpu_count()
    peer = f"Optuna, cross_val_score and MLflow, scaled up from {TRIALS} trials"
    return Timing(case, seconds, peer, scaled, peak)


if __name__ == "__main__":
    show(timings())
