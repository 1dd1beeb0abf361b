"""A table of sites, scored: the ranking, and every step that led to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.language import tr
from minerisk.notices import Notice
from minerisk.risk.closeness import closeness_of
from minerisk.risk.experts import Panel
from minerisk.risk.fitting import fit_sites
from minerisk.risk.model import SiteModel
from minerisk.risk.periods import periods, site_names
from minerisk.risk.ranks import RankStability, rank_sites, rank_stability
from minerisk.risk.remedies import find_remedies
from minerisk.risk.spec import Columns, RiskSpec
from minerisk.risk.topsis import TopsisScorer
from minerisk.risk.trends import Trends
from minerisk.risk.weights import combine_weights
from minerisk.tables import Source, Table, duplicate_rows, row_ids

_RANKING = """rank site period latest closeness share band verdict reason over_limit drivers
rank_from rank_to rank_held ranked_first imputed if_gaps_safest if_gaps_worst out_of_range note"""


@dataclass(frozen=True)
class Assessment:
    source: Source
    columns: Columns
    model: SiteModel
    scorer: TopsisScorer
    panel: Panel | None
    ranking: pd.DataFrame
    """Indexed by data row: the `ranked` sites, then earlier periods, then what has no score."""
    measured: Floats
    """Data rows × indicators, with NaN gaps."""
    filled: Floats
    stability: RankStability
    """Of the `ranked` sites."""
    trends: Trends | None
    remedies: pd.DataFrame
    """For the `high` sites, by data row."""
    notices: tuple[str, ...]

    @property
    def has_extremes(self) -> bool:
        return self.model.guard is not None

    @property
    def ranked(self) -> pd.DataFrame:
        """Each site as it stands now, the most at risk first."""
        return self.ranking.iloc[: len(self.stability.held)]

    @property
    def current(self) -> pd.DataFrame:
        """The `ranked` sites, and then those that have no score now."""
        return self.ranking[self.ranking["latest"]] if self.trends else self.ranking

    @property
    def high(self) -> pd.DataFrame:
        """The `ranked` sites in the bands that alarm."""
        return self.ranked[self.ranked["band"].isin(self.model.high_bands)]

    @cached_property
    def expert_ranks(self) -> pd.DataFrame:
        """The `ranked` sites × the experts: each site's rank if that expert alone had judged."""
        scorer, names, ranks = self.scorer, self.model.indicators, {}
        scaled = scorer.scale(self.filled[self.ranked.index])
        for place, expert in enumerate(self.panel.experts if self.panel else ()):
            judged = expert.judged.weights
            if self.columns.standards:
                weights = self.columns.standards.weights(names, judged)
            else:
                in_order = [judged[name] for name in names]
                weights = combine_weights(scorer.data_weights_, in_order, scorer.combination)
            ranks[place] = rank_sites(closeness_of(scaled, weights))
        return pd.DataFrame(ranks, index=self.ranked.index)


def assess(table: Table, columns: Columns, risk: RiskSpec, imputer: Any, seed: int) -> Assessment:
    """Fit the scorer on the table's sites and rank them. Nothing is deleted: doubts are named."""
    fitted = fit_sites(table, columns, risk, imputer)
    model, scorer = fitted.model, fitted.scorer
    measured = model.measure(fitted.readings)[0].values
    filled = model.fill(measured)
    scores = model.score(fitted.readings).rename(columns={"prediction": "closeness"})

    if columns.time is None:
        scores["site"], notices = _distinct_names(table, columns.id)
        trends, now = None, scores
    else:
        scores["site"] = site_names(table, columns.id)
        times, scores["period"] = periods(table, columns.time, scores["site"])
        trends = Trends.of(scores, times, measured, model)
        scores["latest"] = scores.index.isin(trends.latest.index)
        # An old reading can still alarm, but it cannot clear a site today.
        outdated = trends.stale.index[trends.stale["verdict"] == "clear"]
        scores.loc[outdated, ["verdict", "reason"]] = ["check", str(Notice("risk.outdated"))]
        now, notices = scores[scores["latest"]], _period_notices(scores, trends)

    ranks = _ranks(now["closeness"].dropna())
    if ranks.empty:
        raise InputError(f"{table.source.path}: no site has a measurement in its latest period.")
    order = ranks.index
    stability = rank_stability(
        scorer.scale(filled[order]),
        scorer.weights_,
        None if columns.standards else np.isnan(measured[order]),
        spread=risk.spread,
        seed=seed,
    )
    ranks = ranks.assign(
        rank_from=stability.highest,
        rank_to=stability.lowest,
        rank_held=stability.held,
        ranked_first=stability.first,
    )
    if trends:
        ranks = pd.concat([ranks, _earlier_ranks(scores["closeness"], trends.times, order)])
    unscored = scores.index.difference(ranks.index)
    ranking = scores.join(ranks).loc[ranks.index.append(unscored)]
    ranking = ranking.astype(dict.fromkeys(["rank", "rank_from", "rank_to"], "Int64"))
    ranking = ranking[[name for name in _RANKING.split() if name in ranking]]

    high = order[scores["band"][order].isin(model.high_bands)]
    if len(unmeasured := now["site"][now["closeness"].isna()]):
        notices.append(Notice("risk.unmeasured", names=list(unmeasured)))
    if not trends:
        twins = duplicate_rows(table, model.indicators)
        notices += [Notice("risk.duplicates", found=found) for found in twins]
    return Assessment(
        table.source,
        columns,
        model,
        scorer,
        fitted.panel,
        ranking,
        measured,
        filled,
        stability,
        trends,
        find_remedies(model, fitted.readings, high.to_numpy()),
        (*fitted.notices, *table.notices, *columns.notices, *notices),
    )


def _ranks(closeness: pd.Series) -> pd.DataFrame:
    """Each site's rank and its share of the total, in order of rank."""
    ranks = pd.DataFrame({"rank": rank_sites(closeness), "share": closeness / closeness.sum()})
    return ranks.sort_values("rank", kind="stable")


def _earlier_ranks(closeness: pd.Series, times: Floats, latest: pd.Index) -> pd.DataFrame:
    """As `_ranks`, for the other rows: each within its own period, the newest period first."""
    periods = closeness.round(12).groupby(times)
    ranks = pd.DataFrame(
        {
            "age": -times,
            "rank": periods.rank(method="min", ascending=False),
            "share": closeness / periods.transform("sum"),
        }
    )
    return ranks.drop(latest).dropna(subset="rank").sort_values(["age", "rank"]).drop(columns="age")


def _distinct_names(table: Table, column: str | None) -> tuple[pd.Series, list[Notice]]:
    before, after = tr("row {n}").split("{n}")
    rows = before + pd.Series(table.row_numbers).astype("str") + after
    labels = rows if column is None else pd.Series(row_ids(table, column))
    shared = labels.duplicated(keep=False)
    notices = [Notice("risk.repeated", names=list(labels[shared].unique()))] if shared.any() else []
    return labels.mask(shared, labels + " (" + rows + ")"), notices


def _period_notices(scores: pd.DataFrame, trends: Trends) -> list[Notice]:
    newest = int(trends.times.argmax())
    findings = {
        "repeated_in_period": scores["site"].drop(trends.table.index).unique(),
        "stale": trends.stale["site"].sort_index(),
    }
    return [
        Notice(f"risk.{kind}", names=list(sites), period=scores["period"][newest])
        for kind, sites in findings.items()
        if len(sites)
    ]
