"""The figures of a sweep: its factors' effects, its searches, and its ranks across data sets."""

from itertools import cycle

import numpy as np

from minerisk.evaluation.metrics import describe
from minerisk.evaluation.ranks import MeanRanks
from minerisk.notices import Notice
from minerisk.reports.canvas import BLUE, COLORS, GREY, INK, canvas, label_rows, legend
from minerisk.reports.comparison.factors import named
from minerisk.reports.comparison.text import RankedSet
from minerisk.reports.page import Chart

MOST_DRAWN = 20


def effects_chart(ranked: RankedSet, name: str) -> Chart | None:
    effects = [each for own in ranked.effects.factors.values() for each in own]
    if not effects:
        return None
    metric = describe(ranked.board.metric)
    with canvas(3.6, 0.2 + 0.22 * len(effects)) as sheet:
        axes = sheet.axes
        axes.axvline(0, color=INK, linewidth=0.8)
        for row, each in enumerate(effects):
            color, marker = (BLUE, "D") if each.is_real else (GREY, "o")
            axes.plot([each.low, each.high], [row, row], color=color)
            axes.plot(each.effect, row, marker, color=color)
        for end in np.cumsum([len(own) for own in ranked.effects.factors.values()])[:-1]:
            axes.axhline(end - 0.5, color=GREY, linewidth=0.4)
        label_rows(axes, [named(each.levels) for each in effects])
        label = Notice("sweeps.effects_axis", metric=metric.label, direction=metric.direction)
        axes.set_xlabel(label)
        return sheet.chart(name, Notice("sweeps.effects"), Notice("sweeps.effects_caption"))


def convergence_chart(ranked: RankedSet, name: str) -> Chart | None:
    if not ranked.searches:
        return None
    # The dashes tell the lines apart in black and white too.
    styles = zip(cycle(COLORS[:6]), cycle(["-", "--", "-.", ":"]))
    with canvas(3.9, 2.6) as sheet:
        axes = sheet.axes
        for (label, curve), (color, dashes) in zip(ranked.searches.items(), styles, strict=False):
            steps = curve["evaluations"]
            axes.plot(steps, curve["best_fitness"], color=color, linestyle=dashes, label=label)
            if "best_q1" in curve:
                axes.fill_between(steps, curve["best_q1"], curve["best_q3"], fc=color, alpha=0.1)
        axes.locator_params(axis="x", integer=True)
        axes.set(xlabel=Notice("sweeps.evaluations"), ylabel=Notice("sweeps.fitness"))
        columns = max(1, 50 // (6 + max(map(len, ranked.searches))))
        legend(axes, columns, title=Notice("sweeps.convergence_key"), alignment="left")
        return sheet.chart(name, Notice("sweeps.convergence"), Notice("sweeps.convergence_caption"))


def critical_difference_chart(across: MeanRanks) -> Chart:
    """Each method's line rises to its mean rank on the axis, and bars join the ties."""
    methods, ranks = [*across.ranks][:MOST_DRAWN], [*across.ranks.values()][:MOST_DRAWN]
    ties = [(a, min(b, len(ranks) - 1)) for a, b in across.ties() if a < len(ranks) - 1]
    top = -0.5 * len(ties) - 1.6
    with canvas(3.6, 0.22 * (len(ranks) - top)) as sheet:
        axes = sheet.axes
        for row, rank in enumerate(ranks):
            axes.plot([0, rank, rank], [row, row, top], color=GREY, linewidth=0.8)
        for place, (first, last) in enumerate(ties):
            height = top + 0.8 + 0.5 * place
            axes.plot([ranks[first], ranks[last]], [height, height], color=BLUE, linewidth=3.5)
        label_rows(axes, [f"{m} ({rank:.2f})" for m, rank in zip(methods, ranks, strict=True)])
        axes.set(xlim=(0.8, np.ceil(ranks[-1]) + 0.1), ylim=(len(ranks) - 0.5, top))
        axes.set_xlabel(f"{Notice('sweeps.mean_rank')} (CD = {across.critical_difference:.2f})")
        axes.xaxis.set(ticks_position="top", label_position="top")
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set_visible(True)
        caption = Notice("sweeps.critical_difference_caption", gap=across.critical_difference)
        return sheet.chart("critical_difference", Notice("sweeps.critical_difference"), caption)
