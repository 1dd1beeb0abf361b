"""A leaderboard in plain words and tables, the same in the terminal and in the report."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from minerisk.evaluation.effects import Effects
from minerisk.evaluation.leaderboard import ALL_PAIRS_UP_TO, Leaderboard, Standing
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.pairs import REFERENCES
from minerisk.evaluation.phrases import capital, format_p, number, p_phrase
from minerisk.prose import counted
from minerisk.reports.page import ReportTable

_MOST_NAMED = 5


@dataclass(frozen=True)
class RankedSet:
    """The runs that share their data, splits and metric."""

    title: str
    board: Leaderboard
    references: dict[str, float]
    """The scores of the baseline and of persistence."""
    links: dict[str, str]
    """Each run's page in the MLflow UI, by its id."""
    lineage: dict[str, str]
    effects: Effects
    searches: dict[str, pd.DataFrame]
    """The convergence.csv of the runs that are drawn together, by their labels."""

    def number(self, value: float) -> str:
        """A score or a difference, to the same decimals as the best score."""
        return number(value, like=self.board.best.run.score.mean)


def separate_sets(sets: Sequence[RankedSet]) -> str:
    return (
        f"These runs differ in their data, splits or metric, so they form {len(sets)} separate "
        "sets. Runs are ranked and tested only within a set."
    )


def findings(ranked: RankedSet) -> list[str]:
    """The answer first, then who cannot be told from the best, then the best's skill."""
    best, *others = ranked.board.standings
    close = [standing.run.label for standing in others if not standing.worse_than_best]
    metric, score = describe(ranked.board.metric).label, number(best.run.score.mean)
    if not others:
        return [f"There is only one run, {best.run.label}. Its {metric} is {score}.", *_skill(best)]
    answer = f"The best {metric}, {score}, comes from {best.run.label}"
    if not close:
        rest = f"{'every' if others[1:] else 'the'} other run"
        return [f"{answer}, which is significantly better than {rest}.", *_skill(best)]
    named = "; ".join(close[:_MOST_NAMED])
    if len(close) > _MOST_NAMED:
        named += f"; and {len(close) - _MOST_NAMED} more"
    worse = len(others) - len(close)
    return [
        f"{answer}, but {counted(len(close), 'run')} cannot be told from it.",
        f"Tied with the best: {named}."
        + (f" Significantly worse: {counted(worse, 'run')}." if worse else ""),
        *_skill(best),
    ]


def cautions(ranked: RankedSet) -> list[str]:
    best, *others = ranked.board.standings
    found = []
    if others:
        found.append(
            f"The best of {len(others) + 1} runs was picked on the same rows that score it, which "
            "flatters it: expect it to do somewhat worse on new rows. Its test against the "
            "baseline allows for that; its score and interval do not."
        )
    close = [each.run for each in (best, *others) if not each.worse_than_best and each.has_skill]
    safest = min(close, key=lambda run: run.missed_hazard_rate or 0, default=best.run)
    ours, theirs = best.run.missed_hazard_rate, safest.missed_hazard_rate
    if ours is not None and theirs is not None and round(theirs, 3) < round(ours, 3):
        found.append(
            f"{safest.label} cannot be told from the best, and misses fewer hazards: "
            f"{theirs:.1%} against {ours:.1%}."
        )
    return found


def leaderboard_table(ranked: RankedSet) -> ReportTable:
    board = ranked.board
    label = describe(board.metric).label
    hazards = board.best.run.missed_hazard_rate is not None
    header = ["Rank", "Run", "Settings", capital(label), "95% interval"]
    if hazards:
        header.append("Missed hazards")
    header += ["Against best", "p", *(f"Beats {name}" for name in board.best.skill)]
    rows = []
    for standing in board.standings:
        run = standing.run
        row = [str(standing.rank), run.id[:8], run.label, ranked.number(run.score.mean)]
        row += [f"{ranked.number(run.score.low)} to {ranked.number(run.score.high)}"]
        if hazards:
            row.append(f"{run.missed_hazard_rate or 0:.1%}")
        row += _against_best(board, standing)
        rows.append(row + ["yes" if skill.shown else "no" for skill in standing.skill.values()])
    for name, score in ranked.references.items():
        rows.append(["", "", name, ranked.number(score)] + [""] * (len(header) - 4))
    return ReportTable(header, rows, highlight=[0])


def pairs_table(ranked: RankedSet) -> ReportTable:
    board = ranked.board
    in_time = board.best.run.held.horizon is not None
    tests = {"DM p": "dm", "Wilcoxon p": "wilcoxon"} | ({} if in_time else {"Corrected t p": "t"})
    verdicts = {"a": "A is better", "b": "B is better", "tie": "tie"}
    rows = [
        [
            pair.a.label,
            pair.b.label,
            ranked.number(pair.a.score.mean - pair.b.score.mean),
            *(format_p(getattr(pair.adjusted, name).p_value) for name in tests.values()),
            verdicts[pair.adjusted.verdict],
        ]
        for pair in board.pairs
    ]
    scope = "Each run against the best" if len(board.standings) > ALL_PAIRS_UP_TO else "Every pair"
    rule = "DM" if in_time else "both DM and the corrected t test"
    return ReportTable(
        ["A", "B", "A − B", *tests, "Verdict"],
        rows,
        caption=f'{scope}, with Holm-adjusted p-values. "Better" needs p < 0.05 from {rule}.',
    )


def _against_best(board: Leaderboard, standing: Standing) -> list[str]:
    if standing is board.best:
        return ["best", ""]
    return ["worse" if standing.worse_than_best else "tie", format_p(standing.p_vs_best)]


def _skill(best: Standing) -> list[str]:
    sentences = []
    for name, skill in best.skill.items():
        test = f"{REFERENCES[name]} ({p_phrase(skill.p_value)})"
        sentences.append(
            f"The best run is significantly better than {test}."
            if skill.shown
            else f"The best run has not been shown to beat {test}, so it would not be promoted."
        )
    return sentences
