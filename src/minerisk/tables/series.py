"""Rows in time order: what each row may know of its own series' past, and what came after it."""

from dataclasses import dataclass, replace
from math import inf
from typing import Self

import numpy as np

from minerisk.arrays import Bools, Floats, Ints

MAX_FILL_ROWS = 10
"""A reading older than this says little about now, and the imputer does better."""


@dataclass(frozen=True)
class Series:
    """How a model reads a log. Times are in seconds if `dated`, and else in the column's units."""

    lags: tuple[int, ...] = (0,)
    """How many rows back each step of the window lies, oldest first."""
    outage: float = inf
    """Nothing is remembered across a longer pause than this."""
    step: float = 0.0
    """In a log with one reading for each moment, the usual time between two. Otherwise 0."""
    regular: bool = False
    """Whether nearly all readings are one `step` apart."""
    dated: bool = False
    more_groups: tuple[str, ...] = ()
    """The columns that name a series together with `Schema.group`."""
    anchor: str | None = None
    """The indicator with the target's latest known value, from which the change is learned."""
    delay: int = 0
    """If a row's own target is predicted from its past, the rows that the past lags behind."""
    ahead: float = 0.0
    """Under `data.ahead`, how much later the forecast is for."""
    ahead_rows: int = 0
    """The same in readings, where they come at no regular times."""

    def by_rows(self) -> Self:
        """For rows that come in order, without their times."""
        steps = max(1, round(self.ahead / self.step)) if self.ahead else 0
        return replace(
            self, outage=inf, step=float(bool(self.step)), dated=False, ahead=steps, ahead_rows=0
        )


