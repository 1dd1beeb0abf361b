"""The tables of a risk score, for the report and the terminal alike. Each shows `most` sites."""

import numpy as np
import pandas as pd

from minerisk.language import tr
from minerisk.notices import Notice
from minerisk.reports.page import ReportTable
from minerisk.reports.score.text import causes, only_first, span, value_text
from minerisk.reports.sources import label
from minerisk.reports.verdicts import verdict_name
from minerisk.risk.ahp import CONSISTENCY_LIMIT, as_fraction
from minerisk.risk.assessment import Assessment
from minerisk.risk.experts import Panel
from minerisk.risk.remedies import in_words
from minerisk.risk.steps import weight_steps

_MOST_ALTERNATIVES = 2


def ranking_table(assessment: Assessment, most: int) -> ReportTable:
    ranked = assessment.ranked.head(most)
    columns = {
        tr("Rank"): ranked["rank"],
        tr("Site"): ranked["site"],
        tr("Verdict"): ranked["verdict"].map(verdict_name),
        tr("Band"): ranked["band"].map(tr),
        tr("Closeness"): _decimals(ranked["closeness"]),
        tr("Share"): _decimals(ranked["share"]),
        tr("Rank range"): list(map(span, ranked["rank_from"], ranked["rank_to"])),
        tr("Main drivers"): ranked["drivers"],
    }
    caption = tr(
        "Share is the site's part of the total closeness. The rank range holds in at least 90% of "
        "the trials."
    )
    caption += " " + only_first(len(assessment.ranked), most)
    return _table(columns, tr("Ranking"), caption, ranked["verdict"] == "alarm")


def reason_table(assessment: Assessment, most: int) -> ReportTable | None:
    """The sites whose verdict rests on more than their band."""
    sites, grades = assessment.current, assessment.scorer.grades_
    kinds = ("risk.graded", "risk.ranked", "risk.only_relative")
    plain = sites["reason"].isin([Notice(kind, band=band) for kind in kinds for band in grades])
    sites = sites[~plain & (sites["verdict"] != "clear")]
    shown = sites.head(most)
    columns = {
        tr("Site"): shown["site"],
        tr("Verdict"): shown["verdict"].map(verdict_name),
        tr("Reason"): shown["reason"],
    }
    title = tr("Limits, gaps and extreme values")
    return _table(columns, title, only_first(len(sites), most)) if len(sites) else None


def trend_table(assessment: Assessment, most: int) -> ReportTable | None:
    if assessment.trends is None:
        return None
    compared = assessment.trends.latest.dropna(subset="trend")
    sites, rose = compared.head(most), compared["trend"].head(most) == "rose"
    columns = {
        tr("Site"): sites["site"],
        tr("Change"): [
            tr("unknown") if trend == "unknown" else f"{change:+z.3f}"
            for trend, change in zip(sites["trend"], sites["change"], strict=True)
        ],
        tr("Band"): list(map(_step, sites["previous_band"].map(tr), sites["band"].map(tr))),
        tr("Why it rose"): [causes(assessment, row) if rose[row] else "" for row in sites.index],
        tr("Closeness"): _decimals(sites["closeness"]),
        tr("Period"): list(map(_step, sites["previous_period"], sites["period"])),
    }
    caption = only_first(len(compared), most, "trends.csv")
    return _table(columns, tr("Since the previous period"), caption, rose) if len(sites) else None


def remedy_table(assessment: Assessment, most: int) -> ReportTable | None:
    rows, remedies = [], assessment.remedies
    for row, site in assessment.high["site"].head(most).items():
        options = remedies[remedies.index == row].head(1 + _MOST_ALTERNATIVES)
        changes = list(map(_remedy, options.to_dict("records")))
        if changes:
            rows.append(
                [site, changes[0], tr(options["band_then"].iloc[0]), "; ".join(changes[1:])]
            )
        else:
            rows.append([site, tr("no one indicator is enough"), "", ""])
    caption = tr(
        "The least change in one indicator, as a share of its scale, that would lower the band. "
        "It follows from the formula alone, which does not know what can be changed. A site past a "
        "limit still alarms."
    )
    caption += " " + only_first(len(assessment.high), most, "what_would_help.csv")
    header = [tr("Site"), tr("Smallest change"), tr("Band then"), tr("Or else")]
    return ReportTable(header, rows, tr("To lower a high band"), caption) if rows else None


def measurement_table(assessment: Assessment, most: int) -> ReportTable:
    sites, model = assessment.ranked["site"].head(most), assessment.model
    measured, filled = assessment.measured[sites.index], assessment.filled[sites.index]
    columns = [
        list(map(_measurement, in_words(model, name, fills), np.isnan(values)))
        for name, values, fills in zip(model.indicators, measured.T, filled.T, strict=True)
    ]
    caption = only_first(len(assessment.ranked), most, "filled.csv")
    if np.isnan(measured).any():
        caption = tr("A value in brackets fills a gap.") + " " + caption
    rows = list(zip(sites, *columns, strict=True))
    return ReportTable([tr("Site"), *model.indicators], rows, tr("Measurements"), caption)


def gap_table(assessment: Assessment, most: int) -> ReportTable | None:
    holed = assessment.ranked[assessment.ranked["imputed"] != ""].head(most)
    columns = {
        tr("Site"): holed["site"],
        tr("Not measured"): holed["imputed"],
        tr("Closeness"): _decimals(holed["closeness"]),
        tr("Could be"): list(
            map(span, _decimals(holed["if_gaps_safest"]), _decimals(holed["if_gaps_worst"]))
        ),
        tr("Band at best"): list(map(tr, assessment.scorer.band(holed["if_gaps_safest"]))),
        tr("Band given"): holed["band"].map(tr),
    }
    caption = tr(
        "The range runs from the safest to the worst end of each missing indicator's scale."
    )
    return _table(columns, tr("What the gaps could hide"), caption) if len(holed) else None


