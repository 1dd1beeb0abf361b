"""What all estimators and samplers here do with their settings: check them, and seed them."""

import math
from numbers import Integral, Real
from typing import TYPE_CHECKING

from minerisk.errors import SettingError

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


def require_count(name: str, value: object, least: int = 1) -> None:
    """Raise `SettingError` unless `value` is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise SettingError(f"{name} must be a whole number from {least} up, not {value!r}.")


def require_positive(name: str, value: object) -> None:
    """Raise `SettingError` unless `value` is a finite number above 0."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise SettingError(f"{name} must be a number above 0, not {value!r}.")


def require_between(name: str, value: object, low: float, high: float = math.inf) -> None:
    """Raise `SettingError` unless `value` is a finite number from `low` to `high`."""
    if not (isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high):
        end = f"to {high}" if math.isfinite(high) else "up"
        raise SettingError(f"{name} must be a number from {low} {end}, not {value!r}.")


def is_setting_error(error: BaseException) -> bool:
    """Whether an estimator refused one of its settings, as opposed to the rows it was given.

    scikit-learn's class for this is private. It is told apart by being both a `ValueError` and a
    `TypeError`.
    """
    from_scikit_learn = isinstance(error, ValueError) and isinstance(error, TypeError)
    return from_scikit_learn or isinstance(error, SettingError)


def seeded(estimator: "BaseEstimator", seed: int) -> "BaseEstimator":
    """A copy whose every unset `random_state`, however deep, is `seed`."""
    from sklearn.base import clone  # Slow to import, and the samplers do without it.

    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))
