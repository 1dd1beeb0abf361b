"""What a risk score says, in sentences, for the report and the terminal alike."""

import numpy as np
import pandas as pd

from minerisk.prose import counted, listed
from minerisk.risk.ahp import CONSISTENCY_LIMIT, as_fraction
from minerisk.risk.assessment import Assessment
from minerisk.risk.remedies import in_words
from minerisk.tables.verdicts import VERDICTS

# Experts who differ by this factor, as 2 does from 1/2, hold different views and not just degrees.
_OPPOSED = 4 - 1e-9
_MOST_CAUSES = 3


def conclusion(assessment: Assessment) -> list[str]:
    """The headline, and then what else a reader must not miss."""
    lines = [rises(assessment), most_at_risk(assessment), over_limits(assessment)]
    return [*filter(None, lines), verdict_counts(assessment)]


def most_at_risk(assessment: Assessment) -> str:
    ranked = assessment.ranked
    first, top = ranked[ranked["rank"] == 1], ranked.iloc[0]
    among = f"most at risk of the {len(ranked):,} sites"
    if len(first) > 1:
        sentence = f"{listed(first['site'], 4)} are jointly the {among}"
    elif len(ranked) == 1:
        sentence = f"{top['site']} scores {top['closeness']:.3f}, and is graded {top['band']}"
    else:
        sentence = f"{top['site']} is the {among}"
    if len(first) == 1 and top["drivers"]:
        sentence += f", mainly through {top['drivers'].replace('; ', ', ')}"
    if assessment.has_extremes:
        sentence += ". But an extreme value may be a typing error: check it first"
    return f"{sentence}."


def rises(assessment: Assessment) -> str:
    if assessment.trends is None:
        return ""
    latest = assessment.trends.latest
    compared, rose = latest["trend"].count(), latest[latest["trend"] == "rose"]
    if not compared:
        return ""
    if rose.empty:
        return "No site's risk has risen since its previous period."
    row, site = rose.index[0], rose.iloc[0]
    why = causes(assessment, row)
    return (
        f"Risk rose at {len(rose):,} of {counted(compared, 'site')}. It rose most at "
        f"{site['site']}, from {site['closeness'] - site['change']:.3f} ({site['previous_band']}) "
        f"in {site['previous_period']} to {site['closeness']:.3f} ({site['band']}) in "
        f"{site['period']}: {why}."
    )


def causes(assessment: Assessment, row: int) -> str:
    """The changes that raised a row's score most, such as `CO 8 → 80`."""
    trends, model = assessment.trends, assessment.model
    if trends is None or not trends.parts[row].any():
        return str(assessment.ranking["reason"][row])
    parts, changes = trends.parts[row], []
    for index in np.argsort(-parts, kind="stable")[: min(_MOST_CAUSES, np.count_nonzero(parts))]:
        name, values = model.indicators[index], assessment.measured[[trends.previous[row], row]]
        before, now = map(value_text, in_words(model, name, values[:, index]))
        changes.append(f"{name} {before} → {now}")
    return ", ".join(changes)


def over_limits(assessment: Assessment) -> str:
    over = assessment.current[assessment.current["over_limit"] != ""]
    sites = over["site"] + " (" + over["over_limit"] + ")"
    return f"At or past a limit: {listed(sites)}." if len(over) else ""


def verdict_counts(assessment: Assessment) -> str:
    sites, counts = assessment.current, assessment.current["verdict"].value_counts()
    line = ", ".join(f"{counts.get(verdict, 0):,} {verdict}" for verdict in reversed(VERDICTS))
    levels = {band: -level for level, band in enumerate(assessment.scorer.grades_)}
    highest_first = sites.sort_values("band", key=lambda bands: bands.map(levels), kind="stable")
    alarms = listed(highest_first["site"][highest_first["verdict"] == "alarm"], 12)
    return f"Verdicts: {line}." + (f" Look first at {alarms}." if alarms else "")


def meaning(assessment: Assessment) -> str:
    """What a score can and cannot be taken for."""
    if standards := assessment.columns.standards:
        return (
            f"Scores are measured against {standards.source.label}, so they can be compared "
            "between periods and mines that use it. They are not probabilities."
        )
    return (
        "Scores and bands are relative to these sites. They are not probabilities, and a low band "
        "does not mean that a site is safe. For absolute scores, give risk.standards."
    )


def certainty(assessment: Assessment) -> str:
    stability, ranked = assessment.stability, assessment.ranked
    if len(ranked) == 1:
        return ""
    rivals = ranked[(ranked["rank"] > 1) & (ranked["ranked_first"] >= 0.05)]
    others = " and ".join(
        f"{rival.site} does in {percent(rival.ranked_first)}"
        for rival in rivals.nlargest(2, "ranked_first").itertuples()
    )
    return (
        f"With {trial(assessment)}, {ranked['site'].iloc[0]} comes first in "
        f"{percent(stability.first[0])} of {stability.draws:,} trials"
    ) + (f"; {others}." if others else ".")


