"""A run's ROC and precision-recall curves, and its response to the main indicators."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import precision_recall_curve, roc_curve

from minerisk.arrays import Bools, Floats
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.record import Evaluation
from minerisk.evaluation.response import responses
from minerisk.language import tr
from minerisk.reports.canvas import COLORS, GREY, canvas, legend
from minerisk.reports.page import Chart
from minerisk.reports.run.charts import extremes, short

_MOST_RESPONSES = 4


def roc_chart(evaluation: Evaluation) -> Chart | None:
    if not (classes := _against_the_rest(evaluation.held_out)):
        return None
    with canvas(2.7, 2.7) as sheet:
        sheet.axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=0.8)
        for level, is_class, chances in classes:
            false_positives, true_positives, _ = roc_curve(is_class, chances)
            _unit_curve(sheet.axes, false_positives, true_positives, label=level)
        sheet.axes.set(xlabel=tr("1 − specificity"), ylabel=tr("Sensitivity"))
        caption = tr(
            "Each line sets one class against the rest, on the held-out probabilities of all "
            "splits together. Chance follows the dashed diagonal."
        )
        return sheet.chart("roc", tr("ROC curve"), caption)


def precision_recall_chart(evaluation: Evaluation) -> Chart | None:
    if not (classes := _against_the_rest(evaluation.held_out)):
        return None
    with canvas(2.7, 2.7) as sheet:
        for (level, is_class, chances), color in zip(classes, COLORS, strict=False):
            precision, recall, _ = precision_recall_curve(is_class, chances)
            # Precision does not change linearly between two thresholds.
            _unit_curve(sheet.axes, recall, precision, label=level, drawstyle="steps-post")
            sheet.axes.axhline(is_class.mean(), linestyle="--", color=color, linewidth=0.8)
        sheet.axes.set(xlabel=tr("Recall"), ylabel=tr("Precision"))
        caption = tr(
            "The same probabilities. Chance follows the dashed line, at the class's share."
        )
        return sheet.chart("precision_recall", tr("Precision-recall curve"), caption)


def response_chart(evaluation: Evaluation) -> Chart | None:
    """Partial dependence on the numeric indicators that the model relies on most."""
    data, schema = evaluation.data, evaluation.data.schema
    importances, classes = evaluation.importances.mean(axis=0), _drawn(schema.levels)
    columns = [
        column
        for column in np.argsort(-importances, kind="stable").tolist()
        if importances[column] > 0 and schema.columns[column] not in schema.categories
    ][:_MOST_RESPONSES]
    if not columns or (schema.levels and not classes):
        return None
    values, outputs = responses(evaluation.final.model, data.X, columns)
    with canvas(1.25 * len(columns), 1.4, panels=len(columns), gap=0.25) as sheet:
        for axes, column, x, y in zip(sheet.panels, columns, values, outputs, strict=True):
            if classes:
                axes.plot(x, y[:, classes], label=[short(schema.levels[code]) for code in classes])
            else:
                axes.plot(x, y)
            axes.set_xlabel(short(schema.columns[column], 16))
            axes.locator_params(axis="x", nbins=3)
            if axes is not sheet.axes:
                axes.sharey(sheet.axes)
                axes.tick_params(labelleft=False)
        if classes:
            sheet.axes.set(ylim=(0, 1), ylabel=tr("Probability"))
            legend(sheet.axes)
        else:
            label = short(schema.target)
            if schema.anchor is not None:
                label = tr("Change in {target}", target=label)
            sheet.axes.set_ylabel(label)
            sheet.axes.autoscale(axis="y")
        return sheet.chart(
            "response",
            tr("How the prediction follows the main indicators"),
            tr(
                "Partial dependence of the final model: its mean prediction when one indicator is"
                " set to each value, and the others stay as measured. It shows what the model has"
                " learned, not what changing the indicator would do."
            ),
        )


def _against_the_rest(held: HeldOut) -> list[tuple[str, Bools, Floats]]:
    """For each class to draw: its label, which entries have it, and their probabilities of it."""
    return [
        (short(held.levels[code]), held.actual == code, held.probabilities[:, code])
        for code in _drawn(held.levels)
        if held.probabilities is not None and 0 < np.mean(held.actual == code) < 1
    ]


def _unit_curve(axes: Axes, x: Floats, y: Floats, **style: Any) -> None:
    kept = np.union1d(extremes(y), [0, len(y) - 1])
    axes.plot(x[kept], y[kept], **style)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    legend(axes, columns=3)


def _drawn(levels: Sequence[str]) -> list[int]:
    """Of two classes, the second says it all. More classes than colours could not be told apart."""
    if len(levels) == 2:
        return [1]
    return list(range(len(levels))) if len(levels) <= len(COLORS) else []
