"""Columns that give the answer away.

A measurement can put rows in order of danger, even perfectly, and is never accused for it. A
giveaway has *states* that match the target's: each label is a class, or the cell is blank or zero
exactly when nothing happened.
"""

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.tables.leaks.column import Column
from minerisk.tables.leaks.vocabulary import (
    names_aftermath,
    names_geology,
    names_index_gas,
    names_remarks,
)

_ALPHA = 1e-4
"""A match that chance would give more often than this accuses no column."""
_FEWEST_ROWS = 10
_MOST_STATES = 200


def giveaway(column: Column, target: Column) -> str | None:
    """How the column gives the target away, if it does.

    Returns "remarks", "recode" or "after_event"; or "code" for scattered whole numbers that each
    go with one class, and may be either a source's code or a property of a site.
    """
    if column.labels and names_remarks(column.name):
        return "remarks"
    if len(target.counts) < 2:
        return None
    if column.filled.sum() >= _FEWEST_ROWS and (cause := _recoding(column, target)):
        return cause
    # Among remarks, a blank says something too.
    if column.labels and target.labels and not column.filled.all():
        with_blank = Column(column.name, (column.codes + 1).astype(float), ["", *column.labels])
        if _recoding(with_blank, target):
            return "recode"
    return "after_event" if _follows_the_event(column, target) else None


def _recoding(column: Column, target: Column) -> str | None:
    states, y = column.codes[column.filled], target.values[column.filled]
    few_states = len(column.counts) <= min(len(states) / 2, _MOST_STATES)
    if not target.labels:
        rescaled = not column.labels and _rescales(column.values[column.filled], y)
        return "recode" if rescaled or (few_states and _are_bins(states, y)) else None
    if not few_states or not _beyond_chance(counts := _crosstab(states, y.astype(np.intp))):
        return None
    if _determines(counts.T):
        return "recode"
    # Grades that climb through the classes in several steps, like a failure type, are a scale.
    changes_of_class = np.count_nonzero(np.diff(counts.argmax(axis=1)))
    is_scale = not column.labels and changes_of_class < counts.shape[1]
    if is_scale or not column.is_whole or not _determines(counts):
        return None
    return "recode" if column.is_numbered else "code"


def _determines(counts: Ints) -> bool:
    """Whether the row of a contingency table all but fixes its column."""
    commonest = counts.argmax(axis=1)
    assigned = np.eye(counts.shape[1])[commonest].T @ counts
    # By outcome too, or anything would seem to foretell the absence of a rare one.
    recalls = np.diag(assigned) / counts.sum(axis=0)
    return bool(np.trace(assigned) >= 0.93 * counts.sum() and recalls.mean() >= 0.85)


