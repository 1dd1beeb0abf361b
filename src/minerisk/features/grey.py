"""Entropy-weighted grey relational analysis (the outburst paper, eqs. 1-11)."""

import numpy as np
from scipy.special import entr

from minerisk.arrays import Bools, Floats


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
    varied = np.ptp(table, axis=0) > 0
    if not varied.any():
        return grades
    scaled = _min_max(table[:, varied])
    if orient:
        scaled = np.where(_falling(scaled, target), 1 - scaled, scaled)
    distance = np.abs(scaled - _min_max(target[:, None] if target.ndim == 1 else target[:, varied]))
    slack = rho * distance.max()
    closeness = (distance.min() + slack) / (distance + slack) if slack else np.ones_like(distance)
    grades[varied] = _row_weights(scaled) @ closeness
    return grades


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
