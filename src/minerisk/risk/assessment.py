"""A table of sites, scored: the ranking, and every step that led to it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.prose import listed, quoted
from minerisk.risk.judgements import Expert
from minerisk.risk.model import SiteModel
from minerisk.risk.ranks import RankStability, rank_sites, rank_stability
from minerisk.risk.spec import Columns, RiskSpec, pooled_for
from minerisk.risk.topsis import TopsisScorer
from minerisk.risk.weights import anti_entropy, entropy, shares
from minerisk.tables import Source, Table, duplicate_rows, extreme_cells, row_ids, to_numbers

_SETS_SCALE = "An extreme value sets the scale on which every site is scored."


@dataclass(frozen=True)
class Assessment:
    source: Source
    model: SiteModel
    experts: tuple[Expert, ...]
    ranking: pd.DataFrame
    """The most at risk first, and sites without measurements last. Indexed by data row."""
    measured: Floats
    """The ranked sites × the indicators, in the ranking's order, with NaN gaps."""
    filled: Floats
    stability: RankStability
    notices: tuple[str, ...]
    has_extremes: bool
    """Whether the notices begin with cells that look like typing errors."""

    @property
    def scorer(self) -> TopsisScorer:
        return self.model.scorer

    @property
    def ranked(self) -> pd.DataFrame:
        return self.ranking.iloc[: len(self.measured)]

    def weights(self) -> pd.DataFrame:
        scorer, judged = self.scorer, self.scorer.judged()
        scaled = scorer.scale(self.filled)
        return pd.DataFrame(
            {
                "indicator": scorer.indicators_,
                "direction": np.where(scorer.lowers_, "lowers", "raises"),
                "minimum": scorer.minimum_,
                "maximum": scorer.maximum_,
                "anti_entropy": anti_entropy(scaled),
                "entropy": entropy(scaled),
                "data_weight": scorer.data_weights_,
                "judged_weight": np.nan if judged is None else judged.weights,
                "weight": scorer.weights_,
            }
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """The result and each intermediate table, by name."""
        scorer, sites, names = self.scorer, self.ranked["site"], self.scorer.indicators_
        scaled = scorer.scale(self.filled)
        steps = {
            "filled": self.filled,
            "scaled": scaled,
            "shares": shares(scaled),
            "contributions": scorer.contributions(self.filled),
        }
        tables = {"ranking": self.ranking, "weights": self.weights()}
        tables |= {name: _labelled("site", sites, step, names) for name, step in steps.items()}
        distances = np.column_stack(scorer.distances(self.filled))
        tables["distances"] = _labelled("site", sites, distances, ["from_safest", "from_worst"])
        if (matrix := scorer.pairwise_) is not None:
            tables["pooled_judgements"] = _labelled("indicator", names, matrix, names)
        return tables


def assess(table: Table, columns: Columns, risk: RiskSpec, imputer: Any, seed: int) -> Assessment:
    """Fit the scorer on the table's sites and rank them. Nothing is deleted: doubts are named."""
    experts = risk.experts(table)
    numbers = {
        name: to_numbers(table.frame[name], table.row_numbers) for name in columns.directions
    }
    names = [name for name, column in numbers.items() if not np.isnan(column).all()]
    if not names:
        raise InputError(
            f"{table.source.path} has no indicator with values. Name the indicators in "
            "risk.raises=[...] and risk.lowers=[...]."
        )
    values = np.column_stack([numbers[name] for name in names])
    if (~np.isnan(values).all(axis=1)).sum() < 2:
        raise InputError(
            f"{table.source.path} has one site with measurements, and a score is relative to "
            "others. Add sites, or score this one against earlier ones with `minerisk predict`."
        )
    scorer = TopsisScorer(
        {name: columns.directions[name] for name in names},
        judgements=pooled_for(names, experts),
        weighting=risk.weighting,
        combination=risk.combination,
        cuts=risk.cuts,
    )
    model = SiteModel.fit(values, imputer, scorer)

    scores = model.score(values).rename(columns={"prediction": "closeness"})
    ranks = pd.Series(rank_sites(known := scores["closeness"].dropna()), known.index)
    order = ranks.sort_values(kind="stable").index
    filled = imputer.transform(values[order])
    stability = rank_stability(
        scorer.scale(filled),
        scorer.weights_,
        np.isnan(values[order]),
        spread=risk.spread,
        seed=seed,
    )
    sites, repeated = _site_names(table, columns.id)
    ranking = pd.DataFrame(
        {
            "rank": ranks.astype("Int64"),
            "site": pd.Series(sites),
            "closeness": scores["closeness"],
            "share": scores["closeness"] / known.sum(),
            "band": scores["band"],
            "drivers": scores["drivers"],
            "rank_from": pd.Series(stability.highest, order, "Int64"),
            "rank_to": pd.Series(stability.lowest, order, "Int64"),
            "rank_held": pd.Series(stability.held, order),
            "ranked_first": pd.Series(stability.first, order),
            **scores[["imputed", "if_gaps_safest", "if_gaps_worst", "note"]],
        }
    ).sort_values("rank", kind="stable")

    unscored = ranking["site"].iloc[len(order) :]
    unused = {name for expert in experts for name in expert.judged.names} - set(numbers)
    doubts = {
        "Left out, having no values: {}.": quoted(name for name in numbers if name not in names),
        "Judged but not scored, so their judgements are set aside: {}.": quoted(sorted(unused)),
        "Not scored, having no measurements: {}.": listed(unscored),
        "More than one row is called {}. Each is scored by itself.": quoted(repeated),
    }
    extremes = tuple(f"{notice} {_SETS_SCALE}" for notice in extreme_cells(table, names))
    notices = (
        *extremes,
        *table.notices,
        *columns.notices,
        *(text.format(named) for text, named in doubts.items() if named),
        *(f"{notice} All are kept." for notice in duplicate_rows(table, names)),
        *scorer.notices_,
    )
    return Assessment(
        table.source,
        model,
        experts,
        ranking,
        values[order],
        filled,
        stability,
        notices,
        bool(extremes),
    )


def _site_names(table: Table, column: str | None) -> tuple[list[str], list[str]]:
    """A distinct name for each row, and the labels that several rows share."""
    rows = [f"row {number}" for number in table.row_numbers.tolist()]
    labels = row_ids(table, column) or rows
    counts = Counter(labels)
    names = [
        f"{label} ({row})" if counts[label] > 1 else label
        for label, row in zip(labels, rows, strict=True)
    ]
    return names, [label for label, count in counts.items() if count > 1]


def _labelled(title: str, labels: Any, values: Floats, columns: Sequence[str]) -> pd.DataFrame:
    frame = pd.DataFrame(values, columns=list(columns))
    frame.insert(0, title, list(labels), allow_duplicates=True)
    return frame
