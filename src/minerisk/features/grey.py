"""Entropy-weighted grey relational analysis (the outburst paper, eqs. 1-11)."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from minerisk.arrays import Bools, Floats

_MOST_VALUES = 32


def grey_grades(table: Floats, target: Floats, *, rho: float = 0.5, orient: bool = False) -> Floats:
    """Each indicator's grade, above 0 and at most 1; a constant one gets 0 and is left out.

    Parameters
    ----------
    table : ndarray of shape (n_rows, n_indicators)
        With no gaps.
    target : ndarray of shape (n_rows,) or (n_rows, n_indicators)
        The reference sequence. A table gives each indicator a reference of its own.
    rho : float, default=0.5
        The distinguishing coefficient.
    orient : bool, default=False
        First reverse the indicators that fall as the target rises.

    Examples
    --------
    >>> table = np.array([[1.0, 7.0], [2.0, 7.0], [3.0, 7.0]])
    >>> grey_grades(table, np.array([10.0, 20.0, 30.0]))
    array([1., 0.])
    """
    grades = np.zeros(table.shape[1])
    if (varied := np.ptp(table, axis=0) > 0).any():
        closeness, weights, reference = _grade_parts(table, target, varied, rho, orient)
        grades[varied] = weights @ closeness(reference)
    return grades


def grey_z_scores(
    table: Floats, target: Floats, *, rho: float = 0.5, orient: bool = False
) -> Floats:
    """How many standard deviations each grade lies above what chance gives that indicator.

    Chance is every shuffle of the target. A grade is a sum over the rows, so its mean and variance
    over the shuffles are exact, and none is drawn. The parameters are those of `grey_grades`.

    Examples
    --------
    >>> table = np.array([[1.0, 0.0], [2.0, 1.0], [3.0, 1.0], [4.0, 0.0]])
    >>> grey_z_scores(table, np.array([0.0, 0.0, 1.0, 1.0])).argmax().item()
    0
    """
    scores = np.zeros(table.shape[1])
    if not (varied := np.ptp(table, axis=0) > 0).any():
        return scores
    closeness, weights, reference = _grade_parts(table, _coarsened(target), varied, rho, orient)
    values, codes = np.unique(reference, axis=0, return_inverse=True)
    observed, squares = np.zeros((2, varied.sum()))
    expected = np.zeros((len(table), varied.sum()))
    for code, value in enumerate(values):
        # Row weights come from all the indicators, so they can follow the target. Without this
        # centring, a column that hardly varies would take the credit for that.
        near, rows = closeness(value), codes == code
        terms = weights[:, None] * (near - weights @ near)
        observed += terms[rows].sum(axis=0)
        expected += rows.mean() * terms
        squares += rows.mean() * np.square(terms).sum(axis=0)
    variance = (squares - np.square(expected).sum(axis=0)) * len(table) / (len(table) - 1)
    scores[varied] = observed / np.sqrt(np.maximum(variance, 1e-18))
    return scores


def _grade_parts(
    table: Floats, target: Floats, varied: Bools, rho: float, orient: bool
) -> tuple[Callable[[Floats], Floats], Floats, Floats]:
    """Each cell's closeness as a function of the scaled target, the row weights, that target."""
    scaled = _min_max(table[:, varied])
    if orient:
        scaled = np.where(_falling(scaled, target), 1 - scaled, scaled)
    reference = _min_max(target[:, None] if target.ndim == 1 else target[:, varied])
    distance, weights = np.abs(scaled - reference), _row_weights(scaled)
    # With no distance anywhere, any slack gives every cell a closeness of 1.
    least, slack = distance.min(), rho * (distance.max() or 1.0)
    return lambda to: (least + slack) / (np.abs(scaled - to) + slack), weights, reference


def _coarsened(target: Floats) -> Floats:
    """A measured target as the means of its quantile bins, as each distinct value costs a pass."""
    if target.ndim > 1 or len(np.unique(target)) <= _MOST_VALUES:
        return target
    edges = np.quantile(target, np.arange(1, _MOST_VALUES) / _MOST_VALUES)
    bins = np.unique(edges.searchsorted(target), return_inverse=True)[1]
    return (np.bincount(bins, target) / np.bincount(bins))[bins]


def _min_max(table: Floats) -> Floats:
    span = np.ptp(table, axis=0)
    return (table - table.min(axis=0)) / np.where(span > 0, span, 1.0)


def _row_weights(scaled: Floats) -> Floats:
    """A row weighs more the more its indicators differ from one another."""
    rows, columns = scaled.shape
    weights = np.zeros(rows)
    if columns > 1:
        totals = scaled.sum(axis=1)
        live = totals > 0
        entropy = entr(scaled[live] / totals[live, None]).sum(axis=1) / np.log(columns)
        weights[live] = np.maximum(1 - entropy, 0.0)
    return weights / weights.sum() if weights.max() > 1e-12 else np.full(rows, 1 / rows)


def _falling(table: Floats, target: Floats) -> Bools:
    """Whether each column's rank correlation with the target is negative."""
    hazard = _centred_ranks(target)
    return np.array([_centred_ranks(column) @ hazard < 0 for column in table.T])


def _centred_ranks(values: Floats) -> Floats:
    """Twice the mid-rank, less its mean: whole numbers, so that a zero correlation is exact."""
    order = np.sort(values)
    return order.searchsorted(values) + order.searchsorted(values, "right") - float(len(values))
