"""Ignorance is never safety: a row that can be read in several ways gets the worst of them."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.recipes.forecast import Forecast
from minerisk.recipes.training_range import TrainingRange
from minerisk.tables.cells.readings import Readings

FURTHEST = 1000
"""In widths of the range. Further out, the models' arithmetic could overflow."""
MOST_TRIAL_CELLS = 2_000_000


@dataclass(frozen=True)
class Guard:
    """Its methods take rows × steps × columns."""

    respond: Callable[..., Forecast]
    """The model's own answers. For numbers, its argument `shift` is added to them."""
    seen: TrainingRange
    direction: int

    def __call__(self, cells: Floats, ranges: Mapping[int, Readings]) -> Forecast:
        """The worst of each row as given, at its cells' ends, and at the range's edge."""
        cells = self.seen.clip(cells, FURTHEST)
        readings = [cells]
        if ranges:
            ends = {column: self._ends(column, cells, given) for column, given in ranges.items()}
            readings.append(self.seen.clip(self._worst_choice(cells, ends), FURTHEST))
        others = [*readings[1:], *map(self.seen.clip, readings)]
        changed = [
            np.flatnonzero(((other < cells) | (other > cells)).any(axis=(1, 2))) for other in others
        ]
        # One call for all readings, since on a few rows the calls cost more than the rows.
        tried = [cells, *(other[rows] for other, rows in zip(others, changed, strict=True))]
        answers = self.respond(np.concatenate(tried))
        forecast, start = answers.take(slice(len(cells))), len(cells)
        for rows in filter(len, changed):
            other = answers.take(slice(start, start + len(rows)))
            forecast, start = forecast.at_worst(rows, other, self.direction), start + len(rows)
        if forecast.bounds is None:
            return forecast
        if len(rows := np.flatnonzero(self.seen.outside(cells).any(axis=(1, 2)))):
            forecast = forecast.no_surer_than(rows, self._if_trend_goes_on(cells[rows]))
        return forecast

    def if_gaps_worst(self, cells: Floats, gaps: Bools) -> Forecast:
        """With each of the newest step's `gaps` at the most dangerous value seen in training."""
        cells = self.seen.clip(cells)
        cells[:, -1] = np.where(gaps, self.seen.typical, cells[:, -1])
        choices = {}
        for column in np.flatnonzero(gaps.any(axis=0)).tolist():
            rows = np.flatnonzero(gaps[:, column])
            choices[column] = rows, self.seen.candidates(column)[None].repeat(len(rows), axis=0)
        return self.respond(self._worst_choice(cells, choices))

    def if_drifted(self, forecast: Forecast, cells: Floats, moves: Floats) -> Forecast:
        """No surer than if each column of each row had moved up or down by its `moves`."""
        for column in np.flatnonzero(moves.any(axis=0)):
            rows = np.flatnonzero(moves[:, column])
            for sign in (-1, 1):
                moved = self.seen.clip(cells[rows], FURTHEST)
                moved[:, :, column] += sign * moves[rows, column, None]
                forecast = forecast.no_surer_than(rows, self.respond(moved))
        return forecast

    def _ends(self, column: int, cells: Floats, given: Readings) -> tuple[Ints, Floats]:
        """The rows that hold a range, and its ends. An open end stops at the training range."""
        rows = np.flatnonzero(given.lowest < given.highest)
        value, lowest, highest = cells[rows, -1, column], given.lowest[rows], given.highest[rows]
        lowest = np.where(np.isinf(lowest), np.fmin(value, self.seen.low[column]), lowest)
        highest = np.where(np.isinf(highest), np.fmax(value, self.seen.high[column]), highest)
        return rows, np.column_stack([highest, lowest])

    def _worst_choice(self, cells: Floats, choices: Mapping[int, tuple[Ints, Floats]]) -> Floats:
        """`choices` gives, by column, some rows and the values that each might hold there.

        A row's columns are settled one after another, and all rows take their nth turn together.
        """
        by_length, taken = defaultdict(list), np.zeros(len(cells), np.intp)
        for column, (rows, values) in choices.items():
            by_length[values.shape[1]].append(
                (taken[rows], rows, np.full_like(rows, column), values)
            )
            taken[rows] += 1
        groups = [[*map(np.concatenate, zip(*parts, strict=True))] for parts in by_length.values()]
        worst = cells.copy()
        for turn, (turns, rows, columns, values) in product(range(taken.max()), groups):
            due = np.flatnonzero(turns == turn)
            size = 1 + MOST_TRIAL_CELLS // (values.shape[1] * cells[0].size)
            for some in (due[start : start + size] for start in range(0, len(due), size)):
                picks = self._worst_value(worst[rows[some]], columns[some], values[some])
                worst[rows[some], -1, columns[some]] = picks
        return worst

    def _worst_value(self, cells: Floats, columns: Ints, values: Floats) -> Floats:
        """For each row, the one of its `values` that is most dangerous in its column."""
        trials = cells.repeat(values.shape[1], axis=0)
        trials[np.arange(len(trials)), -1, columns.repeat(values.shape[1])] = values.ravel()
        danger = self.respond(self.seen.clip(trials, FURTHEST)).danger(self.direction or 1)
        return values[np.arange(len(values)), danger.reshape(values.shape).argmax(axis=1)]

    def _if_trend_goes_on(self, cells: Floats) -> Forecast:
        """A forest or a kernel goes flat at the range's edge, where the quantity need not."""
        edge = self.seen.clip(cells)
        outside = self.seen.outside(cells)
        middle = np.where(outside, self.seen.typical, edge)
        # A skewed column's middle can lie at its edge, so the run is at least half the range.
        run = np.maximum(np.abs(edge - middle), (self.seen.high - self.seen.low) / 2)
        further = np.divide(
            np.abs(cells - edge), run, np.zeros_like(run), where=outside & (run > 0)
        )
        rise = self.respond(edge).predicted - self.respond(middle).predicted
        return self.respond(edge, shift=rise * further.max(axis=(1, 2)))
