"""What a risk score says, in sentences, for the report and the terminal alike."""

import numpy as np
import pandas as pd

from minerisk.language import tr
from minerisk.reports.sources import label
from minerisk.reports.verdicts import verdict_counts
from minerisk.risk.ahp import CONSISTENCY_LIMIT, as_fraction
from minerisk.risk.assessment import Assessment
from minerisk.risk.remedies import in_words

# Experts who differ by this factor, as 2 does from 1/2, hold different views and not just degrees.
_OPPOSED = 4 - 1e-9
_MOST_CAUSES = 3


def conclusion(assessment: Assessment) -> list[str]:
    """The headline, and then what else a reader must not miss."""
    lines = [
        rises(assessment),
        unknown_trends(assessment),
        most_at_risk(assessment),
        over_limits(assessment),
    ]
    return [*filter(None, lines), where_to_look(assessment)]


def most_at_risk(assessment: Assessment) -> str:
    ranked = assessment.ranked
    first, top = ranked[ranked["rank"] == 1], ranked.iloc[0]
    drivers = top["drivers"].replace("; ", ", ")
    if len(first) > 1:
        sentence = tr(
            "{sites:listed 4} are jointly the most at risk of the {n:,} sites",
            sites=first["site"],
            n=len(ranked),
        )
    elif len(ranked) == 1:
        sentence = tr("{site} scores {closeness:.3f}, and is graded {band:tr}", **top.to_dict())
    else:
        sentence = tr(
            "{site} is the most at risk of the {n:,} sites", site=top["site"], n=len(ranked)
        )
    sentence = tr(
        "{finding}, mainly through {drivers}." if len(first) == 1 and drivers else "{finding}.",
        finding=sentence,
        drivers=drivers,
    )
    if assessment.has_extremes:
        sentence += " " + tr("But an extreme value may be a typing error: check it first.")
    return sentence


def rises(assessment: Assessment) -> str:
    if assessment.trends is None:
        return ""
    latest = assessment.trends.latest
    compared, rose = latest["trend"].count(), latest[latest["trend"] == "rose"]
    if not compared:
        return ""
    if rose.empty:
        known = not unknown_trends(assessment)
        return tr("No site's risk has risen since its previous period.") if known else ""
    row, site = rose.index[0], rose.iloc[0]
    return tr(
        "Risk rose at {n:,} of {compared:count site}. It rose most at {site}, from {before:.3f} "
        "({previous_band:tr}) in {previous_period} to {closeness:.3f} ({band:tr}) in {period}: "
        "{why}.",
        n=len(rose),
        compared=compared,
        before=site["closeness"] - site["change"],
        why=causes(assessment, row),
        **site.to_dict(),
    )


def unknown_trends(assessment: Assessment) -> str:
    if assessment.trends is None:
        return ""
    latest = assessment.trends.latest
    unknown = (latest["trend"] == "unknown") | latest.index.isin(assessment.trends.stale.index)
    if (sites := latest["site"][unknown]).empty:
        return ""
    return tr("Gaps could hide a rise at {sites:listed}.", sites=sites)


def causes(assessment: Assessment, row: int) -> str:
    """The changes that raised a row's risk most, such as `CO 8 → 80`."""
    trends, model = assessment.trends, assessment.model
    if trends is None or not (parts := trends.parts[row] + trends.further[row]).any():
        return str(assessment.ranking["reason"][row])
    values, changes = np.array([trends.before[row], assessment.measured[row]]), []
    for index in np.argsort(-parts, kind="stable")[: min(_MOST_CAUSES, np.count_nonzero(parts))]:
        name = model.indicators[index]
        before, now = map(value_text, in_words(model, name, values[:, index]))
        change = f"{name} {before} → {now}"
        if trends.further[row, index]:
            change = tr("{change} (past the end of the scale)", change=change)
        changes.append(change)
    return ", ".join(changes)


def over_limits(assessment: Assessment) -> str:
    over = assessment.current[assessment.current["over_limit"] != ""]
    sites = over["site"] + " (" + over["over_limit"] + ")"
    return tr("At or past a limit: {sites:listed}.", sites=sites) if len(over) else ""


def where_to_look(assessment: Assessment) -> str:
    sites = assessment.current
    levels = {band: -level for level, band in enumerate(assessment.scorer.grades_)}
    highest_first = sites.sort_values("band", key=lambda bands: bands.map(levels), kind="stable")
    alarms = highest_first["site"][highest_first["verdict"] == "alarm"]
    advice = tr("Look first at {sites:listed 12}.", sites=alarms) if len(alarms) else ""
    return f"{verdict_counts(sites['verdict'])} {advice}".strip()


def meaning(assessment: Assessment) -> str:
    """What a score can and cannot be taken for."""
    if standards := assessment.columns.standards:
        return tr(
            "Scores are measured against {file}, so they can be compared between periods and mines "
            "that use it. They are not probabilities.",
            file=label(standards.source),
        )
    return tr(
        "Scores and bands are relative to these sites. They are not probabilities, and a low band "
        "does not mean that a site is safe. For absolute scores, give risk.standards."
    )


def certainty(assessment: Assessment) -> str:
    stability, ranked = assessment.stability, assessment.ranked
    if len(ranked) == 1:
        return ""
    rivals = ranked[(ranked["rank"] > 1) & (ranked["ranked_first"] >= 0.05)]
    others = tr(" and ").join(
        tr("{site} does in {share}", site=rival.site, share=percent(rival.ranked_first))
        for rival in rivals.nlargest(2, "ranked_first").itertuples()
    )
    return tr(
        "With {trial}, {site} comes first in {share} of {n:,} trials; {others}."
        if others
        else "With {trial}, {site} comes first in {share} of {n:,} trials.",
        trial=trial(assessment),
        site=ranked["site"].iloc[0],
        share=percent(stability.first[0]),
        n=stability.draws,
        others=others,
    )


