"""Indicator weights that come from the data, and their combination with judged ones.

"Risk Evaluation Model of Coal Spontaneous Combustion Based on AEM-AHP-LSTM",
eqs. 2, 3, 8 and 9. Each function takes sites × indicators, scaled so that none is negative.
"""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from minerisk.arrays import Floats
from minerisk.errors import InputError

Option = TypeVar("Option")


def anti_entropy(scaled: ArrayLike) -> Floats:
    """E = −Σ P·ln(1 − P) for each indicator."""
    p = shares(scaled)
    # A lone non-zero entry has P = 1, which would give an infinite weight.
    np.minimum(p, 1 - 1 / len(p), out=p)
    return -np.array([column @ np.log1p(-column) for column in p.T])


def entropy(scaled: ArrayLike) -> Floats:
    """Shannon's entropy of each indicator, from 0 to 1, with 0·ln 0 = 0."""
    p = shares(scaled)
    # Column by column, a long table's temporaries stay in the processor's cache.
    sums = [column @ np.log(column + np.finfo(float).tiny) for column in p.T]
    return -np.array(sums) / np.log(len(p))


def anti_entropy_weights(scaled: ArrayLike) -> Floats:
    """Weights that favour an indicator on which a few sites stand out. A constant one gets 0.

    Parameters
    ----------
    scaled : sites × indicators, with no gaps or negative values.

    Examples
    --------
    >>> anti_entropy_weights([[0, 0], [0.4, 0.1], [0.6, 0.2], [0.8, 0.1], [1, 1]]).round(2).tolist()
    [0.26, 0.74]
    """
    return _among_varying(anti_entropy(scaled), scaled)


def entropy_weights(scaled: ArrayLike) -> Floats:
    """Weights that favour an indicator which differs widely between the sites.

    Parameters
    ----------
    scaled : sites × indicators, with no gaps or negative values.

    Examples
    --------
    >>> entropy_weights([[0, 0], [0.5, 0.1], [1, 1]]).round(2).tolist()
    [0.37, 0.63]
    """
    return _among_varying(1 - entropy(scaled), scaled)


def equal_weights(scaled: ArrayLike) -> Floats:
    return _among_varying(np.ones(np.shape(scaled)[1]), scaled)


WEIGHTINGS: dict[str, Callable[[ArrayLike], Floats]] = {
    "anti_entropy": anti_entropy_weights,
    "entropy": entropy_weights,
    "equal": equal_weights,
}
# The power to which the product of the two weights is raised.
COMBINATIONS = {"product": 1.0, "geometric": 0.5}


def combine_weights(data: ArrayLike, judged: ArrayLike, combination: str = "product") -> Floats:
    """Join the weights from the data with the judged ones.

    Parameters
    ----------
    data, judged : a weight for each indicator.
    combination : the paper's normalised "product" (eq. 9), or the "geometric" mean, which
        minimises its eq. 8.

    Examples
    --------
    >>> combine_weights([0.6, 0.4], [0.25, 0.75]).round(2).tolist()
    [0.33, 0.67]
    """
    return normalised(np.multiply(data, judged) ** choose("combination", combination, COMBINATIONS))


def normalised(values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=float)
    if not array.sum() > 0:
        raise InputError(
            "No weighted indicator differs between the sites, so they cannot be ranked. "
            "Add sites, or indicators that tell them apart."
        )
    return array / array.sum()


def choose(key: str, name: str, options: Mapping[str, Option]) -> Option:
    if not isinstance(name, str) or name not in options:
        raise InputError(f"{key} is {name!r}; use one of {', '.join(options)}.")
    return options[name]


def shares(scaled: ArrayLike) -> Floats:
    """P: each site's share of its column's total."""
    values = np.asarray(scaled, dtype=float)
    if values.ndim != 2 or len(values) < 2 or not values.min() >= 0:
        raise InputError(
            "Weights need a table of two or more sites with no gaps or negative values. "
            "Min-max scale it first, as TopsisScorer does."
        )
    totals = values.sum(axis=0)
    return values / np.where(totals > 0, totals, 1)


def _among_varying(importance: Floats, scaled: ArrayLike) -> Floats:
    return normalised(np.where(np.ptp(np.asarray(scaled), axis=0) > 0, importance, 0))
