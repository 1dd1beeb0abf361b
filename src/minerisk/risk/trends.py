"""How each site's score has moved since its previous period, and through which indicators."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.risk.closeness import closeness_of
from minerisk.risk.model import SiteModel, main_parts
from minerisk.tables.verdicts import ALARM, VERDICTS

# A change that three decimals would not show.
_STEADY = 0.0005


@dataclass(frozen=True)
class Trends:
    table: pd.DataFrame
    """A row for each site in each period, site by site and oldest first. Indexed by data row."""
    times: Floats
    """By data row, as are the arrays below, which have a column for each indicator."""
    before: Floats
    """The values that each row is compared with."""
    parts: Floats
    """How much lower the score would be had the indicator kept that value."""
    further: Floats
    """How much further it lies past the worst end, which no score shows, in spans of its scale."""

    @classmethod
    def of(cls, scores: pd.DataFrame, times: Floats, measured: Floats, model: SiteModel) -> Self:
        """Where a site has several rows in one period, the most dangerous stands for it."""
        scorer = model.scorer
        keys = pd.DataFrame(
            {
                "site": pd.factorize(scores["site"])[0],
                "time": times,
                "verdict": pd.Index(VERDICTS).get_indexer(pd.Index(scores["verdict"])),
                "band": pd.Index(scorer.grades).get_indexer(pd.Index(scores["band"])),
                "closeness": scores["closeness"],
            }
        )
        line = keys.sort_values(list(keys), na_position="first")
        line = line.drop_duplicates(["site", "time"], keep="last")
        previous = _last_with(keys["closeness"].notna().to_numpy(), line)
        compared = (previous >= 0) & keys["closeness"].notna().to_numpy()
        before, revived = _comparable(measured, previous, line)

        now, then = (scorer.scale.apply(model.fill(values)) for values in (measured, before))
        change = keys["closeness"] - closeness_of(then, scorer.weights)
        # A band that a gap had raised says nothing of what the site was like.
        earlier = keys.iloc[previous].reset_index(drop=True)
        band_before = np.where(revived, scorer.level(keys["closeness"] - change), earlier["band"])
        excess = [model.usual_scale.excess(values)[0].clip(min=0) for values in (measured, before)]
        further = np.nan_to_num(excess[0] - excess[1]).clip(min=0)
        over = scores["over_limit"].to_numpy()
        rose = (change > _STEADY) | (keys["band"] > band_before) | further.any(axis=1)
        rose |= (keys["verdict"] > earlier["verdict"]) | ((over != "") & (over != over[previous]))
        unknown = np.isnan(measured).any(axis=1) | (revived & _first_seen(measured, line))
        trend = np.select([rose, unknown, change < -_STEADY], ["rose", "unknown", "fell"], "steady")

        parts = _parts(now, then, scorer.weights)
        causes = pd.Series(main_parts(parts + further, scorer.indicators).array())
        movement = pd.DataFrame(
            {
                "trend": trend,
                "change": change,
                "band_change": (keys["band"] - band_before).astype("Int64"),
                "rose_through": causes.where(rose, ""),
                "previous_period": scores["period"].to_numpy()[previous],
                "previous_band": np.array(scorer.grades)[band_before],
            }
        )
        table = scores[["site", "period", "closeness", "band", "verdict"]].join(movement[compared])
        return cls(table.loc[line.index], times, before, parts, further)

    @cached_property
    def latest(self) -> pd.DataFrame:
        """Each site's last period with anything to say. Those that rose most come first."""
        table = self.table
        speaks = table["closeness"].notna() | (table["verdict"] == VERDICTS[ALARM])
        last = table.loc[speaks.sort_values(kind="stable").index].drop_duplicates(
            "site", keep="last"
        )
        urgency = pd.DataFrame(
            {
                "rose": last["trend"] == "rose",
                "bands": last["band_change"],
                "score": last["change"] + self.further[last.index].sum(axis=1),
            }
        )
        return last.loc[urgency.sort_index().sort_values(list(urgency), ascending=False).index]

    @property
    def stale(self) -> pd.DataFrame:
        """Those of `latest` that lag the newest row by half of the usual period, or more."""
        times = pd.Series(self.times)[self.table.index]
        usual = times.groupby(self.table["site"]).diff().median()
        lag = self.times.max() - self.times[self.latest.index]
        return self.latest[(lag > 0) & ~(lag < usual / 2)]


def _last_with(wanted: Bools, line: pd.DataFrame) -> Ints:
    """For each data row, its site's last earlier row that is `wanted`, or -1."""
    rows, sites = line.index.to_series().where(wanted[line.index]), line["site"]
    earlier = rows.groupby(sites).ffill().groupby(sites).shift()
    return earlier.reindex(range(len(wanted))).fillna(-1).to_numpy(np.intp)


def _comparable(measured: Floats, previous: Ints, line: pd.DataFrame) -> tuple[Floats, Bools]:
    """The previous row's values, and the rows for which a gap in it had to be passed over.

    Such a gap was scored at its worst, and would hide a rise. The last measurement stands in for
    it, or the present one if there is none.
    """
    before = measured[previous]
    passed = np.isnan(before) & ~np.isnan(measured)
    for index in np.flatnonzero(passed.any(axis=0)):
        column, rows = measured[:, index], passed[:, index]
        last = _last_with(~np.isnan(column), line)
        before[rows, index] = np.where(last < 0, column, column[last])[rows]
    return before, np.asarray(passed.any(axis=1))


def _first_seen(measured: Floats, line: pd.DataFrame) -> Bools:
    """The rows that hold the first measurement of some indicator at their site."""
    known = pd.DataFrame(~np.isnan(measured)).loc[line.index]
    firsts = (known & (known.groupby(line["site"]).cumsum() == 1)).any(axis="columns")
    return firsts.reindex(range(len(measured)), fill_value=False).to_numpy()


def _parts(now: Floats, then: Floats, weights: Floats) -> Floats:
    closeness, parts, trial = closeness_of(now, weights), np.zeros(now.shape), now.copy(order="F")
    for column in range(now.shape[1]):
        trial[:, column] = then[:, column]
        parts[:, column] = closeness - closeness_of(trial, weights)
        trial[:, column] = now[:, column]
    return parts.clip(min=0)