def trial(assessment: Assessment) -> str:
    return tr(
        "every weight moved at random by up to {spread:.0%} and every gap given another site's "
        "value"
        if not assessment.scorer.standards and _gap_count(assessment)
        else "every weight moved at random by up to {spread:.0%}",
        spread=assessment.stability.spread,
    )


def bands(assessment: Assessment) -> str:
    scorer, counts = assessment.scorer, assessment.ranked["band"].value_counts()
    sizes = [
        tr(
            "{band:tr}, from {cut:.3f}: {n:count site}"
            if cut is not None
            else "{band:tr}: {n:count site}",
            band=band,
            cut=cut,
            n=counts.get(band, 0),
        )
        for band, cut in zip(scorer.grades_, [None, *scorer.cuts_], strict=True)
    ]
    if scorer.cuts is not None:
        origin = tr("The cut points are as set in risk.cuts.")
    elif scorer.standards:
        origin = tr("The cut points are equal steps; set your mine's own with risk.cuts.")
    elif len(sizes) == 3:
        origin = tr("The cut points are the quartiles of these scores.")
    else:
        origin = tr("The cut points give each band an equal share of these scores.")
    return tr("Bands: {sizes}. {origin}", sizes="; ".join(reversed(sizes)), origin=origin)


def judgements(assessment: Assessment) -> list[str]:
    """Each matrix's strongest judgement, by which one entered the wrong way round is seen."""
    if assessment.panel is None:
        return []
    lines = []
    for expert in assessment.panel.experts:
        says = "; ".join(each.strongest_judgement() for each in expert.judged.matrices.values())
        if says:
            lines.append(
                tr(
                    "{file} says that {says} (consistency ratio of the whole hierarchy "
                    "{ratio:.3f}, limit {limit})."
                    if expert.judged.groups
                    else "{file} says that {says} (consistency ratio {ratio:.3f}, limit {limit}).",
                    file=label(expert.source),
                    says=says,
                    ratio=expert.judged.consistency_ratio,
                    limit=CONSISTENCY_LIMIT,
                )
            )
    return lines


def unweighted(assessment: Assessment) -> str:
    standards = assessment.columns.standards
    if assessment.panel or (standards and any(row.weight for row in standards.rows.values())):
        return ""
    return tr(
        "No judgements were given, so the weights do not reflect which indicators matter most."
    )


def disagreement(assessment: Assessment) -> str:
    """Where the experts differ most, and what their differences do to the ranks."""
    if not assessment.panel or not (conflict := assessment.panel.widest_conflict()):
        return ""
    one, other = (label(assessment.panel.experts[place].source) for place in conflict.experts)
    most, least = map(as_fraction, conflict.judgements)
    ranked, ranks = assessment.ranked, assessment.expert_ranks
    moves = ranks.max(axis="columns") - ranks.min(axis="columns")
    if moves.any():
        own = ranks.loc[row := moves.idxmax()]
        effect = tr(
            "{n:,} of {total:,} sites change rank with the expert, and {site} most: from {highest} "
            "to {lowest}.",
            n=np.count_nonzero(moves),
            total=len(ranked),
            site=ranked["site"][row],
            highest=own.min(),
            lowest=own.max(),
        )
        if len(firsts := ranked["site"][ranks.idxmin()].unique()) > 1:
            effect += " " + tr("They put different sites first: {sites:listed}.", sites=firsts)
    else:
        effect = tr("Each expert's weights give the same ranks.")
    return tr(
        "{finding}, most on {first} against {second}: {most} in {one}, and {least} in {other}. "
        "{effect}",
        finding=tr(
            "The experts disagree" if experts_opposed(assessment) else "The experts differ a little"
        ),
        first=conflict.first,
        second=conflict.second,
        most=most,
        one=one,
        least=least,
        other=other,
        effect=effect,
    )


def experts_opposed(assessment: Assessment) -> bool:
    conflict = assessment.panel.widest_conflict() if assessment.panel else None
    return conflict is not None and conflict.factor >= _OPPOSED


def doubtful_gaps(assessment: Assessment) -> str:
    scorer, ranked = assessment.scorer, assessment.ranked
    if not (count := _gap_count(assessment)):
        return ""
    if scorer.standards:
        return tr(
            "Counted {n:count gap} as the worst value. Measure again at {sites:listed}.",
            n=count,
            sites=ranked["site"][ranked["imputed"] != ""],
        )
    raised = ranked[scorer.level(ranked["if_gaps_worst"]) > scorer.level(ranked["closeness"])]
    return tr(
        "Filled {n:count gap} with estimates. The worst values seen would move no site into a "
        "higher band."
        if raised.empty
        else "Filled {n:count gap} with estimates. The band is raised at {sites:listed}, to allow "
        "for the worst values seen: measure the missing values there first.",
        n=count,
        sites=raised["site"],
    )


def only_first(total: int, most: int, file: str = "ranking.csv") -> str:
    if total <= most:
        return ""
    return tr(
        "The first {most} of {total:,} sites; {file} has them all.",
        most=most,
        total=total,
        file=file,
    )


def value_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return tr("not measured") if pd.isna(value) is True else f"{value:.6g}"


def span(first: object, last: object) -> str:
    return str(first) if first == last else f"{first}–{last}"


def percent(share: float) -> str:
    """Never rounded up to certainty."""
    return tr("over 99%") if 0.99 < share < 1 else f"{share:.0%}"


def _gap_count(assessment: Assessment) -> int:
    return int(np.isnan(assessment.measured[assessment.ranked.index]).sum())
