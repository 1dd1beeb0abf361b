"""The numbers that instruments and exports write where they have no reading, such as -999."""

import numpy as np
from numpy.typing import ArrayLike

from minerisk.arrays import Bools, Floats, Ints

_NINES = [10.0**digits - last for digits in range(2, 10) for last in (1, 0.75, 0.1, 0.01)]
# A reading of 99 is ordinary, so two nines are a code only when they are negative.
_CODES = np.array([*(-code for code in _NINES), *_NINES[4:], -32768, -32767, 32767, 65535])
_FLOAT_LIMITS = 1e30
"""Some exports write the largest number that they can hold, such as -3.4028235e38."""
_TIMES_LARGER = 5


def no_data_cells(values: Floats, low: ArrayLike, high: ArrayLike) -> Bools:
    """The cells that hold a code, in a column whose real readings run from `low` to `high`.

    A number that could be a reading is not a code: -999 is an elevation among -600 to -900.
    """
    size = np.maximum(np.abs(low), np.abs(high))
    codes = (np.abs(values) / _TIMES_LARGER > size) | ((values < 0) & np.greater_equal(low, 0))
    codes[codes] = _look_like_codes(values[codes])
    return codes


def find_no_data(values: Floats) -> Ints:
    """The cells that hold a code, judged against the rest of their column."""
    suspects = np.flatnonzero(np.abs(values) >= 99)
    suspects = suspects[_look_like_codes(values[suspects])]
    if not suspects.size:
        return suspects
    rest = np.delete(values, suspects)
    rest = np.zeros(1) if np.isnan(rest).all() else rest
    return suspects[no_data_cells(values[suspects], np.nanmin(rest), np.nanmax(rest))]


def _look_like_codes(values: Floats) -> Bools:
    return np.isin(values, _CODES) | (np.abs(values) >= _FLOAT_LIMITS)
