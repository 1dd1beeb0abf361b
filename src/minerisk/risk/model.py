"""The frozen scorer with its guard and limits: the model that is logged, promoted and served."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.inference.fills import Fill
from minerisk.notices import Notice
from minerisk.risk.closeness import Topsis
from minerisk.risk.guard import Measurements
from minerisk.risk.scale import Scale
from minerisk.tables.cells.readings import Readings
from minerisk.tables.flags import flagged_names
from minerisk.tables.inputs import read_columns
from minerisk.tables.limits import Limit, LimitCheck, strictest
from minerisk.tables.limits_file import LimitsSource, read_limits
from minerisk.tables.names import find_column
from minerisk.tables.result_table import Column, TextColumn, emptied, result_table, without_rows
from minerisk.tables.units import known_units
from minerisk.tables.verdicts import verdict_columns

_MOST_DRIVERS = 3
_DRIVER_SHARE = 0.15


@dataclass(frozen=True)
class SiteModel:
    """Scores, grades and judges sites, each the same alone or among others.

    `prediction` is the closeness. `band` is its grade, raised to allow for the worst that a gap
    or an extreme value could mean, and for the limits.
    """

    fill: Fill
    """Under standards, a gap counts as the worst value."""
    scorer: Topsis
    guard: Topsis | None = None
    """If extreme values stretched the scorer's scale, the same scorer fitted without them."""
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each column of ordered words, those that its values 1, 2, ... stand for."""
    limits: tuple[Limit, ...] = ()
    units: dict[str, str] = field(default_factory=dict)
    """The unit that each column had when the model was fitted, or "" if none was stated."""

    @property
    def indicators(self) -> tuple[str, ...]:
        return self.scorer.indicators

    @property
    def inputs(self) -> tuple[str, ...]:
        """The indicators, then any other column that has a limit."""
        return tuple(dict.fromkeys([*self.indicators, *(each.indicator for each in self.limits)]))

    @property
    def text_inputs(self) -> tuple[str, ...]:
        return tuple(name for name in self.inputs if name in self.orders)

    @property
    def usual_scale(self) -> Scale:
        """The scale against which a value is extreme."""
        return (self.guard or self.scorer).scale

    @property
    def high_bands(self) -> tuple[str, ...]:
        """The upper half of the bands, which alarm."""
        grades = self.scorer.grades
        return grades[(len(grades) + 1) // 2 :]

    def with_limits(self, source: LimitsSource, columns: Iterable[str]) -> Self:
        """The model with these limits added to its own, which they tighten and never loosen.

        Parameters
        ----------
        source : a file or a DataFrame with the columns `indicator`, `at_or_above`, `at_or_below`.
        columns : those of the table to be scored. A limit may name any of them.
        """
        others = [name for name in map(str, columns) if find_column(name, self.inputs) is None]
        added = read_limits(source, [*self.inputs, *others], self.orders)
        known_units(self.units, [*self.limits, *added])
        return replace(self, limits=strictest([*self.limits, *added]))

    def example(self) -> pd.DataFrame:
        rows = np.linspace(self.scorer.scale.low, self.scorer.scale.high, 3)
        rows[1, 0] = np.nan
        frame = pd.DataFrame(rows, columns=self.indicators).reindex(columns=self.inputs)
        for name in self.text_inputs:
            frame[name] = frame[name].round().map(dict(enumerate(self.orders[name], 1)))
        return frame

    def predict_table(self, frame: pd.DataFrame, *, explain: bool = False) -> pd.DataFrame:
        return result_table(self.answers(frame, explain=explain), frame.index)

    def answers(self, frame: pd.DataFrame, *, explain: bool = False) -> dict[str, Column]:
        """A cell for each site. With `explain`, each indicator's part of the closeness follows."""
        if not len(frame):
            return without_rows(self.answers(self.example(), explain=explain))
        units = known_units(self.units, self.limits)
        return self._answers(read_columns(frame, self.inputs, self.orders, units), explain)

    def measure(self, columns: Mapping[str, Readings]) -> tuple[Measurements, LimitCheck]:
        cells = Measurements.of(
            [columns[name] for name in self.indicators],
            self.usual_scale,
            standard=self.scorer.has_standards,
        )
        return cells, LimitCheck.of(self.limits, columns, len(cells.values))

    def levels(self, cells: Measurements, limits: LimitCheck) -> Ints:
        """Each site's band, from 0 for the safest."""
        levels = np.where((limits.reached | limits.unmeasured).any(axis=1), 1, 0)
        for scorer in filter(None, (self.scorer, self.guard)):
            at_worst = scorer.closeness(cells.at_worst(scorer.scale))
            np.maximum(levels, scorer.level(at_worst), out=levels)
        levels[cells.off_scale.any(axis=1)] = len(self.scorer.cuts)
        return levels

    def score(self, columns: Mapping[str, Readings], *, explain: bool = False) -> pd.DataFrame:
        n_rows = len(columns[self.indicators[0]].values)
        return result_table(self._answers(columns, explain), pd.RangeIndex(n_rows))

    def _answers(self, columns: Mapping[str, Readings], explain: bool) -> dict[str, Column]:
        scorer, names, scale = self.scorer, self.indicators, self.scorer.scale
        cells, limits = self.measure(columns)
        gaps, filled, levels = cells.gaps, self.fill(cells.values), self.levels(cells, limits)
        parts = scorer.contributions(filled)
        outside = (scorer.out_of_range(filled) & ~gaps) | cells.beyond | cells.too_good
        scores: dict[str, Any] = {
            "prediction": scorer.closeness(filled),
            "band": TextColumn(scorer.grades, levels),
            "drivers": main_parts(parts, names),
            # The score rises with every indicator, so these hold whatever the gaps hide.
            "if_gaps_safest": scorer.closeness(np.where(gaps, scale.safest, filled)),
            "if_gaps_worst": scorer.closeness(np.where(gaps, scale.worst, filled)),
            "imputed": flagged_names(gaps, names),
            "out_of_range": flagged_names(outside, names),
        }
        if explain:
            scores |= {f"contribution_{name}": parts[:, at] for at, name in enumerate(names)}
        unmeasured = np.all(gaps & ~cells.off_scale, axis=1)
        scores = emptied(scores, unmeasured)
        notes = np.column_stack([unmeasured, cells.beyond.any(axis=1)])
        scores["note"] = flagged_names(notes, [Notice("risk.unscored"), Notice("risk.understated")])
        first = {name: scores.pop(name) for name in ("prediction", "band")}
        judged = self._verdicts(cells, limits, np.where(unmeasured, -1, levels))
        judged["over_limit"] = limits.names_reached()
        return first | judged | scores

    def _verdicts(self, cells: Measurements, limits: LimitCheck, levels: Ints) -> dict[str, Any]:
        def by_indicator(kind: str, flags: Bools) -> dict[str, Bools]:
            return {
                Notice(f"risk.{kind}", column=name): rows
                for name, rows in zip(self.indicators, flags.T, strict=True)
                if rows.any()
            }

        absolute, grades = self.scorer.has_standards, self.scorer.grades
        kind = "risk.graded" if absolute else "risk.ranked"
        bands = [(Notice(kind, band=name), levels == level) for level, name in enumerate(grades)]
        alarms = limits.alarms(self.orders) | by_indicator("off_scale", cells.off_scale)
        alarms |= dict(bands[-len(self.high_bands) :])
        signed = set(compress(self.indicators, self.usual_scale.low < 0))
        doubts = dict(bands[1 : -len(self.high_bands)]) | limits.doubts(signed)
        doubts |= by_indicator("gap", cells.gaps & ~cells.coded)
        doubts |= by_indicator("no_data_code", cells.coded)
        doubts |= by_indicator("too_good", cells.too_good)
        doubts |= by_indicator("beyond", cells.beyond & ~cells.off_scale)
        if absolute:
            # Good values elsewhere can outweigh it in the score, but they do not make it harmless.
            at_worst = self.scorer.scale.apply(cells.values) == 1
            doubts |= by_indicator("at_worst", at_worst & ~cells.beyond)
        elif not self.limits:
            # The safest of these sites may be unsafe too: only a fixed yardstick can clear one.
            doubts[Notice("risk.only_relative", band=grades[0])] = levels == 0
        if_clear = Notice("risk.clear_in_limits" if self.limits else "risk.clear", band=grades[0])
        return verdict_columns(len(levels), alarms, doubts, if_clear)


def main_parts(parts: Floats, names: Sequence[str]) -> TextColumn:
    """For each row, the indicator with the largest part, then others with a sizeable part."""
    order = np.argsort(-parts, axis=1, kind="stable")[:, :_MOST_DRIVERS]
    largest = np.take_along_axis(parts, order, axis=1)
    named = largest > _DRIVER_SHARE * parts.sum(axis=1, keepdims=True)
    named[:, 0] = largest[:, 0] > 0
    codes = np.where(named, order, -1)
    # Each distinct row is spelt out once.
    keys = (codes + 1) @ (len(names) + 1) ** np.arange(codes.shape[1])
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    texts = ["; ".join(names[code] for code in row if code >= 0) for row in codes[firsts]]
    return TextColumn(texts, kinds)
