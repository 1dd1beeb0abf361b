"""The report of a comparison: which run is best, and which cannot be told from it."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from minerisk.evaluation.metrics import describe
from minerisk.evaluation.ranks import MeanRanks
from minerisk.notices import Notice
from minerisk.reports.canvas import BLUE, GREEN, GREY, RED, canvas, label_rows, legend
from minerisk.reports.comparison import charts
from minerisk.reports.comparison.factors import advice, effects_table, ranks_finding, ranks_table
from minerisk.reports.comparison.text import (
    RankedSet,
    cautions,
    findings,
    leaderboard_table,
    pairs_table,
    separate_sets,
)
from minerisk.reports.page import Block, Chart, Conclusion, Section, Tone, write_report

REPORT_FILES = (
    "report.html",
    "critical_difference.svg",
    *(
        f"{name}{suffix}.svg"
        for name in ("significance", "effects", "convergence")
        for suffix in ("", *(f"_{number}" for number in range(1, 20)))
    ),
)
_METHOD = (
    "All runs of a set predicted the same held-out rows, so their errors are compared row by row. "
    "Overlapping intervals therefore do not mean a tie: the paired tests decide.",
    "The Diebold–Mariano test (DM) counts each row once, however often it was held out, and each "
    "mine or face once when the rows are grouped. Nadeau and Bengio's corrected t test compares "
    "the scores of whole splits, allowing for their overlap. A run is called better only when "
    "both agree. For rows in time order DM decides alone, with a variance that allows for runs of "
    "similar errors. Wilcoxon's signed-rank test is shown for reference.",
    "A tie means that these rows cannot tell two runs apart, not that the runs are equal. Among "
    "tied runs, prefer the one that misses fewer hazards, or the simpler one.",
)


def write_comparison(
    folder: Path, sets: Sequence[RankedSet], across: MeanRanks | None = None
) -> list[Path]:
    if len(sets) == 1:
        (ranked,) = sets
        sections = _sections(ranked, "")
        title, conclusion, lineage = ranked.title, _conclusion(ranked), ranked.lineage
    else:
        sections = [_set_section(ranked, index) for index, ranked in enumerate(sets, 1)]
        title = f"{len(sets)} sets of runs"
        details = [f"{ranked.title}: {findings(ranked)[0]}" for ranked in sets]
        headline = separate_sets(sets)
        if across:
            blocks: list[Block] = [charts.critical_difference_chart(across), ranks_table(across)]
            sections.insert(0, Section(Notice("sweeps.across"), blocks))
            headline, details = ranks_finding(across), [headline, *details]
        conclusion = Conclusion(headline, details, cautions=_merged_cautions(sets))
        lineage = {
            each.title: "; ".join(f"{name}: {value}" for name, value in each.lineage.items())
            for each in sets
        }
    return write_report(
        folder, f"Comparison: {title}", conclusion, sections, method=_METHOD, lineage=lineage
    )


def _conclusion(ranked: RankedSet) -> Conclusion:
    board = ranked.board
    headline, *details = findings(ranked)
    numbers = {f"Best {describe(board.metric).label}": ranked.number(board.best.run.score.mean)}
    numbers |= {
        name.capitalize(): ranked.number(score) for name, score in ranked.references.items()
    }
    if board.best.run.missed_hazard_rate is not None:
        numbers["Hazards it missed"] = f"{board.best.run.missed_hazard_rate:.1%}"
    if len(numbers) < 4:
        numbers["Runs compared"] = str(len(board.standings))
    tone: Tone = "neutral" if board.best.has_skill else "warning"
    return Conclusion(headline, details + advice(ranked), numbers, cautions(ranked), tone)


def _merged_cautions(sets: Sequence[RankedSet]) -> list[str]:
    titles = defaultdict(list)
    for ranked in sets:
        for text in cautions(ranked):
            titles[text].append(ranked.title)
    return [
        f"{'Every set' if len(among) == len(sets) else ', '.join(among)}: {text}"
        for text, among in titles.items()
    ]


def _set_section(ranked: RankedSet, index: int) -> Section:
    blocks = [block for section in _sections(ranked, f"_{index}") for block in section.blocks]
    return Section(ranked.title, [" ".join(findings(ranked) + advice(ranked)), *blocks])


def _sections(ranked: RankedSet, suffix: str) -> list[Section]:
    effects: list[Block | None] = [
        charts.effects_chart(ranked, f"effects{suffix}"),
        effects_table(ranked),
    ]
    ranking: list[Block] = [
        _significance_chart(ranked, f"significance{suffix}"),
        leaderboard_table(ranked),
    ]
    searches = [charts.convergence_chart(ranked, f"convergence{suffix}")]
    return [
        Section(Notice("sweeps.factors"), effects),
        Section(Notice("sweeps.searches"), searches),
        Section("Leaderboard", ranking),
        Section("Pairwise tests", [pairs_table(ranked)] if ranked.board.pairs else []),
    ]


def _significance_chart(ranked: RankedSet, name: str) -> Chart:
    standings, metric = ranked.board.standings[: charts.MOST_DRAWN], describe(ranked.board.metric)
    scores = [standing.run.score for standing in standings]
    mean, low, high = np.array([(score.mean, score.low, score.high) for score in scores]).T
    rows = np.arange(len(standings))
    worse = np.array([standing.worse_than_best for standing in standings])
    kinds = (
        ("Best", rows == 0, GREEN, "D"),
        ("Cannot be told from the best", (rows > 0) & ~worse, BLUE, "o"),
        ("Significantly worse", worse, RED, "X"),
    )
    with canvas(width=3.6, height=0.3 + 0.26 * len(rows)) as sheet:
        axes = sheet.axes
        for label, among, color, marker in kinds:
            if among.any():
                axes.hlines(rows[among], low[among], high[among], color=color)
                axes.plot(mean[among], rows[among], marker, color=color, label=label, markersize=7)
        for (reference, score), style in zip(ranked.references.items(), ("--", ":"), strict=False):
            axes.axvline(score, color=GREY, linestyle=style, label=reference.capitalize())
        label_rows(axes, [standing.run.label for standing in standings])
        axes.set_xlabel(f"Held-out {metric.label} ({metric.direction})")
        axes.grid(axis="x")
        legend(axes, columns=2)
        caption = "Each mark is a run's held-out score, and its line the 95% interval."
        if len(ranked.board.standings) > charts.MOST_DRAWN:
            caption += f" The best {charts.MOST_DRAWN} are drawn; the table lists all."
        return sheet.chart(name, "Which runs can be told from the best", caption)
