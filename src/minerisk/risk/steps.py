"""An assessment as tables: the result, and each step of the method, for checking by hand."""

import numpy as np
import pandas as pd

from minerisk.arrays import Floats
from minerisk.risk.assessment import Assessment
from minerisk.risk.experts import Panel
from minerisk.risk.hierarchy import Hierarchy
from minerisk.risk.remedies import in_words
from minerisk.risk.weights import anti_entropy, entropy, shares

TABLES = (
    *("ranking", "trends", "what_would_help", "weights"),
    *("filled", "scaled", "shares", "contributions", "distances"),
    *("pooled_judgements", "consistency", "expert_weights", "expert_ranks"),
)
"""Every name that `result_tables` may give."""


def result_tables(assessment: Assessment) -> dict[str, pd.DataFrame]:
    scorer, names, ranking = (
        assessment.scorer,
        list(assessment.model.indicators),
        assessment.ranking,
    )
    sites = ranking.dropna(subset="closeness").filter(["site", "period"])
    filled = assessment.filled[sites.index]

    def by_site(values: Floats, columns: list[str] = names) -> pd.DataFrame:
        return pd.concat([sites, pd.DataFrame(values, sites.index, columns)], axis="columns")

    tables = {
        "ranking": ranking,
        "what_would_help": assessment.high[["site", "band"]].join(assessment.remedies),
        "weights": weight_steps(assessment),
        "filled": by_site(filled),
        "scaled": by_site(scorer.scale(filled)),
        "contributions": by_site(scorer.contributions(filled)),
        "distances": by_site(
            np.column_stack(scorer.distances(filled)), ["from_safest", "from_worst"]
        ),
    }
    if not scorer.standards:
        tables["shares"] = by_site(shares(scorer.scale(filled)))
    if assessment.trends:
        tables["trends"] = assessment.trends.table
    if panel := assessment.panel:
        tables["pooled_judgements"] = _pooled(panel.pooled, names)
        tables["consistency"] = _consistency(panel)
    if panel and len(panel.experts) > 1:
        labels = [expert.source.label for expert in panel.experts]
        weights = pd.DataFrame([expert.judged.weights for expert in panel.experts], labels).T
        tables["expert_weights"] = weights.rename_axis("indicator").reset_index()
        ranks = assessment.expert_ranks.set_axis(labels, axis="columns")
        tables["expert_ranks"] = pd.concat([assessment.ranked[["site", "rank"]], ranks], axis=1)
    return tables


def weight_steps(assessment: Assessment) -> pd.DataFrame:
    """A row for each indicator: its scale, and where its weight comes from."""
    scorer, model, names = assessment.scorer, assessment.model, assessment.model.indicators
    pooled = assessment.panel.pooled if assessment.panel else None
    groups = {
        name: group
        for group, judged in (pooled.groups if pooled else {}).items()
        for name in judged.names
    }
    steps: dict[str, object] = {
        "indicator": names,
        "direction": [assessment.columns.directions[name] for name in names],
    }
    if standards := assessment.columns.standards:
        groups = {name: row.group for name, row in standards.rows.items()} | groups
        for end in ("safest", "worst", "safest_above"):
            values = getattr(scorer.scale_, end)[:, None]
            steps[end] = [in_words(model, *pair)[0] for pair in zip(names, values, strict=True)]
        steps["fixed_weight"] = np.array([standards.rows[name].weight for name in names], float)
    else:
        scaled = scorer.scale(assessment.filled[~np.isnan(assessment.measured).all(axis=1)])
        steps |= {
            "minimum": scorer.minimum_,
            "maximum": scorer.maximum_,
            "anti_entropy": anti_entropy(scaled),
            "entropy": entropy(scaled),
            "data_weight": scorer.data_weights_,
        }
    judged = pooled.weights if pooled else {}
    steps["judged_weight"] = [judged.get(name, np.nan) for name in names]
    steps["weight"] = scorer.weights_
    if any(groups.values()):
        steps["group"] = [groups.get(name, "") for name in names]
    return pd.DataFrame(steps)


def _consistency(panel: Panel) -> pd.DataFrame:
    """A row for each matrix of each expert and of their pool, and one for each whole hierarchy."""
    judges = [(expert.source.label, expert.judged) for expert in panel.experts]
    if len(judges) > 1:
        judges.append(("pooled", panel.pooled))
    rows: list[tuple[object, ...]] = []
    for label, judged in judges:
        top = "groups" if judged.groups else "indicators"
        rows += [
            (label, group or top, each.lambda_max, each.consistency_index, each.consistency_ratio)
            for group, each in judged.matrices.items()
        ]
        if judged.groups:
            rows.append((label, "whole hierarchy", np.nan, np.nan, judged.consistency_ratio))
    columns = ["expert", "matrix", "lambda_max", "consistency_index", "consistency_ratio"]
    return pd.DataFrame(rows, columns=columns)


def _pooled(pooled: Hierarchy, indicators: list[str]) -> pd.DataFrame:
    """The matrices as blocks along the diagonal of one table."""
    top = pooled.top
    if not pooled.groups:
        top = top.among([name for name in indicators if name in top.names])
    blocks = [pd.DataFrame(m.matrix, m.names, m.names) for m in (top, *pooled.groups.values())]
    return pd.concat(blocks).rename_axis("indicator").reset_index(allow_duplicates=True)
