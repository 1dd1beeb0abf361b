"""The report of a risk score: which sites rose, which is most at risk, why, and what would help."""

from pathlib import Path

from minerisk.language import tr, translatable
from minerisk.reports.page import Block, Conclusion, Section, Tone, write_report
from minerisk.reports.score import charts, tables, text
from minerisk.reports.sources import label
from minerisk.risk.assessment import Assessment
from minerisk.tables import Source

FIGURES = ("trends", "ranking", "drivers", "weights", "stability")
_MOST_ROWS = 100
_ROUTINE = ("reading.encoding", "reading.header", "reading.numeral", "reading.unit")
_DATA_WEIGHTS = {
    "anti_entropy": translatable(
        "Weights from the data come from the anti-entropy method, which favours an indicator on "
        "which a few sites stand out."
    ),
    "entropy": translatable(
        "Weights from the data come from the entropy method, which favours an indicator that "
        "differs widely between the sites."
    ),
    "equal": translatable("Weights from the data are equal."),
}


def write_score_report(
    folder: Path, assessment: Assessment, name: str, imputer: str, run_id: str
) -> None:
    """Write report.html and those of `FIGURES` that apply."""
    blocks: dict[str, list[Block | None]] = {
        tr("What has changed"): [
            tables.trend_table(assessment, _MOST_ROWS),
            charts.trend_chart(assessment),
        ],
        tr("Which sites are most at risk"): [
            charts.ranking_chart(assessment),
            tables.ranking_table(assessment, _MOST_ROWS),
            tables.reason_table(assessment, _MOST_ROWS),
        ],
        tr("What would help"): [tables.remedy_table(assessment, _MOST_ROWS)],
        tr("Why"): [
            charts.driver_chart(assessment),
            tables.measurement_table(assessment, _MOST_ROWS),
        ],
        tr("How sure the ranking is"): [
            text.certainty(assessment),
            charts.stability_chart(assessment),
            tables.gap_table(assessment, _MOST_ROWS),
        ],
        tr("Where the experts differ"): [
            text.disagreement(assessment),
            *tables.expert_tables(assessment, _MOST_ROWS),
        ],
        tr("Weights"): [
            charts.weight_chart(assessment),
            tables.weight_table(assessment),
            *_judgements(assessment),
        ],
    }
    lineage = {tr("Sites"): _origin(assessment.source)}
    if standards := assessment.columns.standards:
        lineage[tr("Standards")] = _origin(standards.source)
    for number, expert in enumerate(assessment.panel.experts if assessment.panel else (), 1):
        lineage[tr("Judgements {n}", n=number)] = _origin(expert.source)
    write_report(
        folder,
        tr("Risk ranking: {name}", name=name),
        _conclusion(assessment),
        [Section(heading, content) for heading, content in blocks.items()],
        method=[_method(assessment, imputer)],
        lineage=lineage | {tr("Run"): run_id},
    )


def _conclusion(assessment: Assessment) -> Conclusion:
    sites, (headline, *details) = assessment.current, text.conclusion(assessment)
    alarms = (sites["verdict"] == "alarm").sum()
    numbers = {
        tr("Highest closeness"): f"{sites['closeness'].iloc[0]:.3f}",
        tr("Sites that alarm"): tr(
            "{part} of {whole}", part=f"{alarms:,}", whole=f"{len(sites):,}"
        ),
    }
    if len(assessment.ranked) > 1:
        numbers[tr("Trials in which first place holds")] = text.percent(
            assessment.stability.first[0]
        )
    notes = [each for each in assessment.notices if getattr(each, "kind", "") in _ROUTINE]
    cautions = [
        *(notice for notice in assessment.notices if notice not in notes),
        text.doubtful_gaps(assessment),
        text.disagreement(assessment) if text.experts_opposed(assessment) else "",
        text.unweighted(assessment),
        text.meaning(assessment),
    ]
    # A relative ranking always has a top band, which is by itself no cause for a warning.
    urgent = alarms if assessment.scorer.standards else text.over_limits(assessment)
    tone: Tone = "warning" if urgent or assessment.has_extremes else "neutral"
    return Conclusion(headline, details, numbers, [*filter(None, cautions)], tone, notes=notes)


def _judgements(assessment: Assessment) -> list[Block]:
    if assessment.panel is None:
        return []
    return [
        *tables.judgement_tables(assessment.panel),
        tr(
            "No test can reveal a matrix that was filled in the wrong way round, so check that "
            "this is what was meant:"
        ),
        text.judgements(assessment),
    ]


def _method(assessment: Assessment, imputer: str) -> list[str]:
    scorer = assessment.scorer
    if scorer.standards:
        steps = [
            tr(
                "Each indicator is scaled from 0, the standards' safest value, to 1, their worst. "
                "A gap counts as the worst. No site's score depends on any other site."
            ),
            tr("Weights that the standards fix are kept. The others share the rest as judged.")
            if assessment.panel
            else tr("Weights that the standards fix are kept. The others share the rest equally."),
        ]
    else:
        steps = [
            tr("Any gaps are filled from the measured values (imputer={name}).", name=imputer),
            tr("Each indicator is scaled from 0, the safest value seen, to 1, the most dangerous."),
            tr(_DATA_WEIGHTS[str(scorer.weighting)]),
        ]
    if assessment.panel:
        by_mean = assessment.panel.pooled.top.method == "geometric_mean"
        steps.append(
            tr(
                "Judged weights come from the analytic hierarchy process, by the {method}.",
                method=tr("geometric mean" if by_mean else "principal eigenvector"),
            )
        )
    if assessment.panel and not scorer.standards:
        joined = tr("product" if scorer.combination == "product" else "geometric mean")
        steps.append(
            tr("The two sets of weights are combined by their normalised {how}.", how=joined)
        )
    return [
        *steps,
        tr(
            "TOPSIS measures each site's weighted distance from the safest point and from the most "
            "dangerous one. Closeness is the first distance divided by their sum."
        ),
        text.bands(assessment),
        tr(
            "A band allows for the worst that a gap could hide. A value far past the worst end of "
            "its scale puts the site in the highest band, and a site at a limit is never in the "
            "lowest."
        ),
        tr(
            "A site alarms at a limit, or in these bands: {bands:listed}. It is clear only in the "
            "lowest band, against standards or limits, and with nothing amiss.",
            bands=map(tr, assessment.model.high_bands),
        ),
        tr(
            "The scale, weights and cut points are frozen in the logged model, so a new site is "
            "scored in the same way."
        ),
    ]


def _origin(source: Source) -> str:
    return f"{label(source)} (MD5 {source.md5})"
