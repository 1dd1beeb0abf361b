"""What a sweep found, in words: the factors that matter, and the ranks across data sets."""

from collections.abc import Mapping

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
    real = {name: own for name, own in factors.items() if any(each.is_real for each in own)}
    crossed = {name for each in ranked.effects.interactions for name in each.levels}
    idle = ", ".join(name for name in factors if name not in {*real, *crossed})
    sentences: list[str] = []
    if real:
        pick, first = max if metric.higher_is_better else min, next(iter(real))
        best = (pick(own, key=lambda each: each.effect).levels for own in real.values())
        sizes = [each.effect for each in real[first]]
        facts = {"best": " ".join(map(named, best)), "gap": ranked.number(max(sizes) - min(sizes))}
        kind = "sweeps.advice_and_rest" if idle else "sweeps.advice"
        sentences.append(Notice(kind, **facts, factor=first, metric=metric.label, factors=idle))
    elif idle:
        sentences.append(Notice("sweeps.no_advice", factors=idle))
    for largest in ranked.effects.interactions[:1]:
        facts = dict(zip(("first", "second"), largest.levels, strict=True))
        facts |= {"levels": named(largest.levels), "effect": ranked.number(largest.effect)}
        sentences.append(Notice("sweeps.interaction", **facts, metric=metric.label))
    return sentences


def effects_table(ranked: RankedSet) -> ReportTable | None:
    effects = [each for own in ranked.effects.factors.values() for each in own]
    rows = [
        [*level, ranked.number(e.effect), f"{ranked.number(e.low)} – {ranked.number(e.high)}"]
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
