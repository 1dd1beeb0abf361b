"""What a risk ranking says, in words and tables, for the report and the terminal alike."""

import numpy as np

from minerisk.prose import counted, listed
from minerisk.reports.page import ReportTable
from minerisk.risk.ahp import CONSISTENCY_LIMIT
from minerisk.risk.assessment import Assessment

RELATIVE = (
    "Scores and bands are relative to these sites. They are not probabilities, and a low band "
    "does not mean that a site is safe."
)


def headline(assessment: Assessment) -> str:
    ranked = assessment.ranked
    first = ranked[ranked["rank"] == 1]
    among = f"most at risk of the {len(ranked):,} sites"
    doubt = " But an extreme value may be a typing error: check it first." * assessment.has_extremes
    if len(first) > 1:
        return f"{listed(first['site'], 4)} are jointly the {among}.{doubt}"
    drivers = first["drivers"].iloc[0].replace("; ", ", ")
    return f"{first['site'].iloc[0]} is the {among}, mainly through {drivers}.{doubt}"


def certainty(assessment: Assessment) -> str:
    stability, ranked = assessment.stability, assessment.ranked
    rivals = ranked[(ranked["rank"] > 1) & (ranked["ranked_first"] >= 0.05)]
    others = " and ".join(
        f"{rival.site} does in {percent(rival.ranked_first)}"
        for rival in rivals.nlargest(2, "ranked_first").itertuples()
    )
    return (
        f"With {trial(assessment)}, {ranked['site'].iloc[0]} comes first in "
        f"{percent(stability.first[0])} of {stability.draws:,} trials{others and f'; {others}'}."
    )


def trial(assessment: Assessment) -> str:
    gaps = " and every gap given another site's value" * bool(np.isnan(assessment.measured).any())
    return f"every weight moved at random by up to {assessment.stability.spread:.0%}{gaps}"


def bands(assessment: Assessment) -> str:
    scorer, counts = assessment.scorer, assessment.ranked["band"].value_counts()
    medium, high = scorer.cuts_
    origin = "the quartiles of these sites" if scorer.cuts is None else "as set in risk.cuts"
    return (
        f"{counted(counts.get('high', 0), 'site')} in the high band (closeness from {high:.3f}), "
        f"{counts.get('medium', 0):,} in the medium (from {medium:.3f}) and "
        f"{counts.get('low', 0):,} in the low. The cut points are {origin}."
    )


def judgements(assessment: Assessment) -> list[str]:
    """Each expert's strongest judgement, by which a matrix entered the wrong way round is seen."""
    return [
        f"{expert.label} says that {expert.judged.strongest_judgement()} (consistency ratio "
        f"{expert.judged.consistency_ratio:.3f}, limit {CONSISTENCY_LIMIT})."
        for expert in assessment.experts
    ] or ["No judgements were given, so the weights do not reflect which indicators matter most."]


def doubtful_gaps(assessment: Assessment) -> list[str]:
    ranked = assessment.ranked
    if not (count := int(np.isnan(assessment.measured).sum())):
        return []
    rising = ranked[
        assessment.scorer.band(ranked["if_gaps_worst"])
        != assessment.scorer.band(ranked["closeness"])
    ]
    filled = f"Filled {counted(count, 'gap')} with estimates."
    if rising.empty:
        return [f"{filled} The worst values seen would move no site into a higher band."]
    return [
        f"{filled} To allow for the worst values seen, {listed(rising['site'])} moved into a "
        "higher band: measure the missing values there first."
    ]


def ranking_table(assessment: Assessment, most: int) -> ReportTable:
    ranked = assessment.ranked.head(most)
    rows = [
        [
            site.rank,
            site.site,
            f"{site.closeness:.3f}",
            f"{site.share:.3f}",
            site.band,
            site.verdict,
            span(site.rank_from, site.rank_to),
            site.drivers,
        ]
        for site in ranked.itertuples()
    ]
    return ReportTable(
        ["Rank", "Site", "Closeness", "Share", "Band", "Verdict", "Rank range", "Main drivers"],
        rows,
        "Ranking",
        "Share is the site's part of the total closeness. The rank range holds in at least 90% of "
        f"the trials. {only_first(assessment, most)}",
        highlight=np.flatnonzero(ranked["band"] == "high").tolist(),
    )


def weight_table(assessment: Assessment) -> ReportTable:
    weights = assessment.weights()
    shown = weight_sets(assessment)
    rows = [
        [
            row["indicator"],
            f"{row['direction']} risk",
            f"{row['minimum']:.6g} to {row['maximum']:.6g}",
            *(f"{row[column]:.3f}" for column in shown),
        ]
        for row in weights.to_dict("records")
    ]
    return ReportTable(
        ["Indicator", "A larger value", "Range seen", *shown.values()],
        rows,
        "Indicators",
        "Check each direction and range: a wrong one changes every site's score.",
    )


def weight_sets(assessment: Assessment) -> dict[str, str]:
    """The columns of `Assessment.weights` that are worth showing, with their titles."""
    if not assessment.experts:
        return {"weight": "Weight"}
    return {"data_weight": "From data", "judged_weight": "From judgements", "weight": "Combined"}


def only_first(assessment: Assessment, most: int) -> str:
    total = len(assessment.ranked)
    return f"The first {most} of {total:,} sites; ranking.csv has them all." if total > most else ""


def span(first: object, last: object) -> str:
    return str(first) if first == last else f"{first}–{last}"


def percent(share: float) -> str:
    """Never rounded up to certainty."""
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
