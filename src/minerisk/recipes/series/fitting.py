"""Fits a recipe to the rows of a log."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.recipes.conformal import intervals, support_of
from minerisk.recipes.fitting import Fit, InnerFolds, fit_recipe
from minerisk.recipes.preparation import row_means
from minerisk.recipes.recipe import Recipe
from minerisk.recipes.series.habits import Habits
from minerisk.recipes.series.margins import Margins
from minerisk.recipes.series.model import SeriesModel, without_gaps
from minerisk.recipes.weighing import OutOfFold, Weighing
from minerisk.tables.dataset import Dataset
from minerisk.tables.series import MAX_FILL_ROWS

_BLOCKS = 10
_LEAST_T = 1.5
_FEW_HORIZONS = 100
_LEAST_TRUST = 0.001
"""A model needs some member, even where none has shown skill."""


def fit_series(recipe: Recipe, data: Dataset, inner: InnerFolds, seed: int) -> Fit:
    """As `fit_recipe`. Given a latest reading, the members learn the change from it."""
    schema = data.schema
    if schema.anchor is None:
        fit = fit_recipe(recipe, schema, data.X, data.y, inner, seed)
        return replace(fit, model=replace(fit.model, drift=_drift(data)))
    readings = without_gaps(data.X[:, schema.anchor :: len(schema.columns)], np.nan)
    latest = readings[:, -1]
    extremes = np.column_stack([data.y, data.y]) if data.extremes is None else data.extremes
    weigh = _Weigher(recipe, data.horizon, readings, extremes - latest[:, None])
    fit = fit_recipe(
        recipe, schema, data.X, data.y - latest, inner, seed, as_changes=True, weigh=weigh
    )
    assert data.short_history is not None
    full = ~data.short_history
    blend, cells = fit.model.blend, data.X.reshape(len(latest), schema.window, -1)
    # The weights may sum to less than one, and the rest goes to "no change".
    trust = sum(member.weight for member in blend.members)
    parts: dict[str, Any] = {
        "blend": replace(blend, centre=trust * blend.centre),
        "drift": _drift(data),
    }
    model = SeriesModel(
        **vars(fit.model) | parts,
        margins=weigh.margins,
        habits=Habits.of(cells[full], schema.anchor, fit.model.seen.typical, weigh.extremes[full]),
        dead_band=weigh.dead_band,
        spread=float(latest.std()),
        support=support_of(np.r_[latest, data.y]),
    )
    return replace(fit, model=model)


@dataclass
class _Weigher:
    """Weighs the members, and keeps what else their out-of-fold forecasts decide."""

    recipe: Recipe
    horizon: int
    readings: Floats
    extremes: Floats
    margins: Margins = field(init=False)
    dead_band: float = 0.0

    def __call__(self, found: OutOfFold, tested: Ints, centre: float, scale: float) -> Weighing:
        outputs = centre + scale * np.stack(
            [row_means(own, found.counts) for own in found.responses]
        )
        weights = stacking_weights(outputs, found.y, self.horizon)
        change, readings = weights @ outputs, self.readings[tested]
        if self.recipe.metric == "mae":
            self.dead_band = _dead_band(change, found.y)
        self.margins = Margins.of(readings, change, found.y, self.extremes[tested])
        errors, level = (
            (found.y - change) / self.margins.units(readings, change),
            readings[:, -1] + change,
        )
        # The errors are set about each forecast, so that the margins hold at every level of it.
        bounds = intervals(level, level + errors, self.recipe.coverage, found.periods)
        return Weighing(weights, [None] * len(weights), replace(bounds, support=(-np.inf, np.inf)))


def stacking_weights(forecasts: Floats, actual: Floats, horizon: int = 1) -> Floats:
    """Non-negative least squares, shrunk towards no change unless the gain is steady over time.

    Examples
    --------
    >>> actual, noise = np.random.default_rng(0).normal(size=(2, 500))
    >>> stacking_weights(np.stack([actual, noise]), actual).round(1)
    array([1., 0.])
    """
    from scipy.optimize import nnls

    size = np.abs(actual).mean() or 1.0
    weights = nnls(forecasts.T / size, actual / size)[0]
    if not weights.any():
        weights[np.square(forecasts - actual).sum(axis=1).argmin()] = _LEAST_TRUST
        return weights
    best, weights = min(weights.sum(), 1), weights / weights.sum()
    blended = weights @ forecasts
    # Over few horizons, a random walk often keeps to one direction.
    doubt = 1 + _FEW_HORIZONS * horizon / len(actual)
    t_best, t_whole = ((_t_statistic(share * blended, actual) / doubt) for share in (best, 1))
    trust = best * (1 - (_LEAST_T / t_best) ** 2) if t_best > _LEAST_T else 0
    # Early folds learn from little, and so understate a blend that gains even with no shrinking.
    if trust:
        trust += (1 - trust) * np.clip(t_whole / 2, 0, 1)
    return weights * max(trust, _LEAST_TRUST)


def _dead_band(change: Floats, actual: Floats) -> float:
    """The one with the least absolute error. Readings in coarse steps mostly stay as they are."""
    bands = np.r_[np.quantile(np.abs(change), np.linspace(0, 0.98, 50)), np.inf]
    errors = [np.abs(actual - np.where(np.abs(change) < band, 0, change)).mean() for band in bands]
    return float(bands[np.argmin(errors)])


def _t_statistic(change: Floats, actual: Floats) -> float:
    """Of the gain on persistence over blocks of time. No stormy one can outvote the rest."""
    starts = np.unique(np.arange(_BLOCKS) * len(actual) // _BLOCKS)
    before, after = (np.add.reduceat(error**2, starts) for error in (actual, actual - change))
    gains = (before - after) / np.maximum(before, before.mean() + 1e-300)
    return float(gains.mean() * np.sqrt(len(gains) - 1) / (gains.std() + 1e-12))


def _drift(data: Dataset) -> Floats:
    codes = data.series if data.groups is None else data.groups
    codes = np.zeros(len(data.y), np.intp) if codes is None else codes
    order = np.argsort(codes, kind="stable")
    readings, codes = data.newest[order], codes[order]
    drift = np.zeros((MAX_FILL_ROWS + 1, readings.shape[1]))
    for age in range(1, len(drift)):
        moves = (readings[age:] - readings[:-age])[codes[age:] == codes[:-age]]
        known = np.maximum((~np.isnan(moves)).sum(axis=0), 1)
        drift[age] = np.sqrt(np.nansum(np.square(moves), axis=0) / known)
    drift[:, list(data.schema.coded)] = 0
    return np.maximum.accumulate(drift)
