"""How each site's score has moved since its previous period, and through which indicators."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from minerisk.arrays import Floats, Ints
from minerisk.risk.model import main_parts
from minerisk.risk.topsis import TopsisScorer, closeness_of
from minerisk.tables.verdicts import VERDICTS

# A change that three decimals would not show.
_STEADY = 0.0005


@dataclass(frozen=True)
class Trends:
    table: pd.DataFrame
    """A row for each site in each period, site by site and oldest first. Indexed by data row."""
    times: Floats
    """By data row, as are the arrays below."""
    previous: Ints
    """The data row of the same site's last scored period, or -1."""
    parts: Floats
    """For each indicator, how much lower the score would be had it kept its previous value."""

    @classmethod
    def of(cls, scores: pd.DataFrame, times: Floats, filled: Floats, scorer: TopsisScorer) -> Self:
        """Where a site has several rows in one period, the most dangerous stands for it."""
        keys = pd.DataFrame(
            {
                "site": pd.factorize(scores["site"])[0],
                "time": times,
                "verdict": pd.Index(VERDICTS).get_indexer(pd.Index(scores["verdict"])),
                "band": pd.Index(scorer.grades_).get_indexer(pd.Index(scores["band"])),
                "closeness": scores["closeness"],
            }
        )
        line = keys.sort_values(list(keys), na_position="first")
        line = line.drop_duplicates(["site", "time"], keep="last")
        scored = line.index.to_series().where(line["closeness"].notna())
        earlier = scored.groupby(line["site"]).ffill().groupby(line["site"]).shift()
        previous = earlier.reindex(keys.index).fillna(-1).to_numpy(np.intp)

        parts = _parts(scorer, filled, previous)
        before, keys_before = (
            frame.reindex(previous).set_axis(frame.index) for frame in (scores, keys)
        )
        steps = keys - keys_before
        rose = (steps["closeness"] > _STEADY) | (steps["band"] > 0) | (steps["verdict"] > 0)
        rose &= scores["closeness"].notna()
        trend = np.select([rose, steps["closeness"] < -_STEADY], ["rose", "fell"], "steady")
        table = scores[["site", "period", "closeness", "band", "verdict"]].assign(
            trend=pd.Series(trend).where(steps["closeness"].notna()),
            change=steps["closeness"],
            band_change=steps["band"].where(steps["closeness"].notna()).astype("Int64"),
            rose_through=main_parts(parts, scorer.indicators_).where(rose, ""),
            previous_period=before["period"],
            previous_band=before["band"],
        )
        return cls(table.loc[line.index], times, previous, parts)

    @property
    def latest(self) -> pd.DataFrame:
        """Each site's last period: those that rose first, by bands climbed and then by score."""
        last = self.table.drop_duplicates("site", keep="last")
        by_change = last.sort_values(["band_change", "change"], ascending=False)
        return by_change.sort_values("trend", key=lambda trend: trend != "rose", kind="stable")


def _parts(scorer: TopsisScorer, filled: Floats, previous: Ints) -> Floats:
    scaled = scorer.scale(filled)
    now, parts = closeness_of(scaled, scorer.weights_), np.zeros(scaled.shape)
    for column in range(scaled.shape[1]):
        values = scaled[:, column].copy()
        scaled[:, column] = np.where(previous < 0, values, values[previous])
        parts[:, column] = now - closeness_of(scaled, scorer.weights_)
        scaled[:, column] = values
    return np.maximum(parts, 0)
