"""The figures of a run's held-out predictions. Their size does not grow with the table."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import NullLocator, PercentFormatter

from minerisk.arrays import Floats, Ints
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.phrases import capital
from minerisk.evaluation.record import Evaluation
from minerisk.language import tr
from minerisk.reports.canvas import (
    BLUE,
    GREY,
    INK,
    RED,
    SKY,
    canvas,
    label_rows,
    legend,
    one_line,
)
from minerisk.reports.page import Chart
from minerisk.reports.run.numbers import reference_labels

_MOST_CLASSES_COUNTED = 15
# Finer than these, marks would only hide each other.
_CELLS_ACROSS, _STRETCHES = 90, 400


def short(label: str, longest: int = 40) -> str:
    """Cut in the middle, since long headers tend to differ at their ends."""
    label, half = one_line(label), longest // 2
    return label if len(label) <= longest else f"{label[:half]}…{label[1 - half :]}"


def split_chart(evaluation: Evaluation, losses: Losses) -> Chart | None:
    name = evaluation.recipe.metric
    if name not in evaluation.estimates:
        return None
    metric, estimates = describe(name), {tr("Model"): evaluation.estimates[name]}
    for reference, label in reversed(reference_labels(evaluation.references).items()):
        if name in evaluation.references[reference]:
            estimates[capital(label)] = evaluation.references[reference][name]
    table = np.array([(each.mean, each.low, each.high) for each in estimates.values()])
    splits = losses.by_split * (-1 if metric.higher_is_better else 1)
    splits = splits[np.isfinite(splits)] if len(splits) > 1 else splits[:0]
    shown = np.r_[table[np.isfinite(table)], splits]
    margin = 0.05 * (np.ptp(shown) or abs(shown[0]) or 1)
    limits = shown.min() - margin, shown.max() + margin
    mean, low, high = table.clip(*limits).T
    first_row = 1 if len(splits) else 0
    rows, labels = first_row + np.arange(len(mean)), list(estimates)
    caption = tr("Each diamond is a held-out score, and its line the 95% interval.")
    with canvas(height=0.2 + 0.3 * (rows[-1] + 1)) as sheet:
        axes = sheet.axes
        if len(splits):
            # Spread evenly up and down, so that equal scores show how many they are.
            offsets = 0.7 * (np.arange(len(splits)) * 0.618 % 1 - 0.5)
            axes.plot(np.sort(splits), offsets, "o", color=BLUE, alpha=0.5, ms=4, mew=0)
            labels.insert(0, tr("Model, each split"))
            caption += " " + tr(
                "The dots are the model's scores on {n:count split}.", n=len(splits)
            )
        axes.hlines(rows, low, high, colors=[BLUE] + [GREY] * (len(rows) - 1))
        axes.plot(mean[:1], rows[:1], "D", color=BLUE, markersize=7)
        axes.plot(mean[1:], rows[1:], "D", color=GREY)
        label = tr("Held-out {metric:tr} ({way:tr})", metric=metric.label, way=metric.direction)
        axes.set(xlim=limits, xlabel=label)
        axes.grid(axis="x")
        label_rows(axes, labels)
        return sheet.chart("split_scores", tr("The model against simpler predictions"), caption)


def confusion_chart(evaluation: Evaluation) -> Chart:
    held = evaluation.held_out
    size, labels = len(held.levels), [short(level) for level in held.levels]
    counts = np.bincount(held.actual * size + held.predicted, minlength=size**2).reshape(size, -1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    actual, predicted = np.nonzero(counts)
    # Indexed by the sign of the error: right, too dangerous, too safe.
    hues = np.array([to_rgb(c) for c in ((SKY, GREY, RED if held.ordered else GREY))])
    depth = 0.25 + 0.6 * shares[actual, predicted, None]
    colors = 1 - depth * (1 - hues[np.sign(predicted - actual)])
    cell = max(0.2, min(0.9, 5.4 / size))
    with canvas(cell * size, min(cell, 0.45) * size) as sheet:
        axes, edges = sheet.axes, np.arange(size + 1) - 0.5
        for row, column, color in zip(actual.tolist(), predicted.tolist(), colors, strict=True):
            axes.fill(
                edges[column + np.array([0, 1, 1, 0])],
                edges[[row, row, row + 1, row + 1]],
                fc=color,
                ec="w",
            )
            if size <= _MOST_CLASSES_COUNTED:
                axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center")
        label_rows(axes, labels)
        _label_columns(axes, labels, slant=0.13 * max(map(len, labels)) > cell)
        axes.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]])
        axes.set_title(tr("True class (rows) and predicted class (columns)"), pad=8)
        caption = tr(
            "Held-out predictions over all splits. Blue is right, and the deeper the colour, the "
            "larger the share of that true class."
        )
        if held.ordered:
            caption += " " + tr("Red is a missed hazard, and grey a false alarm.")
        return sheet.chart("confusion_matrix", tr("What each class was taken for"), caption)


def trade_off_chart(evaluation: Evaluation) -> Chart | None:
    if (trade := evaluation.trade_off) is None or np.isnan(trade.missed_hazard_rates).all():
        return None
    with canvas(height=2.0) as sheet:
        axes, steps = sheet.axes, np.log(trade.miss_costs)
        axes.plot(steps, trade.missed_hazard_rates, "o-", color=RED, label=tr("Missed hazards"))
        axes.plot(steps, trade.false_alarm_rates, "s-", color=GREY, label=tr("False alarms"))
        if cost := evaluation.recipe.miss_cost:
            label = tr("This run: {cost:g}", cost=cost)
            axes.axvline(np.log(cost), color=INK, lw=0.8, ls="--", label=label)
        else:
            for name, color in (("missed_hazard_rate", RED), ("false_alarm_rate", GREY)):
                if own := evaluation.estimates.get(name):
                    label = tr("This run") if color == GREY else ""
                    axes.axhline(own.mean, color=color, lw=0.8, ls="--", label=label)
        axes.set_xticks(steps, [f"{each:g}" for each in trade.miss_costs])
        axes.set_xlabel(tr("miss_cost: how many false alarms one missed hazard is worth"))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y")
        legend(axes)
        return sheet.chart(
            "trade_off",
            tr("Missed hazards against false alarms"),
            tr(
                "The same held-out probabilities, labelled at other values of miss_cost. To miss "
                "fewer hazards at the price of more alarms, train again with a higher one."
            ),
        )


def agreement_chart(evaluation: Evaluation) -> Chart:
    held, target = evaluation.held_out, short(evaluation.data.schema.target)
    with canvas(3.2, 3.2) as sheet:
        axes, ends = sheet.axes, [held.actual.min(), held.actual.max()]
        axes.plot(ends, ends, color=GREY, linewidth=0.8, linestyle="--")
        thinned = _dots(axes, held.actual, held.predicted)
        axes.set(xlabel=tr("Actual {target}", target=target), ylabel=tr("Predicted"))
        return sheet.chart(
            "predicted_vs_actual",
            tr("Predicted against actual"),
            tr(
                "Each dot is a held-out prediction. A perfect one lies on the dashed line, and one "
                "below it is too low."
            )
            + thinned,
        )


def error_chart(evaluation: Evaluation) -> Chart:
    held = evaluation.held_out
    errors = np.abs(held.predicted - held.actual)
    with canvas(height=1.8) as sheet:
        axes = sheet.axes
        if held.horizon is None:
            caption = tr("A row has a dot for each split that held it out.")
            caption += _dots(axes, held.row, errors)
            axes.set_xlabel(tr("Row, from 0"))
        else:
            kept = extremes(errors)
            axes.plot(kept, errors[kept], color=BLUE, linewidth=0.7)
            caption = tr("Errors that grow with time suggest that conditions have changed.")
            axes.set_xlabel(tr("Held-out rows, in time order"))
        axes.locator_params(axis="x", integer=True)
        axes.set(ylim=(0, None), ylabel=tr("Absolute error"))
        return sheet.chart("absolute_errors", tr("The error on each row"), caption)


def extremes(values: Floats) -> Ints:
    """The places of the lowest and highest value in each short stretch, so that no peak is lost."""
    stretch = np.arange(len(values)) * _STRETCHES // len(values)
    order, sizes = np.lexsort((values, stretch)), np.unique(stretch, return_counts=True)[1]
    return np.union1d(order[sizes.cumsum() - sizes], order[sizes.cumsum() - 1])


def _dots(axes: Axes, x: Floats | Ints, y: Floats) -> str:
    """Of very many, one for each occupied cell of a fine grid, which keeps every outlier."""
    points = np.column_stack([x, y])
    points = points[np.isfinite(y)]
    crowded = len(points) > 1500
    if crowded:
        cells = (points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-300) * _CELLS_ACROSS
        points = points[np.unique(cells.astype(int) @ [_CELLS_ACROSS + 1, 1], return_index=True)[1]]
    axes.plot(*points.T, "o", color=BLUE, alpha=0.55, mew=0, ms=3 if len(y) > 200 else 5)
    return " " + tr("Dots that would overlap are drawn once.") if crowded else ""


def _label_columns(axes: Axes, labels: list[str], *, slant: bool) -> None:
    axes.xaxis.set_major_locator(NullLocator())
    below = axes.get_xaxis_text1_transform(5)[0]
    for column, label in enumerate(labels):
        axes.text(
            column,
            0,
            label,
            transform=below,
            va="top",
            ha="right" if slant else "center",
            rotation=45 if slant else 0,
            rotation_mode="anchor",
        )