def _rescales(values: Floats, y: Floats) -> bool:
    """Whether the values are the target on another scale, but for rounding and a few slips."""
    ranks = np.array([Column("", each).ranks for each in (values, y)])
    if not np.ptp(ranks, axis=1).all():
        return False
    direction = np.sign(np.corrcoef(ranks)[0, 1])
    misfit = np.abs(ranks[0] - 0.5 - direction * (ranks[1] - 0.5))
    kept = np.argsort(misfit, kind="stable")[: len(y) - len(y) // 20]
    values, y = values[kept], y[kept]
    if not (np.ptp(values) and np.ptp(y)):
        return False
    # Any steep relation keeps a few rows in order, so with few rows only a straight line counts.
    if (
        len(y) >= 20
        and abs(np.corrcoef(Column("", values).ranks, Column("", y).ranks)[0, 1]) > 0.9995
    ):
        return True
    return bool(abs(np.corrcoef(values, y)[0, 1]) > 0.9995)


def _are_bins(states: Ints, y: Floats) -> bool:
    """Whether the states were made by cutting the target's range, as grades and alarms are."""
    states = np.unique(states, return_inverse=True)[1]
    sizes = np.bincount(states)
    by_level = np.argsort(np.bincount(states, Column("", y).ranks) / sizes)
    ascending = np.argsort(y, kind="stable")
    counts = _crosstab(states[ascending], expected := np.repeat(by_level, sizes[by_level]))
    if np.mean(states[ascending] == expected) < 0.98 or not _beyond_chance(counts):
        return False
    if not _determines(counts):
        return False
    # A cause with a large effect also parts the target's values, but leaves room between them.
    ranked, cuts = y[ascending], np.cumsum(sizes[by_level])[:-1]
    inside = np.array(
        [
            np.ptp(np.quantile(part, [0.25, 0.75])) / (len(part) / 2)
            for part in np.split(ranked, cuts)
        ]
    )
    across = (ranked.take(cuts + 1, mode="clip") - ranked.take(cuts - 2, mode="clip")) / 3
    return bool(np.mean(across <= 3 * np.maximum(inside[:-1], inside[1:])) >= 0.5)


def _follows_the_event(column: Column, target: Column) -> bool:
    """Whether the column is at rest (blank, zero or its usual value) unless the event happened."""
    if names_index_gas(column.name) or names_geology(column.name):
        return False
    usual = column.codes == column.counts.argmax()
    nothing = usual if column.labels else column.values == 0
    rests: list[tuple[Bools | bool, bool]] = [(False, True), (nothing, True)]
    # A grade may rest at 1. In the middle of a scale, the commonest value is just a value.
    if not column.labels and column.counts.argmax() in (0, len(column.counts) - 1):
        rests.append((usual, False))
    for rest, may_miss_events in rests:
        active = column.filled & ~np.asarray(rest)
        # A yes-or-no column is a warning sign unless it is a recode.
        is_flag = np.any(rest) and len(np.unique(column.codes[active])) < 2
        if (is_flag and not names_aftermath(column.name)) or active.all() or not active.any():
            continue
        if target.labels:
            found = _marks_classes(column, active, target.codes, may_miss_events)
        else:
            found = _are_bins(active.astype(np.intp), target.values)
        if found:
            return True
    return False


def _marks_classes(column: Column, active: Bools, classes: Ints, may_miss_events: bool) -> bool:
    sizes = np.bincount(classes)
    quiet = np.bincount(classes, active) <= 0.2 * sizes
    counts = _crosstab(active.astype(np.intp), (~quiet[classes]).astype(np.intp))
    if not _beyond_chance(counts):
        return False
    (rested, missed), (strayed, marked) = counts
    stray_rate, precision = strayed / (strayed + rested), marked / (marked + strayed)
    recall = marked / (marked + missed)
    if names_aftermath(column.name):
        return True
    # A cause leaves its smallest amounts in the quiet classes. Slips of the pen have any size.
    sizes_of_strays = Column("", column.values[active]).ranks[quiet[classes][active]]
    are_slips = not column.labels and strayed and 0.25 < sizes_of_strays.mean() < 0.9
    if (
        stray_rate <= (0.15 if are_slips else 0.08)
        and min(precision, recall, rested / (rested + missed)) >= 0.8
    ):
        return True
    # A count of injuries is zero after many events too, but it is never positive without one.
    uneventful = quiet.sum() == 1 and (len(sizes) == 2 or quiet[sizes.argmax()])
    exact = stray_rate <= 0.03 and precision >= 0.95
    return bool(may_miss_events and uneventful and exact and recall >= 0.2)


def _crosstab(rows: Ints, columns: Ints) -> Ints:
    """A contingency table, without the rows and columns that are empty."""
    height, width = rows.max() + 1, columns.max() + 1
    counts = np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]


def _beyond_chance(counts: Ints) -> bool:
    """The G test of independence."""
    from scipy.special import chdtrc, xlogy

    if min(counts.shape) < 2:
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    degrees = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return bool(chdtrc(degrees, 2 * xlogy(counts, counts / expected).sum()) < _ALPHA)
