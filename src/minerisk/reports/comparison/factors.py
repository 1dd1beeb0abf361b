"""What a sweep found, in words: the factors that matter, and the ranks across data sets."""

from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from minerisk.evaluation.effects import Effect
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.pairs import ALPHA
from minerisk.evaluation.phrases import p_phrase
from minerisk.evaluation.ranks import MeanRanks
from minerisk.notices import Notice
from minerisk.reports.comparison.text import RankedSet
from minerisk.reports.page import ReportTable


def named(levels: Mapping[str, str]) -> str:
    """As they are typed on the command line."""
    return " ".join(f"{key}={value}" for key, value in levels.items())


def advice(ranked: RankedSet) -> list[str]:
    """One sentence on what to use, and one on the largest interaction if there is any."""
    factors, metric = ranked.effects.factors, describe(ranked.board.metric)
    if not factors:
        return []
    real = [name for name, own in factors.items() if any(each.is_real for each in own)]
    crossed = [name for each in ranked.effects.interactions for name in each.levels]
    unsure = [name for name in factors if name not in real + crossed]
    clauses = []
    if real:
        gap = ranked.number(np.ptp([each.effect for each in factors[real[0]]]))
        clauses.append(Notice("sweeps.matters", factor=real[0], gap=gap, metric=metric.label))
    if unsure:
        # No proof of a difference is no proof that there is none.
        widest = max(_widest_gap(factors[name]) for name in unsure)
        facts = {"factors": " or ".join(unsure), "gap": ranked.number(widest)}
        clauses.append(Notice("sweeps.unsure", **facts, metric=metric.label))
    reasons = "".join(f"; {clause}" for clause in clauses)
    sentences: list[str] = [
        Notice("sweeps.advice", best=named(ranked.effects.best), reasons=reasons)
    ]
    for largest in ranked.effects.interactions[:1]:
        facts = dict(zip(("first", "second"), largest.levels, strict=True))
        facts |= {"levels": named(largest.levels), "effect": ranked.number(largest.effect)}
        sentences.append(Notice("sweeps.interaction", **facts, metric=metric.label))
    return sentences


def _widest_gap(effects: Sequence[Effect]) -> float:
    return max(a.high - b.low for a, b in permutations(effects, 2))


def effects_table(ranked: RankedSet) -> ReportTable | None:
    effects = [each for own in ranked.effects.factors.values() for each in own]
    rows = [
        [*level, ranked.number(e.effect), f"{ranked.number(e.low)} to {ranked.number(e.high)}"]
        for e in effects
        for level in e.levels.items()
    ]
    header = [Notice(f"sweeps.{name}") for name in ("factor", "level", "effect", "interval")]
    real = [row for row, each in enumerate(effects) if each.is_real]
    return ReportTable(header, rows, highlight=real) if rows else None


def ranks_finding(across: MeanRanks) -> str:
    best, rank = next(iter(across.ranks.items()))
    test = "sweeps.friedman" if len(across.ranks) > 2 else "sweeps.sign_test"
    kind = "sweeps.ranks_differ" if across.p_value < ALPHA else "sweeps.ranks_tie"
    p = Notice(test, p=p_phrase(across.p_value))
    return Notice(kind, tables=across.n_tables, best=best, rank=rank, p=p)


def ranks_table(across: MeanRanks) -> ReportTable:
    rows = [[method, f"{rank:.2f}"] for method, rank in across.ranks.items()]
    return ReportTable([Notice("sweeps.method"), Notice("sweeps.mean_rank")], rows)
