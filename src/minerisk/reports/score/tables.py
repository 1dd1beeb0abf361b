"""The tables of a risk score, for the report and the terminal alike. Each shows `most` sites."""

import numpy as np
import pandas as pd

from minerisk.notices import Notice
from minerisk.reports.page import ReportTable
from minerisk.reports.score.text import causes, only_first, span, value_text
from minerisk.risk.ahp import CONSISTENCY_LIMIT, as_fraction
from minerisk.risk.assessment import Assessment
from minerisk.risk.experts import Panel
from minerisk.risk.remedies import in_words
from minerisk.risk.steps import weight_steps

_MOST_ALTERNATIVES = 2


def ranking_table(assessment: Assessment, most: int) -> ReportTable:
    ranked = assessment.ranked.head(most)
    columns = {
        "Rank": ranked["rank"],
        "Site": ranked["site"],
        "Verdict": ranked["verdict"],
        "Band": ranked["band"],
        "Closeness": _decimals(ranked["closeness"]),
        "Share": _decimals(ranked["share"]),
        "Rank range": list(map(span, ranked["rank_from"], ranked["rank_to"])),
        "Main drivers": ranked["drivers"],
    }
    caption = (
        "Share is the site's part of the total closeness. The rank range holds in at least 90% of "
        f"the trials. {only_first(len(assessment.ranked), most)}"
    )
    return _table(columns, "Ranking", caption, ranked["verdict"] == "alarm")


def reason_table(assessment: Assessment, most: int) -> ReportTable | None:
    """The sites whose verdict rests on more than their band."""
    sites, grades = assessment.current, assessment.scorer.grades_
    kinds = ("risk.graded", "risk.ranked", "risk.only_relative")
    plain = sites["reason"].isin([Notice(kind, band=band) for kind in kinds for band in grades])
    sites = sites[~plain & (sites["verdict"] != "clear")]
    columns = {name.title(): sites[name].head(most) for name in ("site", "verdict", "reason")}
    title = "Limits, gaps and extreme values"
    return _table(columns, title, only_first(len(sites), most)) if len(sites) else None


def trend_table(assessment: Assessment, most: int) -> ReportTable | None:
    if assessment.trends is None:
        return None
    compared = assessment.trends.latest.dropna(subset="trend")
    sites, rose = compared.head(most), compared["trend"].head(most) == "rose"
    columns = {
        "Site": sites["site"],
        "Change": [f"{change:+.3f}" for change in sites["change"]],
        "Band": list(map(_step, sites["previous_band"], sites["band"])),
        "Why it rose": [causes(assessment, row) if rose[row] else "" for row in sites.index],
        "Closeness": _decimals(sites["closeness"]),
        "Period": list(map(_step, sites["previous_period"], sites["period"])),
    }
    caption = only_first(len(compared), most, "trends.csv")
    return _table(columns, "Since the previous period", caption, rose) if len(sites) else None


def remedy_table(assessment: Assessment, most: int) -> ReportTable | None:
    rows, remedies = [], assessment.remedies
    for row, site in assessment.high["site"].head(most).items():
        options = remedies[remedies.index == row].head(1 + _MOST_ALTERNATIVES)
        changes = [
            f"{each.indicator} {value_text(each.value)} → {value_text(each.change_to)}"
            for each in options.itertuples()
        ]
        if changes:
            rows.append([site, changes[0], options["band_then"].iloc[0], "; ".join(changes[1:])])
        else:
            rows.append([site, "no one indicator is enough", "", ""])
    caption = (
        "The least change in one indicator, as a share of its scale, that would lower the band. "
        "It follows from the formula alone, which does not know what can be changed. A site past a "
        f"limit still alarms. {only_first(len(assessment.high), most, 'what_would_help.csv')}"
    )
    header = ["Site", "Smallest change", "Band then", "Or else"]
    return ReportTable(header, rows, "To lower a high band", caption) if rows else None


def measurement_table(assessment: Assessment, most: int) -> ReportTable:
    sites, model = assessment.ranked["site"].head(most), assessment.model
    measured, filled = assessment.measured[sites.index], assessment.filled[sites.index]
    columns = [
        list(map(_measurement, in_words(model, name, fills), np.isnan(values)))
        for name, values, fills in zip(model.indicators, measured.T, filled.T, strict=True)
    ]
    caption = only_first(len(assessment.ranked), most, "filled.csv")
    if np.isnan(measured).any():
        caption = f"A value in brackets fills a gap. {caption}"
    rows = list(zip(sites, *columns, strict=True))
    return ReportTable(["Site", *model.indicators], rows, "Measurements", caption)


def gap_table(assessment: Assessment, most: int) -> ReportTable | None:
    holed = assessment.ranked[assessment.ranked["imputed"] != ""].head(most)
    columns = {
        "Site": holed["site"],
        "Not measured": holed["imputed"],
        "Closeness": _decimals(holed["closeness"]),
        "Could be": list(
            map(span, _decimals(holed["if_gaps_safest"]), _decimals(holed["if_gaps_worst"]))
        ),
        "Band at best": assessment.scorer.band(holed["if_gaps_safest"]),
        "Band given": holed["band"],
    }
    caption = "The range runs from the safest to the worst end of each missing indicator's scale."
    return _table(columns, "What the gaps could hide", caption) if len(holed) else None


