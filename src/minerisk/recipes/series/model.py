"""A model that adds a forecast change to the latest reading."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats
from minerisk.notices import Notice
from minerisk.recipes.conformal import Intervals
from minerisk.recipes.forecast import Forecast
from minerisk.recipes.guard import Guard
from minerisk.recipes.model import HazardModel
from minerisk.recipes.series.habits import Habits
from minerisk.recipes.series.margins import Margins


@dataclass(frozen=True, kw_only=True)
class SeriesModel(HazardModel):
    """Its blend gives changes, and its `conformal` margins are in the units of `margins`."""

    margins: Margins
    habits: Habits
    spread: float
    """The standard deviation of the readings: how little is known when there is no recent one."""
    dead_band: float = 0.0
    """A smaller change is forecast as none, which is then the likeliest outcome."""
    support: tuple[float, float] = field(default=(-np.inf, np.inf))

    def _guard(self) -> Guard:
        seen = replace(self.seen, unbounded=(self._anchor,))
        return Guard(self._respond, seen, self.direction)

    def _if_stale(self) -> Guard:
        # Readings that were carried forward look calmer than they are.
        return replace(self, margins=replace(self.margins, floor=1.0))._guard()

    def _doubts_about_past(self, cells: Floats, gaps: Bools, short: Bools) -> dict[str, Bools]:
        names, anchor = self.schema.columns, self._anchor
        # Rows without readings are no history.
        short = short | np.isnan(cells[:, :, anchor]).any(axis=1)
        doubts: dict[str, Bools] = {
            Notice("verdict.stale", column=names[anchor]): gaps[:, anchor],
            Notice("verdict.out_of_line", column=names[anchor]): self.habits.departure(cells) != 0,
        }
        if (limit := self.schema.target_limit) is not None:
            # However sure the model is, it does not overrule what the reading itself says.
            near = self.habits.near(limit, cells)
            doubts[Notice("verdict.near_limit", column=names[anchor])] = near
        stuck = self.habits.stuck(cells) & ~short[:, None] & ~gaps
        for column in np.flatnonzero(stuck.any(axis=0)):
            reason = Notice("verdict.stuck", column=names[column], rows=self.schema.history)
            doubts[reason] = stuck[:, column]
        return doubts | super()._doubts_about_past(cells, gaps, short)

    def _far(self, cells: Floats) -> Bools:
        """No level is a surprise, but for a fall to about zero, which shows a fault."""
        far, low = self.seen.far(cells), self.seen.low[self._anchor]
        readings = cells[..., self._anchor]
        far[..., self._anchor] = (low >= 0) & (readings < low / 10)
        return far

    @property
    def _anchor(self) -> int:
        assert self.schema.anchor is not None
        return self.schema.anchor

    def _respond(self, cells: Floats, shift: Floats | float = 0.0) -> Forecast:
        assert isinstance(self.conformal, Intervals)
        readings = without_gaps(cells[:, :, self._anchor], self.seen.typical[self._anchor])
        unknown, latest = np.isnan(cells[:, -1, self._anchor]), readings[:, -1]
        cells = cells.copy()
        cells[:, :, self._anchor] = readings
        change, gap_spread = self.blend(cells.reshape(len(cells), -1))
        units = np.hypot(self.margins.units(readings, change), gap_spread + unknown * self.spread)
        # The members expect a reading to return to its line, for they never saw one stay away.
        change = np.where(self.habits.departure(cells) * change < 0, 0, change) + shift
        level = (latest + change)[:, None]
        bounds = level + units[:, None] * (self.conformal(level[:, 0], 0 * units) - level)
        predicted = latest + np.where(np.abs(change) < self.dead_band, 0, change)
        bounds = np.column_stack(
            [np.minimum(bounds[:, 0], predicted), np.maximum(bounds[:, 1], predicted)]
        )
        chance = None
        if (limit := self.schema.target_limit) is not None:
            reached = ~unknown & ((latest >= limit.at_or_above) | (latest <= limit.at_or_below))
            chance = np.where(reached, 1.0, self.margins.chance(limit, level[:, 0], units))
        # A reading on the other side of zero shows that the target can go there.
        inside = latest == np.clip(latest, *self.support)
        predicted[inside], bounds[inside] = (
            np.clip(each[inside], *self.support) for each in (predicted, bounds)
        )
        return Forecast(predicted, bounds=bounds, chance=chance)


def without_gaps(readings: Floats, typical: float) -> Floats:
    """Rows × steps, each gap filled from its own window, or else with the `typical` value."""
    if not np.isnan(readings).any():
        return readings
    return pd.DataFrame(readings).ffill(axis=1).bfill(axis=1).fillna(typical).to_numpy()
