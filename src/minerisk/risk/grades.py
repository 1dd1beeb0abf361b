"""The bands into which scores are graded: their names, and the scores at which they start."""

from collections.abc import Sequence

import numpy as np

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.language import translatable
from minerisk.prose import counted
from minerisk.risk.ranks import TIE

_LOW, _MEDIUM, _HIGH = translatable("low"), translatable("medium"), translatable("high")
_NAMES = {2: (_LOW, _HIGH), 3: (_LOW, _MEDIUM, _HIGH)}


def grade_names(
    grades: Sequence[str] | None, cuts: Sequence[float] | None, prefix: str = ""
) -> tuple[str, ...]:
    """The bands from the safest up. Messages put `prefix` before the two settings' names."""
    if cuts is not None:
        given = np.asarray(cuts)
        numbers = given.ndim == 1 and given.size and given.dtype.kind in "if"
        if not numbers or not (np.diff([0, *given, 1]) >= 0).all():
            raise InputError(
                f"{prefix}cuts is {given.tolist()}; give the closeness at which each band above "
                "the lowest starts, in that order and between 0 and 1, such as [0.4,0.6]."
            )
    if not grades:
        count = 3 if cuts is None else len(cuts) + 1
        return _NAMES.get(count) or tuple(f"grade {number + 1}" for number in range(count))
    if len(grades) < 2 or len(set(grades)) < len(grades):
        raise InputError(f"{prefix}grades takes two or more different names, from the safest up.")
    if cuts is not None and len(cuts) != len(grades) - 1:
        raise InputError(
            f"{prefix}grades names {len(grades)} bands, so {prefix}cuts needs "
            f"{counted(len(grades) - 1, 'cut point')}; it has {len(cuts)}."
        )
    return tuple(grades)


def even_cuts(count: int) -> Floats:
    """The cut points that part 0 to 1 into `count` equal bands."""
    return np.arange(1, count) / count


def quantile_cuts(closeness: Floats, count: int) -> Floats:
    """The quartiles for three bands, and otherwise equal shares of the sites."""
    cuts = np.quantile(closeness, [0.25, 0.75] if count == 3 else even_cuts(count))
    # A score on a cut takes the higher band, so no cut may lie on many tied safest sites.
    safest = closeness.min()
    if cuts[0] > safest + TIE or not (above := closeness[closeness > safest + TIE]).size:
        return cuts
    return np.maximum(cuts, (safest + above.min()) / 2)
