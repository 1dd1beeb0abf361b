"""The figures of what a run's model relies on, and of how it was tuned and trained."""

import numpy as np
from matplotlib.axes import Axes

from minerisk.arrays import Floats
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.record import Evaluation
from minerisk.language import tr, translatable
from minerisk.recipes.fitness import loss_as_metric
from minerisk.reports.canvas import BLUE, GREY, INK, ORANGE, canvas, label_rows, legend
from minerisk.reports.page import Chart
from minerisk.reports.run.charts import extremes, short

_MOST_COLUMNS = 20
_LOSSES = {
    "brier": translatable("Brier score"),
    "mae": translatable("MAE in standard deviations of the target"),
}


def importance_chart(evaluation: Evaluation) -> Chart:
    schema, importances = (
        evaluation.data.schema,
        np.nan_to_num(evaluation.importances, posinf=0, neginf=0),
    )
    means = importances.mean(axis=0)
    order = np.argsort(-means, kind="stable")[:_MOST_COLUMNS]
    caption = tr(
        "How much worse the held-out predictions get when one indicator's values are shuffled. "
        "This shows what the model relies on, not what causes the hazard, and indicators that "
        "move together share their credit."
    )
    with canvas(3.2, _height(len(order))) as sheet:
        axes, rows = sheet.axes, np.arange(len(order))
        axes.barh(rows, means[order], 0.7, color=BLUE)
        if len(importances) > 1:
            low, high = np.quantile(importances[:, order], [0.1, 0.9], axis=0)
            axes.hlines(rows, low, high, color=INK, linewidth=0.8)
            caption += " " + tr("A line spans the middle 80% of the splits.")
        loss = "brier" if schema.levels else "rmse"
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set_xlabel(tr("Rise in held-out {loss:tr}", loss=describe(loss).label))
        label_rows(axes, [short(schema.columns[column]) for column in order])
        caption += _only_first(len(means))
        return sheet.chart("importance", tr("Which indicators the model relies on"), caption)


def ranking_chart(evaluation: Evaluation) -> Chart | None:
    grades, kept = evaluation.final.model.blend.preparation.grades()
    if grades is None:
        return None
    order = np.argsort(-grades, kind="stable")[:_MOST_COLUMNS]
    with canvas(3.2, _height(len(order))) as sheet:
        axes = sheet.axes
        for label, among, fill in ((tr("Kept"), kept, BLUE), (tr("Left out"), ~kept, "none")):
            if len(rows := np.flatnonzero(among[order])):
                axes.barh(rows, grades[order][rows], 0.7, color=fill, ec=BLUE, lw=0.8, label=label)
        for row, grade in enumerate(grades[order]):
            axes.text(max(grade, 0), row, f" {grade:.3f}", va="center")
        if getattr(evaluation.recipe.selector, "against_chance", False):
            axes.set_xlabel(tr("Grey relational grade, in standard deviations above chance"))
        else:
            axes.set(xlim=(0, 1), xlabel=tr("Grey relational grade"))
        label_rows(axes, [short(evaluation.data.schema.columns[column]) for column in order])
        if not kept.all():
            legend(axes)
        return sheet.chart(
            "feature_ranking",
            tr("Grey relational ranking"),
            tr(
                "How closely each indicator follows the target, on all rows. The final model keeps "
                "{kept:,} of {n:count indicator}; each split ranked its own training rows.",
                kept=kept.sum(),
                n=len(kept),
            )
            + _only_first(len(kept)),
        )


def convergence_chart(evaluation: Evaluation) -> Chart | None:
    if (curve := evaluation.convergence) is None:
        return None
    metric = evaluation.recipe.metric
    tuned = next(member.name for member in evaluation.recipe.members if member.tuning)
    best, mean = loss_as_metric(metric, curve.best), loss_as_metric(metric, curve.mean)
    rises = loss_as_metric(metric, np.zeros(1)).item() > 0
    with canvas(height=2.0) as sheet:
        axes = sheet.axes
        _curve(axes, mean, ORANGE, tr("Mean of the latest population"))
        _curve(axes, best, BLUE, tr("Best so far"))
        if not rises:
            _log_if_wide(axes, np.r_[best, mean])
        axes.set(xlabel=tr("Evaluations"), ylabel=tr("Inner cross-validation fitness"))
        legend(axes)
        loss = _LOSSES.get(metric, translatable("RMSE in standard deviations of the target"))
        reading = tr("it is the {loss:tr}, so lower is better", loss=loss)
        if rises:
            reading = tr("higher is better")
        return sheet.chart(
            "convergence",
            tr("Convergence of the search for the {name} model", name=tuned),
            tr(
                "Fitness on the inner folds of the training rows, averaged over the splits; "
                "{reading}. The search picks whatever suits those folds, so its best fitness can "
                "overstate what the model will do on new rows.",
                reading=reading,
            ),
        )


def loss_chart(evaluation: Evaluation) -> Chart | None:
    curves = {
        part.name: np.asarray(part.loss_curve)
        for part in evaluation.final.model.blend.members
        if part.loss_curve is not None and len(part.loss_curve)
    }
    if not curves:
        return None
    with canvas(height=2.0) as sheet:
        axes = sheet.axes
        for name, losses in curves.items():
            _curve(axes, losses, None, name)
        _log_if_wide(axes, np.concatenate(list(curves.values())))
        axes.set(xlabel=tr("Training step"), ylabel=tr("Training loss"))
        if len(curves) > 1:
            legend(axes)
        return sheet.chart(
            "loss_curve",
            tr("Training loss of the final network"),
            tr(
                "Measured on the rows that it learns from. A level end shows that training had "
                "settled, not that the network predicts well."
            ),
        )


def _curve(axes: Axes, values: Floats, color: str | None, label: str) -> None:
    kept = np.union1d(extremes(values), [0, len(values) - 1])
    axes.plot(kept + 1, values[kept], color=color, label=label)
    axes.locator_params(axis="x", integer=True)


def _log_if_wide(axes: Axes, losses: Floats) -> None:
    """One diverged candidate, or the first steps, would flatten the rest of a linear plot."""
    losses = losses[np.isfinite(losses)]
    if len(losses) and 0 < 30 * losses.min() < losses.max():
        axes.set_yscale("log")


def _height(rows: int) -> float:
    return 0.2 + 0.22 * rows


def _only_first(columns: int) -> str:
    if columns <= _MOST_COLUMNS:
        return ""
    return " " + tr("The first {drawn} of {n:,} are drawn.", drawn=_MOST_COLUMNS, n=columns)
