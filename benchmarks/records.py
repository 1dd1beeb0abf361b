"""What each job costs besides its fitting: the report, and logging. The tables are synthetic.

The report's peer draws as many plain pyplot charts, and writes no page. Logging's peer records the
same parameters, metrics, curve and files, and a pickled SVM.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import ConfusionMatrixDisplay

from benchmarks.harness import Timing, show, side_by_side
from benchmarks.processes import synthetic_faces, workspace
from minerisk.api.jobs import Job, prepare
from minerisk.config.compose import load_config
from minerisk.evaluation.nested import evaluate
from minerisk.evaluation.record import Evaluation
from minerisk.reports.run.report import write_run_report
from minerisk.tracking import Store, run_record

FILES = Path("files")


def timings() -> Iterator[Timing]:
    with workspace():
        FILES.mkdir()
        store = Store.open()
        for rows in 50, 500:
            synthetic_faces(rows).to_csv("faces.csv", index=False)
            words = [
                "data.path=faces.csv",
                "model=svm",
                "optimizer.generations=3",
                "eval.repeats=5",
            ]
            job = prepare(load_config("train", words))
            found = evaluate(job.recipe, job.splitter)
            yield side_by_side(
                f"A run's report and figures, {rows} rows",
                partial(write_run_report, FILES, found, job.config["choices"], ""),
                "six pyplot charts",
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
    for draw in (
        lambda axes: axes.plot(correct, "o"),
        lambda axes: ConfusionMatrixDisplay.from_predictions(held.actual, held.predicted, ax=axes),
        lambda axes: axes.plot(rates.false_alarm_rates, rates.missed_hazard_rates, "o-"),
        lambda axes: axes.barh(columns, found.importances.mean(axis=0)),
        lambda axes: axes.barh(columns, grades),
        lambda axes: axes.plot(np.column_stack([found.convergence.best, found.convergence.mean])),
    ):
        figure, axes = plt.subplots()
        draw(axes)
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
    curve, svm = found.convergence, found.final.model.blend.members[0].estimator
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
