"""Ignorance is never safety: a row that can be read in several ways gets the worst of them."""

from collections.abc import Callable, Mapping

import numpy as np

from minerisk.arrays import Floats
from minerisk.recipes.forecast import Forecast
from minerisk.recipes.training_range import TrainingRange
from minerisk.tables.cells.readings import Readings

FURTHEST = 1000
"""In widths of the range. Further out, the models' arithmetic could overflow."""

Respond = Callable[[Floats], Forecast]
"""From rows × steps × columns to the model's own answers."""


def guarded(
    respond: Respond,
    cells: Floats,
    ranges: Mapping[int, Readings],
    seen: TrainingRange,
    direction: int,
) -> Forecast:
    """The worst of each row as given, at the edge of the training range, and at its cells' ends."""
    cells = seen.clip(cells, FURTHEST)
    forecast = respond(cells)
    readings = [cells]
    if ranges:
        readings.append(_at_dangerous_ends(respond, cells, ranges, seen, direction))
    for reading in (*readings[1:], *map(seen.clip, readings)):
        rows = np.flatnonzero(((reading < cells) | (reading > cells)).any(axis=(1, 2)))
        if len(rows):
            forecast = forecast.at_worst(rows, respond(reading[rows]), direction)
    return forecast


def _at_dangerous_ends(
    respond: Respond,
    cells: Floats,
    ranges: Mapping[int, Readings],
    seen: TrainingRange,
    direction: int,
) -> Floats:
    """Each range at the end that the model finds worse. An open end stops at the training range."""
    worst = cells.copy()
    for column, given in ranges.items():
        rows = np.flatnonzero(given.lowest < given.highest)
        if not len(rows):
            continue
        value = cells[rows, -1, column]
        lowest, highest = given.lowest[rows], given.highest[rows]
        ends = [worst[rows], worst[rows]]
        ends[0][:, -1, column] = np.where(
            np.isinf(lowest), np.fmin(value, seen.low[column]), lowest
        )
        ends[1][:, -1, column] = np.where(
            np.isinf(highest), np.fmax(value, seen.high[column]), highest
        )
        at_lowest, at_highest = (respond(end).danger(direction or 1) for end in ends)
        worst[rows] = np.where((at_lowest > at_highest)[:, None, None], *ends)
    return seen.clip(worst, FURTHEST)