def trial(assessment: Assessment) -> str:
    weights = f"every weight moved at random by up to {assessment.stability.spread:.0%}"
    if not assessment.scorer.standards and _gap_count(assessment):
        return f"{weights} and every gap given another site's value"
    return weights


def bands(assessment: Assessment) -> str:
    scorer, counts = assessment.scorer, assessment.ranked["band"].value_counts()
    starts = ["", *(f", from {cut:.3f}" for cut in scorer.cuts_)]
    sizes = [
        f"{name}{start}: {counted(counts.get(name, 0), 'site')}"
        for name, start in zip(scorer.grades_, starts, strict=True)
    ]
    if scorer.cuts is not None:
        origin = "as set in risk.cuts"
    elif scorer.standards:
        origin = "equal steps; set your mine's own with risk.cuts"
    else:
        origin = f"the {'quartiles' if len(sizes) == 3 else 'quantiles'} of these scores"
    return f"Bands: {'; '.join(reversed(sizes))}. The cut points are {origin}."


def judgements(assessment: Assessment) -> list[str]:
    """Each matrix's strongest judgement, by which one entered the wrong way round is seen."""
    if assessment.panel is None:
        return []
    lines = []
    for expert in assessment.panel.experts:
        says = "; ".join(each.strongest_judgement() for each in expert.judged.matrices.values())
        whole = " of the whole hierarchy" if expert.judged.groups else ""
        if says:
            lines.append(
                f"{expert.source.label} says that {says} (consistency ratio{whole} "
                f"{expert.judged.consistency_ratio:.3f}, limit {CONSISTENCY_LIMIT})."
            )
    return lines


def unweighted(assessment: Assessment) -> str:
    standards = assessment.columns.standards
    if assessment.panel or (standards and any(row.weight for row in standards.rows.values())):
        return ""
    return "No judgements were given, so the weights do not reflect which indicators matter most."


def disagreement(assessment: Assessment) -> str:
    """Where the experts differ most, and what their differences do to the ranks."""
    if not assessment.panel or not (conflict := assessment.panel.widest_conflict()):
        return ""
    one, other = (assessment.panel.experts[place].source.label for place in conflict.experts)
    most, least = map(as_fraction, conflict.judgements)
    ranked, ranks = assessment.ranked, assessment.expert_ranks
    moves = ranks.max(axis="columns") - ranks.min(axis="columns")
    if moves.any():
        own = ranks.loc[row := moves.idxmax()]
        effect = (
            f"{np.count_nonzero(moves):,} of {len(ranked):,} sites change rank with the expert, "
            f"and {ranked['site'][row]} most: from {own.min()} to {own.max()}."
        )
        if len(firsts := ranked["site"][ranks.idxmin()].unique()) > 1:
            effect += f" They put different sites first: {listed(firsts)}."
    else:
        effect = "Each expert's weights give the same ranks."
    verb = "disagree" if experts_opposed(assessment) else "differ a little"
    return (
        f"The experts {verb}, most on {conflict.first} against {conflict.second}: {most} in {one}, "
        f"and {least} in {other}. {effect}"
    )


def experts_opposed(assessment: Assessment) -> bool:
    conflict = assessment.panel.widest_conflict() if assessment.panel else None
    return conflict is not None and conflict.factor >= _OPPOSED


def doubtful_gaps(assessment: Assessment) -> str:
    scorer, ranked = assessment.scorer, assessment.ranked
    if not (count := _gap_count(assessment)):
        return ""
    if scorer.standards:
        holed = listed(ranked["site"][ranked["imputed"] != ""])
        return f"Counted {counted(count, 'gap')} as the worst value. Measure again at {holed}."
    raised = ranked[scorer.level(ranked["if_gaps_worst"]) > scorer.level(ranked["closeness"])]
    filled = f"Filled {counted(count, 'gap')} with estimates."
    if raised.empty:
        return f"{filled} The worst values seen would move no site into a higher band."
    return (
        f"{filled} The band is raised at {listed(raised['site'])}, to allow for the worst values "
        "seen: measure the missing values there first."
    )


def only_first(total: int, most: int, file: str = "ranking.csv") -> str:
    return f"The first {most} of {total:,} sites; {file} has them all." if total > most else ""


def value_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "not measured" if pd.isna(value) is True else f"{value:.6g}"


def span(first: object, last: object) -> str:
    return str(first) if first == last else f"{first}–{last}"


def percent(share: float) -> str:
    """Never rounded up to certainty."""
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _gap_count(assessment: Assessment) -> int:
    return int(np.isnan(assessment.measured[assessment.ranked.index]).sum())