def weight_table(assessment: Assessment) -> ReportTable:
    steps = weight_steps(assessment)
    columns: dict[str, object] = {tr("Indicator"): steps["indicator"]}
    if "group" in steps:
        columns[tr("Group")] = steps["group"]
    if assessment.scorer.standards:
        columns[tr("Safest")] = [
            tr(" and ").join(map(value_text, ends.dropna()))
            for _, ends in steps[["safest", "safest_above"]].iterrows()
        ]
        columns[tr("Worst")] = list(map(value_text, steps["worst"]))
    else:
        columns[tr("A larger value")] = [
            tr("raises risk" if way == "raises" else "lowers risk") for way in steps["direction"]
        ]
        columns[tr("Range seen")] = [
            tr(" to ").join(map(value_text, in_words(assessment.model, name, ends)))
            for name, ends in zip(
                steps["indicator"], steps[["minimum", "maximum"]].to_numpy(), strict=True
            )
        ]
    columns |= {title: _decimals(steps[name]) for name, title in weight_sets(assessment).items()}
    caption = tr("Check each direction and range: a wrong one changes every site's score.")
    return _table(columns, tr("Indicators"), caption)


def weight_sets(assessment: Assessment) -> dict[str, str]:
    """The columns of `weight_steps` that are worth showing, with their titles."""
    if assessment.scorer.standards or not assessment.panel:
        return {"weight": tr("Weight")}
    return {
        "data_weight": tr("From data"),
        "judged_weight": tr("From judgements"),
        "weight": tr("Combined"),
    }


def judgement_tables(panel: Panel) -> list[ReportTable]:
    pooled, tables = panel.pooled, []
    for group, judged in pooled.matrices.items():
        title = tr("Judgements of the groups") if pooled.groups else tr("Pairwise judgements")
        caption = tr("How many times as much the row matters as the column.")
        if len(panel.experts) > 1:
            caption += " " + tr(
                "The geometric mean of {n} experts' judgements.", n=len(panel.experts)
            )
        rows = [
            [name, *map(as_fraction, row), f"{weight:.3f}"]
            for name, row, weight in zip(judged.names, judged.matrix, judged.weights, strict=True)
        ]
        header = ["", *judged.names, tr("Weight")]
        if group:
            title, caption = tr("Within {group}", group=group), ""
        tables.append(ReportTable(header, rows, title, caption))
    judges = {
        tr("Expert {n}", n=number): each.judged for number, each in enumerate(panel.experts, 1)
    }
    judges = judges | {tr("Pooled"): pooled} if len(judges) > 1 else {tr("Ratio"): pooled}
    parts = list(pooled.matrices) if pooled.groups else []
    whole = tr("whole hierarchy") if parts else tr("indicators")
    columns = {tr("Matrix"): [*(group or tr("groups") for group in parts), whole]}
    for title, judge in judges.items():
        ratios = [judge.matrices[group].consistency_ratio for group in parts]
        columns[title] = _decimals(pd.Series([*ratios, judge.consistency_ratio]))
    return [
        *tables,
        _table(
            columns,
            tr("Consistency ratios"),
            tr("At most {limit} is accepted.", limit=CONSISTENCY_LIMIT),
        ),
    ]


def expert_tables(assessment: Assessment, most: int) -> list[ReportTable]:
    if not assessment.panel or len(experts := assessment.panel.experts) < 2:
        return []
    titles = [tr("Expert {n}", n=number) for number in range(1, len(experts) + 1)]
    key = " ".join(
        tr(
            "{expert} is {file}, and counts for {share:.0%}.",
            expert=title,
            file=label(expert.source),
            share=expert.share,
        )
        for title, expert in zip(titles, experts, strict=True)
    )
    pooled = pd.Series(assessment.panel.pooled.weights)
    weights = {tr("Indicator"): pooled.index, tr("Pooled"): _decimals(pooled)}
    ranked = assessment.ranked.head(most)
    ranks = {tr("Site"): ranked["site"], tr("Pooled"): ranked["rank"]}
    for place, (title, expert) in enumerate(zip(titles, experts, strict=True)):
        weights[title] = _decimals(pd.Series(expert.judged.weights)[pooled.index])
        ranks[title] = assessment.expert_ranks[place].head(most)
    rest = only_first(len(assessment.ranked), most, "expert_ranks.csv")
    return [
        _table(weights, tr("Each expert's weights"), key),
        _table(ranks, tr("Ranks under each expert alone"), rest),
    ]


def _table(
    columns: dict, title: str, caption: str, highlight: pd.Series | None = None
) -> ReportTable:
    rows = list(zip(*columns.values(), strict=True))
    marked = [] if highlight is None else np.flatnonzero(highlight).tolist()
    return ReportTable(list(columns), rows, title, caption.strip(), marked)


def _decimals(values: pd.Series) -> list[str]:
    return ["" if np.isnan(value) else f"{value:.3f}" for value in values]


def _remedy(option: dict) -> str:
    change = (
        f"{option['indicator']} {value_text(option['value'])} → {value_text(option['change_to'])}"
    )
    if not (over := option["over_limit_then"]):
        return change
    return tr("{change} (still alarms: the limit on {columns})", change=change, columns=over)


def _measurement(value: float | str, is_gap: bool) -> str:
    if not is_gap:
        return value_text(value)
    return f"({value})" if isinstance(value, str) else f"({value:.4g})"


def _step(before: str, now: str) -> str:
    return now if before == now else f"{before} → {now}"
