"""The model that is evaluated, stored and served."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.notices import Notice
from minerisk.recipes.answers import answer_columns
from minerisk.recipes.blend import Blend
from minerisk.recipes.blocks import THREADS, in_blocks
from minerisk.recipes.conformal import ClassSets, Intervals, normal_margin
from minerisk.recipes.decision import DecisionRule
from minerisk.recipes.drivers import drivers
from minerisk.recipes.forecast import Forecast
from minerisk.recipes.guard import Guard
from minerisk.recipes.training_range import TrainingRange
from minerisk.recipes.verdict import Judgement, RowFindings, hazard_is_possible, judge
from minerisk.tables import Inputs, Schema, required_columns
from minerisk.tables.cells.readings import Readings
from minerisk.tables.limits import LimitCheck
from minerisk.tables.limits_file import LimitsSource, with_limits
from minerisk.tables.result_table import Column, result_table, without_rows


@dataclass(frozen=True)
class HazardModel:
    """A fitted recipe, with its range guard and its limits."""

    schema: Schema
    blend: Blend
    conformal: ClassSets | Intervals
    seen: TrainingRange
    rule: DecisionRule | None = None
    """None for regression."""
    drift: Floats | None = None
    """In a log, ages × columns: the root mean square of a reading's move in that many rows."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return required_columns(self.schema)

    @property
    def text_inputs(self) -> tuple[str, ...]:
        text = {*self.schema.categories, *self.schema.orders, *self.schema.groups}
        if self.schema.reading.dated and self.schema.time:
            # As typed, a date keeps its offset from UTC.
            text.add(self.schema.time)
        return tuple(name for name in self.inputs if name in text)

    @property
    def direction(self) -> int:
        """1 if a higher class or value is more dangerous, -1 if a lower one is, and else 0."""
        schema, limit = self.schema, self.schema.target_limit
        high = schema.ordered or schema.danger == "high" or (limit and limit.at_or_above < np.inf)
        low = schema.danger == "low" or (limit and limit.at_or_below > -np.inf)
        return int(bool(high)) - int(bool(low))

    @property
    def gives_verdicts(self) -> bool:
        return bool(self.direction or self.schema.limits)

    def with_limits(self, source: LimitsSource, columns: Iterable[str] = ()) -> Self:
        """With limits added or tightened. They may also name one of `columns`."""
        return replace(self, schema=with_limits(self.schema, source, columns))

    def judge(
        self,
        X: Floats,
        limits: LimitCheck | None = None,
        ranges: Mapping[int, Readings] | None = None,
        gaps: Bools | None = None,
        unseen: Bools | None = None,
        threads: int = 1,
        ages: Ints | None = None,
        short_history: Bools | None = None,
    ) -> Judgement:
        """The one path of held-out rows and new ones. The arguments are those of `Inputs`."""
        cells, no_data = self._cells(X)
        newest = cells[:, -1]
        # A reading carried forward from an earlier row is no measurement of this one.
        gaps = np.isnan(newest) if gaps is None else gaps | no_data
        strangers = self.blend.preparation.one_hot.unseen(newest)
        far, open_ended = np.any(self._far(cells), axis=1), np.zeros_like(no_data)
        for column, given in (ranges or {}).items():
            open_ended[:, column] = np.isposinf(given.highest)
            for end in (given.lowest, given.highest):
                at_end = newest.copy()
                # The zero under a detection limit is not a reading of zero.
                at_end[:, column] = np.where(np.isinf(end) | (end == 0), np.nan, end)
                far[:, column] |= self._far(at_end)[:, column] & ~no_data[:, column]
        kept = self.blend.preparation.kept
        blank = np.all(gaps[:, kept], axis=1)
        if self.schema.anchor is not None:
            blank = np.all(np.isnan(newest), axis=1)
        short = np.zeros(len(X), bool) if short_history is None else short_history
        past = self._doubts_about_past(cells, gaps, short)
        groundless = far.any(axis=1) | blank
        hiding = gaps & kept if self.gives_verdicts else np.zeros_like(gaps)

        def of_block(rows: Ints) -> tuple[Forecast, Bools]:
            own_ranges = {column: given.take(rows) for column, given in (ranges or {}).items()}
            forecast = self._guarded(cells[rows], own_ranges, None if ages is None else ages[rows])
            forecast = forecast.opened(groundless[rows], self.direction)
            return self._if_gaps_worst(forecast, cells[rows], hiding[rows])

        forecasts, could_hide = zip(*in_blocks(of_block, X, threads), strict=True)
        forecast = Forecast.joined(forecasts)
        own_labels = forecast.predicted
        if isinstance(self.conformal, ClassSets):
            assert self.rule and forecast.probabilities is not None and forecast.sets is not None
            labels = own_labels = np.maximum(own_labels, self.rule(forecast.probabilities))
            if limits is not None:
                labels = np.maximum(labels, limits.reached.any(axis=1))
            sets = self.conformal.around(forecast.sets, labels)
            forecast = replace(forecast, predicted=labels, sets=sets)
        unseen = strangers if unseen is None else strangers | unseen
        hides = np.concatenate(could_hide)
        findings = RowFindings(no_data, far, open_ended, unseen, blank, hides, limits, past)
        signed = compress(self.schema.columns, self.seen.low < 0)
        return judge(self.schema, forecast, findings, own_labels, set(signed), self.conformal.level)

    def judge_inputs(self, inputs: Inputs) -> Judgement:
        cells = (inputs.X, inputs.limits, inputs.ranges, inputs.gaps, inputs.unseen)
        return self.judge(*cells, THREADS, inputs.ages, inputs.short_history)

    def predict_table(self, frame: pd.DataFrame, *, explain: bool = False) -> pd.DataFrame:
        return result_table(self.answers(frame, explain=explain), frame.index)

    def answers(self, frame: pd.DataFrame, *, explain: bool = False) -> dict[str, Column]:
        if not len(frame):
            return without_rows(self.answers(self.example(), explain=explain))
        return answer_columns(self, frame, self._drivers if explain else None)

    def example(self) -> pd.DataFrame:
        seen, schema = self.seen, self.schema
        rows = np.stack([seen.low, seen.typical, seen.high, seen.typical])
        # A gap in a column that is used tests the imputer, but one in the only such has no answer.
        used = np.flatnonzero(self.blend.preparation.kept)
        rows[-1, used[-1] if len(used) > 1 else used[0] - 1] = np.nan
        frame = pd.DataFrame(rows, columns=schema.columns)
        frame = frame.reindex(columns=list(self.inputs))
        for name, labels in schema.categories.items():
            frame[name] = frame[name].map(dict(enumerate(labels)))
        for name in schema.orders.keys() & set(frame):
            frame[name] = frame[name].round().map(dict(enumerate(schema.orders[name], 1)))
        for name in self.inputs[len(schema.columns) :]:
            if name in schema.groups:
                frame[name] = "example"
            elif name == schema.time:
                frame[name] = np.arange(len(rows)) * (schema.reading.step or 1.0)
                if schema.reading.dated:
                    frame[name] = pd.to_datetime(frame[name], unit="s", origin="2025").astype(str)
        return frame

    def _guarded(
        self, cells: Floats, ranges: Mapping[int, Readings], ages: Ints | None
    ) -> Forecast:
        forecast = self._guard()(cells, ranges)
        if self.drift is None or ages is None or not ages.any():
            return forecast
        moves = np.take_along_axis(self.drift, ages, axis=0) * normal_margin(self.conformal.level)
        return self._if_stale().if_drifted(forecast, cells, moves)

    def _if_gaps_worst(
        self, forecast: Forecast, cells: Floats, gaps: Bools
    ) -> tuple[Forecast, Bools]:
        """The forecast with room for the worst in each gap, and the gaps that allow the hazard."""
        could_hide = np.zeros_like(gaps)
        if len(rows := np.flatnonzero(gaps.any(axis=1))):
            worst = self._guard().if_gaps_worst(cells[rows], gaps[rows])
            possible = hazard_is_possible(self.schema, worst, self.conformal.level)
            could_hide[rows] = gaps[rows] & possible[:, None]
            if forecast.sets is not None:
                forecast = forecast.no_surer_than(rows, worst)
        return forecast, could_hide

    def _guard(self) -> Guard:
        return Guard(self._respond, self.seen, self.direction)

    def _if_stale(self) -> Guard:
        """The guard for rows whose newest readings were carried forward."""
        return self._guard()

    def _doubts_about_past(self, cells: Floats, gaps: Bools, short: Bools) -> dict[str, Bools]:
        paced = self.schema.reading.step and self.schema.time != "row"
        kind = "short_history_at_pace" if paced else "short_history"
        return {Notice(f"verdict.{kind}", window=self.schema.history): short}

    def _far(self, cells: Floats) -> Bools:
        return self.seen.far(cells)

    def _cells(self, X: Floats) -> tuple[Floats, Bools]:
        """Rows × steps × columns with no-data codes as gaps, and the newest step's codes."""
        cells = X.reshape(len(X), self.schema.window, -1)
        codes = self.seen.no_data(cells)
        return np.where(codes, np.nan, cells) if codes.any() else cells, codes[:, -1]

    def _respond(self, cells: Floats, shift: Floats | float = 0.0) -> Forecast:
        X = cells.reshape(len(cells), -1)
        mean, spread = self.blend(X)
        forecast = self._forecast(mean + shift, spread)
        # Rows that lack a value may have been the safer ones, but leaving it out must clear no row.
        rows = np.flatnonzero(self.blend.preparation.has_informative_gap(X))
        if not len(rows):
            return forecast
        mean, spread = self.blend(X[rows], as_measured=True)
        if self.rule is None:
            own = forecast.predicted[rows]
            mean = np.where(self.direction * (mean - own) > 0, mean, own)
        return forecast.no_surer_than(rows, self._forecast(mean, spread))

    def _forecast(self, mean: Floats, spread: Floats) -> Forecast:
        if isinstance(self.conformal, ClassSets):
            assert self.rule is not None
            labels = self.rule(mean)
            return Forecast(
                labels, mean, self.conformal.around(self.conformal(mean, spread), labels)
            )
        values, chance = np.clip(mean, *self.conformal.support), None
        if (limit := self.schema.target_limit) is not None:
            ends = limit.at_or_below, limit.at_or_above
            chance = self.conformal.chance_outside(values, spread, *ends)
        return Forecast(values, bounds=self.conformal(values, spread), chance=chance)

    def _drivers(self, X: Floats, forecast: Forecast) -> list[str]:
        def respond(rows: Floats) -> Floats:
            """The value; for classes the expected class, or else the label's probability."""
            cells, guard = self._cells(rows)[0], self._guard()
            altered = Forecast.joined(in_blocks(lambda some: guard(cells[some], {}), rows, THREADS))
            if altered.probabilities is None or self.schema.ordered:
                return altered.danger(1)
            return altered.probabilities[np.arange(len(rows)), forecast.predicted]

        kept = self.blend.preparation.kept
        return drivers(respond, X, self.seen.typical, kept, self.schema.columns)