def weight_table(assessment: Assessment) -> ReportTable:
    steps = weight_steps(assessment)
    columns: dict[str, object] = {"Indicator": steps["indicator"]}
    if "group" in steps:
        columns["Group"] = steps["group"]
    if assessment.scorer.standards:
        columns["Safest"] = [
            " and ".join(map(value_text, ends.dropna()))
            for _, ends in steps[["safest", "safest_above"]].iterrows()
        ]
        columns["Worst"] = list(map(value_text, steps["worst"]))
    else:
        columns["A larger value"] = steps["direction"] + " risk"
        columns["Range seen"] = [
            " to ".join(map(value_text, in_words(assessment.model, name, ends)))
            for name, ends in zip(
                steps["indicator"], steps[["minimum", "maximum"]].to_numpy(), strict=True
            )
        ]
    columns |= {title: _decimals(steps[name]) for name, title in weight_sets(assessment).items()}
    caption = "Check each direction and range: a wrong one changes every site's score."
    return _table(columns, "Indicators", caption)


def weight_sets(assessment: Assessment) -> dict[str, str]:
    """The columns of `weight_steps` that are worth showing, with their titles."""
    if assessment.scorer.standards or not assessment.panel:
        return {"weight": "Weight"}
    return {"data_weight": "From data", "judged_weight": "From judgements", "weight": "Combined"}


def judgement_tables(panel: Panel) -> list[ReportTable]:
    pooled, tables = panel.pooled, []
    for group, judged in pooled.matrices.items():
        title = "Judgements of the groups" if pooled.groups else "Pairwise judgements"
        caption = "How many times as much the row matters as the column."
        if len(panel.experts) > 1:
            caption += f" The geometric mean of {len(panel.experts)} experts' judgements."
        rows = [
            [name, *map(as_fraction, row), f"{weight:.3f}"]
            for name, row, weight in zip(judged.names, judged.matrix, judged.weights, strict=True)
        ]
        header = ["", *judged.names, "Weight"]
        if group:
            title, caption = f"Within {group}", ""
        tables.append(ReportTable(header, rows, title, caption))
    judges = {f"Expert {number}": each.judged for number, each in enumerate(panel.experts, 1)}
    judges = judges | {"Pooled": pooled} if len(judges) > 1 else {"Ratio": pooled}
    parts = list(pooled.matrices) if pooled.groups else []
    whole = "whole hierarchy" if parts else "indicators"
    columns = {"Matrix": [*(group or "groups" for group in parts), whole]}
    for title, judge in judges.items():
        ratios = [judge.matrices[group].consistency_ratio for group in parts]
        columns[title] = _decimals(pd.Series([*ratios, judge.consistency_ratio]))
    return [
        *tables,
        _table(columns, "Consistency ratios", f"At most {CONSISTENCY_LIMIT} is accepted."),
    ]


def expert_tables(assessment: Assessment, most: int) -> list[ReportTable]:
    if not assessment.panel or len(experts := assessment.panel.experts) < 2:
        return []
    titles = [f"Expert {number}" for number in range(1, len(experts) + 1)]
    key = " ".join(
        f"{title} is {expert.source.label}, and counts for {expert.share:.0%}."
        for title, expert in zip(titles, experts, strict=True)
    )
    pooled = pd.Series(assessment.panel.pooled.weights)
    weights = {"Indicator": pooled.index, "Pooled": _decimals(pooled)}
    ranked = assessment.ranked.head(most)
    ranks = {"Site": ranked["site"], "Pooled": ranked["rank"]}
    for place, (title, expert) in enumerate(zip(titles, experts, strict=True)):
        weights[title] = _decimals(pd.Series(expert.judged.weights)[pooled.index])
        ranks[title] = assessment.expert_ranks[place].head(most)
    rest = only_first(len(assessment.ranked), most, "expert_ranks.csv")
    return [
        _table(weights, "Each expert's weights", key),
        _table(ranks, "Ranks under each expert alone", rest),
    ]


def _table(
    columns: dict, title: str, caption: str, highlight: pd.Series | None = None
) -> ReportTable:
    rows = list(zip(*columns.values(), strict=True))
    marked = [] if highlight is None else np.flatnonzero(highlight).tolist()
    return ReportTable(list(columns), rows, title, caption.strip(), marked)


def _decimals(values: pd.Series) -> list[str]:
    return ["" if np.isnan(value) else f"{value:.3f}" for value in values]


def _measurement(value: float | str, is_gap: bool) -> str:
    if not is_gap:
        return value_text(value)
    return f"({value})" if isinstance(value, str) else f"({value:.4g})"


def _step(before: str, now: str) -> str:
    return now if before == now else f"{before} → {now}"
