"""The report of a risk score: which sites rose, which is most at risk, why, and what would help."""

from pathlib import Path

from minerisk.reports.page import Block, Conclusion, Section, Tone, write_report
from minerisk.reports.score import charts, tables, text
from minerisk.risk.assessment import Assessment
from minerisk.tables import Source

FIGURES = ("trends", "ranking", "drivers", "weights", "stability")
_MOST_ROWS = 100
_DATA_WEIGHTS = {
    "anti_entropy": "come from the anti-entropy method, which favours an indicator on which a few "
    "sites stand out",
    "entropy": "come from the entropy method, which favours an indicator that differs widely "
    "between the sites",
    "equal": "are equal",
}


def write_score_report(
    folder: Path, assessment: Assessment, name: str, imputer: str, run_id: str
) -> None:
    """Write report.html and those of `FIGURES` that apply."""
    blocks: dict[str, list[Block | None]] = {
        "What has changed": [
            tables.trend_table(assessment, _MOST_ROWS),
            charts.trend_chart(assessment),
        ],
        "Which sites are most at risk": [
            charts.ranking_chart(assessment),
            tables.ranking_table(assessment, _MOST_ROWS),
            tables.reason_table(assessment, _MOST_ROWS),
        ],
        "What would help": [tables.remedy_table(assessment, _MOST_ROWS)],
        "Why": [charts.driver_chart(assessment), tables.measurement_table(assessment, _MOST_ROWS)],
        "How sure the ranking is": [
            text.certainty(assessment),
            charts.stability_chart(assessment),
            tables.gap_table(assessment, _MOST_ROWS),
        ],
        "Where the experts differ": [
            text.disagreement(assessment),
            *tables.expert_tables(assessment, _MOST_ROWS),
        ],
        "Weights": [
            charts.weight_chart(assessment),
            tables.weight_table(assessment),
            *_judgements(assessment),
        ],
    }
    lineage = {"Sites": _origin(assessment.source)}
    if standards := assessment.columns.standards:
        lineage["Standards"] = _origin(standards.source)
    for number, expert in enumerate(assessment.panel.experts if assessment.panel else (), 1):
        lineage[f"Judgements {number}"] = _origin(expert.source)
    write_report(
        folder,
        f"Risk ranking: {name}",
        _conclusion(assessment),
        [Section(heading, content) for heading, content in blocks.items()],
        method=[_method(assessment, imputer)],
        lineage=lineage | {"Run": run_id},
    )


def _conclusion(assessment: Assessment) -> Conclusion:
    sites, (headline, *details) = assessment.current, text.conclusion(assessment)
    alarms = (sites["verdict"] == "alarm").sum()
    numbers = {
        "Highest closeness": f"{sites['closeness'].iloc[0]:.3f}",
        "Sites that alarm": f"{alarms:,} of {len(sites):,}",
    }
    if len(assessment.ranked) > 1:
        numbers["Trials in which first place holds"] = text.percent(assessment.stability.first[0])
    cautions = [
        *assessment.notices,
        text.doubtful_gaps(assessment),
        text.disagreement(assessment) if text.experts_opposed(assessment) else "",
        text.unweighted(assessment),
        text.meaning(assessment),
    ]
    # A relative ranking always has a top band, which is by itself no cause for a warning.
    urgent = alarms if assessment.scorer.standards else text.over_limits(assessment)
    tone: Tone = "warning" if urgent or assessment.has_extremes else "neutral"
    return Conclusion(headline, details, numbers, [*filter(None, cautions)], tone)


def _judgements(assessment: Assessment) -> list[Block]:
    if assessment.panel is None:
        return []
    return [
        *tables.judgement_tables(assessment.panel),
        "No test can reveal a matrix that was filled in the wrong way round, so check that this is "
        "what was meant:",
        text.judgements(assessment),
    ]


def _method(assessment: Assessment, imputer: str) -> list[str]:
    scorer = assessment.scorer
    if scorer.standards:
        steps = [
            "Each indicator is scaled from 0, the standards' safest value, to 1, their worst. A "
            "gap counts as the worst. No site's score depends on any other site.",
            "Weights that the standards fix are kept. The other indicators share the rest, "
            + ("as the experts judged." if assessment.panel else "equally."),
        ]
    else:
        steps = [
            f"Any gaps are filled from the measured values (imputer: {imputer}).",
            "Each indicator is scaled from 0, the safest value seen, to 1, the most dangerous.",
            f"Weights from the data {_DATA_WEIGHTS[str(scorer.weighting)]}.",
        ]
    if assessment.panel:
        method = assessment.panel.pooled.top.method.replace("_", " ")
        steps.append(f"Judged weights come from the analytic hierarchy process ({method} method).")
    if assessment.panel and not scorer.standards:
        joined = "product" if scorer.combination == "product" else "geometric mean"
        steps.append(f"The two sets of weights are combined by their normalised {joined}.")
    return [
        *steps,
        "TOPSIS measures each site's weighted distance from the safest point and from the most "
        "dangerous one. Closeness is the first distance divided by their sum.",
        text.bands(assessment),
        "A band allows for the worst that a gap could hide. A value far past the worst end of its "
        "scale puts the site in the highest band, and a site at a limit is never in the lowest.",
        f"A site alarms at a limit, or in these bands: {', '.join(assessment.model.high_bands)}. "
        "It is clear only in the lowest band, against standards or limits, and with nothing amiss.",
        "The scale, weights and cut points are frozen in the logged model, so a new site is scored "
        "in the same way.",
    ]


def _origin(source: Source) -> str:
    return f"{source.label} (MD5 {source.md5})"
