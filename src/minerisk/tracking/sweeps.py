"""What a sweep's parent run keeps about its jobs, and the searches that they made."""

import io
import json
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from minerisk.errors import InputError
from minerisk.tracking import ActiveRun, RunInfo, Store

FINGERPRINT = "fingerprint"
"""The tag by which a sweep finds the run for a job, whichever sweep made that run."""

SweptRuns = list[tuple[dict[str, str], RunInfo]]
"""Each job's swept values, and its run. Jobs that are the same fit share a run."""

_MOST_SEARCHES = 8


def log_jobs(
    parent: ActiveRun, jobs: Sequence[tuple[Mapping[str, str], str]], reused: Sequence[str]
) -> None:
    """Keep each job's swept values and fingerprint, and the ids of the runs that are reused."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in (("jobs.json", jobs), ("members.json", reused)):
            Path(scratch, name).write_text(json.dumps(content), encoding="utf-8")
        parent.log_folder(Path(scratch))


def swept_runs(store: Store, sweep: RunInfo, runs: Sequence[RunInfo]) -> SweptRuns:
    """The jobs that have one of these runs. A sweep of release 0.1 kept no list of its jobs."""
    by_fingerprint = {run.tags.get(FINGERPRINT): run for run in runs}
    with suppress(InputError):
        jobs = json.loads(store.read_artifact(sweep, "jobs.json"))
        return [(swept, by_fingerprint[key]) for swept, key in jobs if key in by_fingerprint]
    return []


def searches(
    store: Store, best_first: Sequence[tuple[RunInfo, str]], jobs: SweptRuns
) -> dict[str, pd.DataFrame]:
    """The convergence of a few labelled runs.

    If optimisers were swept, those that share the best run's other values, so that all searched
    the same problem. Otherwise, the best runs.
    """
    labels = {run.id: label for run, label in best_first if "inner_cv_fitness" in run.metrics}
    runs, searched = {run.id: run for run, _ in best_first}, [j for j in jobs if j[1].id in labels]
    if searched:
        best = min(searched, key=lambda job: [*labels].index(job[1].id))[0]
        own = [key for key in best if key.partition(".")[0] == "optimizer"]
        rivals = {
            # `issa` for optimizer=issa, and `mutation=False` for optimizer.sampler.mutation=False.
            run.id: " ".join(f"{key.split('.')[-1]}={swept[key]}" for key in own if key in swept)
            for swept, run in searched
            if all(swept.get(key) == value for key, value in best.items() if key not in own)
        }
        if len(rivals) > 1 and own:
            labels = {run_id: text.replace("optimizer=", "") for run_id, text in rivals.items()}
    curves = {}
    for run_id, label in [*labels.items()][:_MOST_SEARCHES]:
        with suppress(InputError):
            content = store.read_artifact(runs[run_id], "convergence.csv")
            curves[label] = pd.read_csv(io.BytesIO(content))
    return curves
