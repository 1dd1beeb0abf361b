"""Columns of a log that were made from another column's later rows."""

import numpy as np

from minerisk.arrays import Bools, Floats
from minerisk.tables.series import Timeline

LONGEST_HORIZON = 120
_MOST_ROWS = 20_000


def lead(timeline: Timeline, made: Floats, source: Floats, horizons: range) -> int | None:
    """The h for which `made` is `source` h rows later, or its peak or mean until then."""
    made = made[timeline.order]
    # Where it stands still, any horizon would fit.
    changes = np.flatnonzero(np.abs(np.diff(made)) > 0) + 1
    changes = changes[:: max(1, len(changes) // 200)]
    now = np.concatenate([changes - 1, changes])[:, None]
    steps = np.arange(1, horizons.stop)
    places = np.minimum(now + steps, len(made) - 1)
    inside = (now + steps < len(made)) & (timeline.first[places] <= now)
    later = np.where(inside, source[timeline.order[places]], np.nan)
    for ahead in (later, np.maximum.accumulate(later, axis=1), later.cumsum(axis=1) / steps):
        tried = np.count_nonzero(~np.isnan(ahead), axis=0)
        share = np.isclose(ahead, made[now], rtol=1e-4).sum(axis=0) / np.maximum(tried, 1)
        share[(tried < 20) | (steps < horizons.start)] = 0
        if share.max() >= 0.95:
            return int(steps[share.argmax()])
    return None


def alarm_lead(timeline: Timeline, label: Floats, source: Floats) -> int | None:
    """The h for which a two-valued `label` says whether `source` passes a level within h rows."""
    rows = timeline.order[:_MOST_ROWS]
    label, first = label[rows], timeline.first[:_MOST_ROWS]
    known = ~np.isnan(label)
    if len(values := np.unique(label[known])) != 2 or (np.abs(np.diff(label)) > 0).sum() < 3:
        return None
    # The fewest mistakes win, and there must be fewer than there are changes of label.
    fewest, best = (np.abs(np.diff(label)) > 0).sum() / 2, 0
    for signed in (source[rows], -source[rows]):
        peak, places = np.full(len(rows), -np.inf), np.arange(len(rows))
        for h in range(LONGEST_HORIZON + 1):
            later = np.minimum(places + h, len(rows) - 1)
            if h:
                peak = np.fmax(peak, np.where(first[later] == first, signed[later], -np.inf))
            judged = known & (places + h < len(rows)) & (first[later] == first)
            if judged.sum() < known.sum() / 2:
                break
            for highest in (np.fmax(peak, signed), peak)[: 1 + bool(h)]:
                for value in values:
                    mistakes = _mistakes(highest[judged], label[judged] == value)
                    if mistakes < fewest:
                        fewest, best = mistakes, h
    return best or None


def _mistakes(peaks: Floats, alarms: Bools) -> float:
    """How many rows without an alarm reach the level that all those with one do."""
    if alarms.all() or not alarms.any():
        return np.inf
    return float(np.count_nonzero(peaks[~alarms] >= peaks[alarms].min()))
