"""A table of sites, scored: the ranking, and every step that led to it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats
from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.prose import quoted
from minerisk.risk.guard import outliers
from minerisk.risk.judgements import Expert
from minerisk.risk.model import SiteModel
from minerisk.risk.ranks import RankStability, rank_sites, rank_stability
from minerisk.risk.spec import Columns, RiskSpec, pooled_for
from minerisk.risk.topsis import TopsisScorer
from minerisk.risk.weights import anti_entropy, entropy, shares
from minerisk.tables import Source, Table, duplicate_rows, row_ids
from minerisk.tables.cells.no_data import find_no_data
from minerisk.tables.inputs import to_readings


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
    numbers = {name: _numbers(table, name, columns.orders.get(name)) for name in columns.directions}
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
    extreme = np.column_stack(
        [outliers(numbers[name]) & (name not in columns.orders) for name in names]
    )
    model = SiteModel.fit(values, extreme, imputer, scorer)
    model = replace(model, orders=columns.orders, limits=columns.limits)

    readings = model.read(table.with_ranges, table.row_numbers)
    scores = model.score(readings).rename(columns={"prediction": "closeness"})
    extremes = _extremes(table, names, values, extreme)
    values = model.measure(readings)[0].values
    ranks = pd.Series(rank_sites(known := scores["closeness"].dropna()), known.index)
    order = ranks.sort_values(kind="stable").index
    filled = model.fill(values[order])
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
            **scores[["band", "verdict", "reason", "over_limit", "drivers"]],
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
        "empty": [name for name in numbers if name not in names],
        "set_aside": sorted(unused),
        "unmeasured": list(unscored),
        "repeated": repeated,
    }
    notices = (
        *extremes,
        *table.notices,
        *columns.notices,
        *(Notice(f"risk.{kind}", names=named) for kind, named in doubts.items() if named),
        *(Notice("risk.duplicates", found=found) for found in duplicate_rows(table, names)),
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


def _numbers(table: Table, name: str, order: Sequence[str] | None) -> Floats:
    """What a scale can be fitted on: a no-data code is a gap, and an unknown word is refused."""
    readings = to_readings(table.frame[name], table.row_numbers, order)
    if order and readings.unreadable.size:
        row = readings.unreadable[0]
        raise InputError(
            f"{table.source.path}, row {table.row_numbers[row]}, column '{name}': "
            f"'{table.frame[name][row]}' is not one of {quoted(order)}. Correct it, or list all "
            f"the column's words in order with data.orders={{{name}:[...]}}."
        )
    values = readings.values.copy()
    values[find_no_data(values)] = np.nan
    return values


def _extremes(table: Table, names: Sequence[str], values: Floats, extreme: Bools) -> list[Notice]:
    notices = []
    for name, column, far in zip(names, values.T, extreme.T, strict=True):
        if far.any():
            cells = [
                Notice("risk.cell", value=value, row=row)
                for value, row in zip(column[far], table.row_numbers[far], strict=True)
            ]
            low, high = np.nanmin(column[~far]), np.nanmax(column[~far])
            notices.append(Notice("risk.extreme", column=name, cells=cells, low=low, high=high))
    return notices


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
