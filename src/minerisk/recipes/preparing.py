"""Learns a `Preparation` from training rows only."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc
from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import StandardScaler

from minerisk.arrays import Bools, Floats, Ints
from minerisk.errors import InputError
from minerisk.impute import GapSampler
from minerisk.recipes.preparation import OneHot, Preparation

FEWEST_GAPS_TO_LEARN_FROM = 8
INFORMATIVE_P_VALUE = 0.05


def prepare(
    X: Floats,
    y: NDArray,
    imputer: BaseEstimator,
    selector: BaseEstimator,
    coded: tuple[int, ...] = (),
    window: int = 1,
    seed: int | None = None,
) -> Preparation:
    """`coded` are the columns of category codes. Copies of the two estimators are fitted."""
    newest = X[:, -(X.shape[1] // window) :]
    one_hot = OneHot.of(newest, coded)
    encoded = one_hot(newest)
    completions = GapSampler(imputer, random_state=seed).fit(encoded).completions()
    filled, selector = completions.fill(encoded), clone(selector)
    selector.fit(np.copy(filled), np.copy(y))
    support = np.asarray(selector.get_support())
    if support.shape != filled.shape[1:] or not np.isin(support, (0, 1)).all():
        raise InputError(f"{type(selector).__name__}.get_support must give a bool for each column.")
    selected = support.astype(bool)
    scaler = StandardScaler().fit(filled[:, selected])
    return Preparation(
        window,
        one_hot,
        completions,
        selected,
        getattr(selector, "grades_", None),
        scaler.mean_,
        scaler.scale_,
        informative_gaps(np.isnan(encoded) & selected, y),
    )


def informative_gaps(gaps: Bools, y: NDArray) -> Ints:
    """The columns whose gaps go with the target, by an F test. Integers are taken for classes."""
    n_gaps = gaps.sum(axis=0)
    columns = np.flatnonzero((n_gaps >= FEWEST_GAPS_TO_LEARN_FROM) & (n_gaps < len(y)))
    if not len(columns):
        return columns
    target = y[:, None] == np.unique(y)[1:] if y.dtype.kind == "i" else y[:, None]
    basis = np.linalg.qr(target - target.mean(axis=0)).Q
    flags = gaps[:, columns] - gaps[:, columns].mean(axis=0)
    explained = np.square(basis.T @ flags).sum(axis=0) / np.square(flags).sum(axis=0)
    used, left = basis.shape[1], len(y) - basis.shape[1] - 1
    statistic = explained / used / (np.maximum(1 - explained, 1e-12) / left)
    return columns[fdtrc(used, left, statistic) < INFORMATIVE_P_VALUE]
