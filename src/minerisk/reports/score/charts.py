"""The figures of a risk ranking. Long tables show their most dangerous sites."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.ticker import MaxNLocator

from minerisk.language import tr
from minerisk.reports.canvas import (
    BLUE,
    COLORS,
    GREY,
    INK,
    ORANGE,
    RED,
    SKY,
    canvas,
    label_rows,
    legend,
    one_line,
)
from minerisk.reports.page import Chart
from minerisk.reports.score.tables import weight_sets
from minerisk.reports.score.text import only_first, trial
from minerisk.risk.assessment import Assessment
from minerisk.risk.steps import weight_steps

_MOST_SITES = 30
# In inches. A wider figure would shrink on a phone until its labels could not be read.
_WIDTH = 3.3
_MOST_PERIOD_LABELS = 4
_YELLOW = COLORS[-1]


def trend_chart(assessment: Assessment) -> Chart | None:
    if (trends := assessment.trends) is None or not trends.table["trend"].count():
        return None
    sites, scorer = trends.latest["site"].head(len(COLORS)), assessment.scorer
    history = trends.table[trends.table["site"].isin(sites)]
    times, firsts = np.unique(trends.times[history.index], return_index=True)
    labelled = np.unique(np.linspace(0, len(times) - 1, _MOST_PERIOD_LABELS).round().astype(int))
    with canvas(_WIDTH, 2.3) as sheet:
        axes, lines = sheet.axes, []
        for site in sites:
            own = history[history["site"] == site]
            places = np.searchsorted(times, trends.times[own.index])
            lines += axes.plot(places, own["closeness"], marker="o" if len(own) <= 24 else "")
        for cut, name in zip(scorer.cuts_, scorer.grades_[1:], strict=True):
            axes.axhline(cut, color=INK, linewidth=0.7, linestyle="--")
            axes.text(
                1.01, cut, one_line(tr(name)), transform=axes.get_yaxis_transform(), va="bottom"
            )
        axes.set_xticks(labelled, history["period"].iloc[firsts[labelled]])
        axes.set(ylim=(0, 1.02), ylabel=tr("Closeness"))
        labels = [one_line(site) for site in sites]
        legend(axes, 4 if max(map(len, labels)) < 8 else 2, handles=lines, labels=labels)
        rest = only_first(len(trends.latest), len(COLORS), "trends.csv")
        return sheet.chart(
            "trends",
            tr("Each site's risk, period by period"),
            tr("Dashed lines part the bands.") + " " + rest,
        )


def ranking_chart(assessment: Assessment) -> Chart:
    sites = assessment.ranked.head(_MOST_SITES).reset_index()
    with canvas(_WIDTH, _height(len(sites))) as sheet:
        axes = sheet.axes
        bars, labels = [], []
        for band, color in reversed(_band_colors(assessment).items()):
            if len(members := sites[sites["band"] == band]):
                bars.append(axes.barh(members.index, members["closeness"], 0.7, color=color))
                labels.append(one_line(tr(band)))
        for cut in assessment.scorer.cuts_:
            axes.axvline(cut, color=INK, linewidth=0.7, linestyle="--")
        for row, closeness in enumerate(sites["closeness"]):
            axes.text(1.02, row, f"{closeness:.3f}", va="center")
        axes.set(xlim=(0, 1), xlabel=tr("Closeness"))
        label_rows(axes, list(sites["site"]))
        legend(axes, handles=bars, labels=labels)
        return sheet.chart(
            "ranking",
            tr("Risk of each site"),
            tr(
                "A site would score 1 with the worst value on every indicator, and 0 with the "
                "safest. Dashed lines part the bands; a gap, a limit or an extreme value can raise "
                "a band."
            )
            + _rest(assessment),
        )


def driver_chart(assessment: Assessment) -> Chart:
    sites = assessment.ranked.head(_MOST_SITES)
    parts = assessment.scorer.contributions(assessment.filled[sites.index])
    order = np.argsort(-parts.sum(axis=0), kind="stable")
    named, others = order[: len(COLORS)], order[len(COLORS) :]
    layers = [
        (one_line(assessment.scorer.indicators_[column]), parts[:, column], color)
        for column, color in zip(named, COLORS, strict=False)
    ]
    if others.size:
        layers.append((tr("the other {n}", n=others.size), parts[:, others].sum(axis=1), GREY))
    with canvas(_WIDTH, _height(len(sites))) as sheet:
        axes, left, bars = sheet.axes, np.zeros(len(sites)), []
        for _, widths, color in layers:
            bars.append(
                axes.barh(range(len(sites)), widths, 0.7, left, color=color, ec="w", lw=0.5)
            )
            left = left + widths
        axes.set(xlim=(0, 1), xlabel=tr("Closeness"))
        label_rows(axes, list(sites["site"]))
        labels = [label for label, _, _ in layers]
        legend(axes, 2 if max(map(len, labels)) < 20 else 1, handles=bars, labels=labels)
        return sheet.chart(
            "drivers",
            tr("What each score is made of"),
            tr(
                "A long piece is an indicator that has both a heavy weight and a bad value at "
                "that site."
            )
            + _rest(assessment),
        )


def weight_chart(assessment: Assessment) -> Chart:
    weights, sets = weight_steps(assessment), weight_sets(assessment)
    thickness = 0.78 / len(sets)
    with canvas(_WIDTH, _height(len(weights) * (1 + len(sets)) / 2)) as sheet:
        axes = sheet.axes
        colors = (SKY, ORANGE, BLUE)[-len(sets) :]
        for place, (column, label) in enumerate(sets.items()):
            rows = np.arange(len(weights)) + (place - (len(sets) - 1) / 2) * thickness
            axes.barh(rows, weights[column], thickness, color=colors[place], label=label)
        axes.set_xlabel(tr("Weight"))
        axes.grid(axis="x")
        label_rows(axes, list(weights["indicator"]))
        if len(sets) > 1:
            legend(axes)
        return sheet.chart(
            "weights",
            tr("How much each indicator counts"),
            tr("The scores use the combined weights.")
            if len(sets) > 1
            else tr("The weights add up to 1."),
        )


def stability_chart(assessment: Assessment) -> Chart | None:
    if len(assessment.ranked) == 1:
        return None
    sites, stability = assessment.ranked.head(_MOST_SITES), assessment.stability
    rows = np.arange(len(sites))
    highest, lowest = stability.highest[rows], stability.lowest[rows]
    with canvas(_WIDTH, _height(len(sites))) as sheet:
        axes = sheet.axes
        label = tr("range in 90% of trials")
        axes.barh(rows, lowest - highest + 0.6, 0.6, highest - 0.3, color=SKY, label=label)
        axes.plot(sites["rank"].to_numpy(int), rows, "o", color=INK, label=tr("rank given"))
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
        axes.set(xlim=(0.4, lowest.max() + 0.6), xlabel=tr("Rank (1 is the most at risk)"))
        axes.grid(axis="x")
        label_rows(axes, list(sites["site"]))
        legend(axes)
        return sheet.chart(
            "stability",
            tr("How far each rank can move"),
            tr(
                "From {n:,} trials with {trial}. Sites whose bars overlap could be in either "
                "order. Errors in the measurements would add to this.",
                n=stability.draws,
                trial=trial(assessment),
            )
            + _rest(assessment),
        )


def _band_colors(assessment: Assessment) -> dict[str, str]:
    grades = assessment.scorer.grades_
    stops = [SKY, ORANGE, RED] if len(grades) <= 3 else [SKY, _YELLOW, ORANGE, RED]
    shades = LinearSegmentedColormap.from_list("bands", stops, len(grades))
    return {name: to_hex(shades(level)) for level, name in enumerate(grades)}


def _rest(assessment: Assessment) -> str:
    return " " + only_first(len(assessment.ranked), _MOST_SITES)


def _height(rows: float) -> float:
    return 0.22 * rows + 0.15
