"""A stored model's classes are text. This gives them back the type that they had in the table."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray


def typed_labels(levels: Sequence[str]) -> NDArray:
    """A file's classes as pandas would read them. 001 is a name, and stays one.

    Examples
    --------
    >>> typed_labels(["1", "2"]).tolist(), typed_labels(["001", "2"]).tolist()
    ([1, 2], ['001', '2'])
    """
    for kind in (int, float):
        with suppress(ValueError):
            if all(f"{kind(level):.15g}" == level for level in levels):
                return np.array([kind(level) for level in levels])
    return np.array(levels, object)
