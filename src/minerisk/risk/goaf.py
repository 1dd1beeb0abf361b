"""Two indicators that are derived from measurements at the face (the paper's eqs. 32 to 34)."""

import numpy as np
from numpy.typing import ArrayLike

from minerisk.arrays import Floats
from minerisk.errors import InputError


def air_leakage_intensity(
    *,
    intake: ArrayLike,
    return_air: ArrayLike,
    supply: ArrayLike,
    face_length: ArrayLike,
    mining_height: ArrayLike,
) -> Floats:
    """4·(Qa − Qb)·Q² / (L·H·(Qa + Qb)²): air lost to the goaf for each square metre of face.

    With flows in m³/min and lengths in metres, the result is in m³/(min·m²).

    Parameters
    ----------
    intake, return_air : the measured flows.
    supply : the face's air supply.
    face_length, mining_height : the face's size.

    Examples
    --------
    >>> flows = {"intake": 1050, "return_air": 950, "supply": 1000}
    >>> float(air_leakage_intensity(**flows, face_length=200, mining_height=4))
    0.125
    """
    area = _positive("face_length", face_length) * _positive("mining_height", mining_height)
    inflow, outflow = _positive("intake", intake), _positive("return_air", return_air)
    return (inflow - outflow) / area * (2 * _positive("supply", supply) / (inflow + outflow)) ** 2


def floating_coal_thickness(
    *,
    seam: ArrayLike,
    recovery: ArrayLike,
    top_coal: ArrayLike = 0.0,
    top_coal_recovery: ArrayLike | None = None,
    unminable: ArrayLike = 0.0,
    old_goaf: ArrayLike = 0.0,
    loosening: float = 1.5,
) -> Floats:
    """The depth of broken coal left in the goaf, in the unit of the thicknesses given.

    The paper leaves α, β, Hc and M1 undefined: they are read here as the recoveries of cut and
    caved coal, and the cutting height.

    Parameters
    ----------
    seam : the seam's thickness.
    top_coal : the part of it that is caved (eq. 33). With none, the face cuts it all (eq. 34).
    recovery, top_coal_recovery : the shares of cut and of caved coal that are won, from 0 to 1.
    unminable : seams in the caving zone, which fall in whole.
    old_goaf : coal from a goaf above, which is already loose.
    loosening : how much coal swells as it breaks.

    Examples
    --------
    >>> round(float(floating_coal_thickness(seam=4, recovery=0.95)), 2)
    0.3
    """
    caved = np.asarray(top_coal, dtype=float)
    cut = _positive("seam less top_coal", np.subtract(seam, caved))
    left = cut * _lost("recovery", recovery) + np.asarray(unminable, dtype=float)
    if top_coal_recovery is not None:
        left = left + caved * _lost("top_coal_recovery", top_coal_recovery)
    elif caved.any():
        raise InputError("top_coal needs top_coal_recovery, the share of it that is drawn.")
    return loosening * left + np.asarray(old_goaf, dtype=float)


def _positive(name: str, values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=float)
    if (array <= 0).any():
        raise InputError(f"{name} must be above zero.")
    return array


def _lost(name: str, recovery: ArrayLike) -> Floats:
    share = np.asarray(recovery, dtype=float)
    if ((share < 0) | (share > 1)).any():
        raise InputError(f"{name} is a share from 0 to 1: write 93% as 0.93.")
    return 1 - share