@dataclass(frozen=True)
class Timeline:
    """The rows lined up by series, then by time. Arrays in and out keep the file's order."""

    order: Ints
    """The row at each place in the line."""
    place: Ints
    """The place of each row, or of the later row that took its place."""
    first: Ints
    """For each place, where its unbroken stretch of its series begins."""
    times: Floats
    """By place."""
    groups: Ints
    """By row."""

    @classmethod
    def of(cls, times: Floats, groups: Ints | None, series: Series) -> Self:
        groups = np.zeros(len(times), np.intp) if groups is None else groups
        # Rows that share a date keep their order, which in a newest-first file is reversed.
        ties = np.arange(len(times)) * (-1 if runs_backwards(times) else 1)
        order = np.lexsort((ties, times, groups))
        counts = np.ones(len(order), bool)
        if series.step:
            # Of several readings for one moment, the last is taken to correct the others.
            counts[:-1] = (np.diff(times[order]) > 0) | (np.diff(groups[order]) != 0)
        place = np.empty_like(order)
        place[order] = np.cumsum(counts) - counts
        order = order[counts]
        breaks = (np.diff(groups[order]) != 0) | (np.diff(times[order]) > series.outage)
        first = _run_starts(np.cumsum(np.r_[0, breaks])[: len(order)])
        return cls(order, place, first, times[order], groups)

    @property
    def superseded(self) -> Bools:
        """The rows whose time a later row repeats."""
        return self.order[self.place] != np.arange(len(self.place))

    def intervals(self) -> Floats:
        """The times between consecutive rows, within stretches."""
        return np.diff(self.times)[np.diff(self.first) == 0]

    def lacks_history(self, series: Series) -> Bools:
        """The rows whose window is not full, or was read at quite another pace than in training."""
        places, back = np.arange(len(self.order)), series.lags[0]
        short = places - self.first < back
        if series.step and back:
            pace = (self.times - self.times[np.maximum(places - back, 0)]) / (back * series.step)
            short |= (pace < 0.6) | (pace > 1.6) if series.regular else pace < 0.2
        return short[self.place]

    def fill_forward(self, X: Floats) -> tuple[Floats, Ints]:
        """Each gap takes the latest recent reading, if any. Also gives their ages in rows."""
        filled, ages = X.copy(), np.zeros(X.shape, np.intp)
        for column in np.flatnonzero(np.isnan(X).any(axis=0)):
            lined, rows = X[self.order, column], np.flatnonzero(np.isnan(X[:, column]))
            places = self.place[rows]
            latest = _latest_known(lined)[places]
            usable = (latest >= self.first[places]) & (places - latest <= MAX_FILL_ROWS)
            filled[rows[usable], column] = lined[latest[usable]]
            ages[rows[usable], column] = (places - latest)[usable]
        return filled, ages

    def windows(self, X: Floats, lags: tuple[int, ...]) -> Floats:
        """Each row after its predecessors; a short history repeats its first row."""
        if len(lags) == 1:
            return X
        places = self.place[:, None] - np.array(lags)
        rows = self.order[np.maximum(places, self.first[self.place][:, None])]
        rows[:, -1] = np.arange(len(X))
        return X.take(rows, axis=0).reshape(len(X), len(lags) * X.shape[1])

    def earlier(self, values: Floats, lag: int) -> Floats:
        """The value `lag` rows back in each row's stretch, or NaN."""
        return self._at(values, self._back(lag))

    def latest(self, values: Floats, lag: int) -> Floats:
        """The last known value at least `lag` rows back in each row's stretch, or NaN."""
        newest = self._back(lag)
        known = _latest_known(values[self.order])[np.maximum(newest, 0)]
        return self._at(values, np.where(newest >= 0, known, -1))

    def outcomes(self, values: Floats, series: Series) -> Floats:
        """Rows × 4: the value `series.ahead` later, the least and greatest until then, its time.

        They are NaN if the stretch has no reading then, and for a superseded row.
        """
        now, lined = np.arange(len(self.order)), values[self.order]
        later = self._ahead(series)
        found = (later > now) & (self.first[later] == self.first) & ~np.isnan(lined[later])
        # Every other span of `reduceat` runs from just after a row to just after its outcome.
        spans, padded = np.column_stack([now + 1, later + 1]).ravel(), np.append(lined, np.nan)
        ends = [extreme.reduceat(padded, spans)[::2] for extreme in (np.fmin, np.fmax)]
        by_place = np.column_stack([lined[later], *ends, self.times[later]])
        return np.where(
            (found[self.place] & ~self.superseded)[:, None], by_place[self.place], np.nan
        )

    def _ahead(self, series: Series) -> Ints:
        """For each place, that of the reading which it forecasts; its own if there is none."""
        now = np.arange(len(self.order))
        if series.ahead_rows:
            return np.where(now + series.ahead_rows <= now[-1], now + series.ahead_rows, now)
        # One ascending clock for all stretches, with room between them.
        steps = np.where(np.diff(self.first) == 0, np.diff(self.times), 3 * series.ahead)
        clock = np.r_[0, np.cumsum(steps)]
        nearest = np.searchsorted((clock[1:] + clock[:-1]) / 2, clock + series.ahead)
        tolerance = series.step / 2 if series.regular else max(series.step / 2, series.ahead / 4)
        return np.where(np.abs(clock[nearest] - clock - series.ahead) <= tolerance, nearest, now)

    def _back(self, lag: int) -> Ints:
        places = np.arange(len(self.order)) - lag
        if not lag:
            return places
        # Rows that share a moment cannot know each other's outcomes.
        return np.minimum(places, np.maximum(_run_starts(self.times), self.first) - 1)

    def _at(self, values: Floats, places: Ints) -> Floats:
        found = values[self.order[np.maximum(places, 0)]]
        return np.where(places >= self.first, found, np.nan)[self.place]


def runs_backwards(times: np.ndarray) -> bool:
    """Whether the newest rows come first, as monitoring systems often export them."""
    falls, rises = (times[1:] < times[:-1]).sum(), (times[1:] > times[:-1]).sum()
    return bool(falls > 4 * rises)


def _run_starts(values: np.ndarray) -> Ints:
    """For each item, where its run of equal items begins."""
    starts = np.zeros(len(values), np.intp)
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    starts[changes] = changes
    return np.maximum.accumulate(starts)


def _latest_known(values: Floats) -> Ints:
    return np.maximum.accumulate(np.where(np.isnan(values), -1, np.arange(len(values))))
