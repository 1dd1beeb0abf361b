"""What each job costs besides its fitting: the report, and logging. The tables are synthetic.

The report's peer draws the same charts plainly, with pyplot and scikit-learn, and writes no page.
Logging's peer records the same parameters, metrics, curve and files, and a pickled SVM.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import ConfusionMatrixDisplay, PrecisionRecallDisplay, RocCurveDisplay
from sklearn.svm import SVC

from benchmarks.harness import Timing, show, side_by_side
from benchmarks.processes import synthetic_survey, workspace
from minerisk.api.jobs import Job, prepare
from minerisk.config.compose import load_config
from minerisk.evaluation.nested import evaluate
from minerisk.evaluation.record import Evaluation
from minerisk.evaluation.response import responses
from minerisk.reports.run.report import write_run_report
from minerisk.tracking import Store, run_record

FILES = Path("files")


def timings() -> Iterator[Timing]:
    with workspace():
        FILES.mkdir()
        store = Store.open()
        for rows in 50, 500:
            synthetic_survey(rows).to_csv("faces.csv", index=False)
            words = [
                "data.path=faces.csv",
                "data.target=hazard",
                "model=svm",
                "optimizer.generations=3",
                "eval.repeats=5",
            ]
            job = prepare(load_config("train", words))
            found = evaluate(job.recipe, job.splitter)
            yield side_by_side(
                f"A run's report and figures, {rows} rows",
                partial(write_run_report, FILES, found, job.config["choices"], ""),
                "the same nine charts in pyplot",
                partial(_plot, found),
            )
            yield side_by_side(
                f"Logging a run with its model, {rows} rows",
                partial(_log, store, job, found),
                "MLflow's fluent API, requirements given",
                partial(_log_fluently, store, job, found),
            )


def _plot(found: Evaluation) -> None:
    held, columns, rates = found.held_out, found.data.schema.columns, found.trade_off
    grades, _ = found.final.model.blend.preparation.grades()
    correct = np.bincount(held.repeat, held.actual == held.predicted) / np.bincount(held.repeat)
    with _chart() as axes:
        axes.plot(correct, "o")
    with _chart() as axes:
        ConfusionMatrixDisplay.from_predictions(
            held.actual, held.predicted, ax=axes, colorbar=False
        )
    with _chart() as axes:
        errors = np.column_stack([rates.missed_hazard_rates, rates.false_alarm_rates])
        axes.plot(errors, "o-", label=["Missed hazards", "False alarms"])
        axes.legend()
    for display in RocCurveDisplay, PrecisionRecallDisplay:
        with _chart() as axes:
            for code, chances in enumerate(held.probabilities.T):
                display.from_predictions(held.actual == code, chances, ax=axes)
    for values in found.importances.mean(axis=0), grades:
        with _chart() as axes:
            axes.barh(columns, values)
    with _chart(panels=4) as panels:
        curves = responses(found.final.model, found.data.X, range(4))
        for axes, x, y in zip(panels, *curves, strict=True):
            axes.plot(x, y)
    with _chart() as axes:
        curves = np.column_stack([found.convergence.best, found.convergence.mean])
        axes.plot(curves, label=["Best", "Mean"])
        axes.legend()


@contextmanager
def _chart(panels: int = 1) -> Iterator[Any]:
    figure, axes = plt.subplots(ncols=panels, sharey=True)
    yield axes
    figure.savefig("chart.svg", bbox_inches="tight")
    plt.close(figure)


def _log(store: Store, job: Job, found: Evaluation) -> None:
    params = run_record.parameters(job.config, job.recipe)
    with store.start_run("faces", "ours", "train", params=params) as run:
        run.log_model(found.final.model)
        run_record.log_results(run, found)
        run.log_metrics(run_record.metrics(found))
        run.log_folder(FILES)


def _log_fluently(store: Store, job: Job, found: Evaluation) -> None:
    import mlflow

    mlflow.set_tracking_uri(store.uri)
    mlflow.set_experiment("faces")
    curve, svm = found.convergence, SVC().fit(np.nan_to_num(found.data.X), found.data.y)
    with mlflow.start_run():
        mlflow.log_params(run_record.parameters(job.config, job.recipe))
        mlflow.log_metrics(run_record.metrics(found))
        for step in range(run_record.CURVE_POINTS):
            mlflow.log_metrics({"best": curve.best[step], "mean": curve.mean[step]}, step)
        mlflow.log_artifacts(str(FILES))
        mlflow.sklearn.log_model(
            svm, name="model", serialization_format="pickle", pip_requirements=[]
        )


if __name__ == "__main__":
    show(timings())
