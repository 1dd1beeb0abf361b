"""Cold `monitor`, and `promote` of a retrain, on a synthetic table that has doubled in length.

The peer keeps a 200-tree forest. It looks once, with no allowance for looking every day, and
promotes without checking that the old rows are intact.
"""

from collections.abc import Iterator

from benchmarks.harness import Timing, measure, show
from benchmarks.processes import minerisk, race, script, synthetic_survey, workspace
from minerisk.api.jobs import prepare
from minerisk.config.compose import load_config
from minerisk.workflows.promote import promote
from minerisk.workflows.train import train


def timings() -> Iterator[Timing]:
    with workspace():
        for rows in 150, 1500:
            name, old, new = f"survey{rows}", f"old{rows}.csv", f"new{rows}.csv"
            promote(_train(old, rows), name=name)
            retrain = _train(new, 2 * rows)
            script("train_forest", old, name)()
            if rows == 150:
                script("look_after", "promote", old, new, name)()  # Creates its store.
            yield race(
                f"`monitor`, {rows:,} new rows",
                minerisk("monitor", new, "--model", name),
                "SciPy and MLflow",
                script("look_after", "monitor", old, new, name),
            )
            yield race(
                f"`promote` a retrain, {2 * rows:,} rows",
                minerisk("promote", retrain, "--name", name),
                "SciPy and MLflow",
                script("look_after", "promote", old, new, name),
            )
        seconds, peak = measure(minerisk("export", retrain))
        yield Timing("`export` a run's figures as PNG and PDF", seconds, None, None, peak)


def _train(file: str, rows: int) -> str:
    synthetic_survey(rows).to_csv(file, index=False)
    words = ["data=table", f"data.path={file}", "data.target=hazard", "eval.repeats=5", "jobs=1"]
    return train(prepare(load_config("train", words))).run_id


if __name__ == "__main__":
    show(timings())
