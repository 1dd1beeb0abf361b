"""The report of a risk ranking: which site is most at risk, why, and how sure that is."""

from pathlib import Path

import numpy as np

from minerisk.prose import listed
from minerisk.reports.page import Block, Conclusion, ReportTable, Section, write_report
from minerisk.reports.score import charts, text
from minerisk.risk.ahp import as_fraction
from minerisk.risk.assessment import Assessment
from minerisk.tables import Source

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
    sections = [
        Section(
            "Which sites are most at risk",
            [
                charts.ranking_chart(assessment),
                text.ranking_table(assessment, _MOST_ROWS),
            ],
        ),
        Section("Why", [charts.driver_chart(assessment), _measurements(assessment)]),
        Section("How sure the ranking is", [charts.stability_chart(assessment), _gaps(assessment)]),
        Section(
            "Weights",
            [
                charts.weight_chart(assessment),
                text.weight_table(assessment),
                *_judgements(assessment),
            ],
        ),
    ]
    lineage = {"Sites": _origin(assessment.source)}
    for number, expert in enumerate(assessment.experts, 1):
        lineage[f"Judgements {number}"] = _origin(expert.source)
    write_report(
        folder,
        f"Risk ranking: {name}",
        _conclusion(assessment),
        sections,
        method=[_method(assessment, imputer)],
        lineage=lineage | {"Run": run_id},
    )


def _conclusion(assessment: Assessment) -> Conclusion:
    ranked, judged = assessment.ranked, assessment.scorer.judged()
    high = ranked["site"][ranked["band"] == "high"]
    return Conclusion(
        text.headline(assessment),
        details=[
            text.certainty(assessment),
            f"In the high band, to be looked at first: {listed(high, 12)}."
            if len(high)
            else "No site reaches the high band.",
        ],
        numbers={
            "Highest closeness": f"{ranked['closeness'].iloc[0]:.3f}",
            "Sites in the high band": f"{len(high):,} of {len(ranked):,}",
            "Trials in which first place holds": text.percent(assessment.stability.first[0]),
        },
        cautions=[
            *assessment.notices,
            *text.doubtful_gaps(assessment),
            *(text.judgements(assessment) if judged is None else []),
            text.RELATIVE,
        ],
        tone="warning" if assessment.has_extremes else "neutral",
    )


def _measurements(assessment: Assessment) -> ReportTable:
    rows = [
        [
            site,
            *(
                f"({fill:.4g})" if np.isnan(value) else f"{value:.6g}"
                for value, fill in zip(values, fills, strict=True)
            ),
        ]
        for site, values, fills in zip(
            assessment.ranked["site"].head(_MOST_ROWS),
            assessment.measured,
            assessment.filled,
            strict=False,
        )
    ]
    brackets = "A value in brackets fills a gap. " * bool(np.isnan(assessment.measured).any())
    return ReportTable(
        ["Site", *assessment.scorer.indicators_],
        rows,
        "Measurements",
        brackets + text.only_first(assessment, _MOST_ROWS),
    )


def _gaps(assessment: Assessment) -> ReportTable | None:
    holed = assessment.ranked[assessment.ranked["imputed"] != ""].head(_MOST_ROWS)
    rows = [
        [
            site.site,
            site.imputed,
            f"{site.closeness:.3f}",
            f"{site.if_gaps_safest:.3f}–{site.if_gaps_worst:.3f}",
            site.band,
            worst,
        ]
        for site, worst in zip(
            holed.itertuples(), assessment.scorer.band(holed["if_gaps_worst"]), strict=True
        )
    ]
    header = ["Site", "Not measured", "Closeness", "Could be", "Band", "Band at worst"]
    caption = "The range runs from the safest to the worst values seen at the other sites."
    return ReportTable(header, rows, "What the gaps could hide", caption) if rows else None


def _judgements(assessment: Assessment) -> list[Block]:
    if (judged := assessment.scorer.judged()) is None:
        return []
    count = len(assessment.experts)
    pooled = f" The geometric mean of {count} sets of judgements." if count > 1 else ""
    return [
        ReportTable(
            ["", *judged.names],
            [
                [name, *map(as_fraction, row)]
                for name, row in zip(judged.names, judged.matrix, strict=True)
            ],
            "Pairwise judgements",
            f"How many times as much the row matters as the column.{pooled} Consistency ratio: "
            f"{judged.consistency_ratio:.3f}.",
        ),
        "No test can reveal a matrix that was filled in the wrong way round, so check that this is "
        "what was meant:",
        text.judgements(assessment),
    ]


def _method(assessment: Assessment, imputer: str) -> list[str]:
    scorer = assessment.scorer
    joined = "product" if scorer.combination == "product" else "geometric mean"
    judged = (
        " Weights from the judgements come from the analytic hierarchy process. The two sets are "
        f"combined by their normalised {joined}."
    )
    return [
        f"Any gaps are filled from the measured values (imputer: {imputer}).",
        "Each indicator is scaled from 0, the safest value seen, to 1, the most dangerous.",
        f"Weights from the data {_DATA_WEIGHTS[str(scorer.weighting)]}."
        + judged * bool(assessment.experts),
        "TOPSIS measures each site's weighted distance from the safest point and from the most "
        "dangerous one. Closeness is the first distance divided by their sum.",
        text.bands(assessment),
        "The ranges, weights and cut points are frozen in the logged model, so a new site is "
        "scored on the same scale. A value beyond the range counts as its end, and is flagged.",
    ]


def _origin(source: Source) -> str:
    return f"{source.label} (MD5 {source.md5})"
