"""What would help: the smallest change in one indicator that would lower a site's band."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from minerisk.arrays import Floats, Ints
from minerisk.risk.model import SiteModel
from minerisk.tables.cells.readings import Readings

# Suggested values are round numbers, with at least this many across the indicator's scale.
_STEPS = 100
# Whole numbers that span no more than this are classes, such as Ⅰ to Ⅴ.
_MOST_CLASSES = 5


def find_remedies(model: SiteModel, columns: Mapping[str, Readings], rows: Ints) -> pd.DataFrame:
    """For each of `rows`, every indicator that could lower its band alone, the least change first.

    A change is measured as a share of the indicator's scale, so that units can be compared. Each
    is tried on the model itself, and so holds with the site's gaps and limits.
    """
    sites = _take(columns, rows)
    cells, limits = model.measure(sites)
    levels, scale, found = model.levels(cells, limits), model.usual_scale, []
    for index, name in enumerate(model.indicators):
        values, span = cells.values[:, index], scale.high[index] - scale.low[index]
        if not scale.varies[index]:
            span = abs(scale.high[index]) or 1.0
        start = np.where(np.isnan(values), scale.worst[index], values)
        given = np.r_[columns[name].values, scale.low[index], scale.high[index]]
        classes = name in model.orders or (span <= _MOST_CLASSES and not (given % 1 > 0).any())
        step = 1.0 if classes else 10 ** np.floor(np.log10(span / _STEPS))
        helped, targets, lowered = _search(model, sites, index, start, step, levels)
        # A value that is too good to be true needs checking, not changing.
        believed = ~cells.too_good[helped, index]
        helped, targets, lowered = helped[believed], targets[believed], lowered[believed]
        _, limits_then = model.measure(_changed(sites, helped, name, targets))
        remedies = {
            "indicator": name,
            "value": in_words(
                model, name, np.where(np.isnan(values), sites[name].values, values)[helped]
            ),
            "change_to": in_words(model, name, targets),
            "band_then": np.array(model.scorer.grades)[lowered],
            "over_limit_then": limits_then.names_reached().array(),
            "share_of_scale": abs(targets - start[helped]) / span,
        }
        found.append(pd.DataFrame(remedies, index=rows[helped]).assign(turn=helped))
    every = pd.concat(found).sort_values(["turn", "share_of_scale"], kind="stable")
    return every.drop(columns="turn")


def in_words(model: SiteModel, name: str, values: Floats) -> np.ndarray:
    """An indicator's values as its column holds them: numbers, or ordered words."""
    if name not in model.orders:
        return values
    return pd.Series(values).round().map(dict(enumerate(model.orders[name], 1))).to_numpy()


def _search(
    model: SiteModel,
    sites: Mapping[str, Readings],
    index: int,
    start: Floats,
    step: float,
    levels: Ints,
) -> tuple[Ints, Floats, Ints]:
    """Bisection over multiples of `step`. The sites that it helps, their targets and bands."""
    scale, name = model.usual_scale, model.indicators[index]
    # A risk that peaks is only ever led back below its peak. Passing it would mean advice such as
    # "let more air leak", which moves the heating elsewhere.
    worst, safest = scale.worst[index], scale.safest[index]
    # Counted in these steps, the risk grows with the count.
    steps = -step if scale.lowers[index] else step
    enough = np.full(len(start), np.floor(np.round(safest / steps, 6)))
    too_little = np.floor(np.minimum(start / steps, worst / steps).round(6)) + 1

    def values(counts: Floats) -> Floats:
        return (counts * steps).round(max(0, round(-np.log10(step)))) + 0.0

    def levels_at(rows: Ints, counts: Floats) -> Ints:
        return model.levels(*model.measure(_changed(sites, rows, name, values(counts))))

    lowered = levels_at(np.arange(len(start)), enough)
    helped = rows = np.flatnonzero(lowered < levels)
    while (rows := rows[too_little[rows] - enough[rows] > 1]).size:
        middle = (enough[rows] + too_little[rows]) // 2
        reached = levels_at(rows, middle)
        works = reached < levels[rows]
        enough[rows[works]], lowered[rows[works]] = middle[works], reached[works]
        too_little[rows[~works]] = middle[~works]
    return helped, values(enough[helped]), lowered[helped]


def _changed(
    sites: Mapping[str, Readings], rows: Ints, name: str, values: Floats
) -> dict[str, Readings]:
    return _take(sites, rows) | {name: Readings(values, values, values)}


def _take(columns: Mapping[str, Readings], rows: Ints) -> dict[str, Readings]:
    return {name: cells.take(rows) for name, cells in columns.items()}
