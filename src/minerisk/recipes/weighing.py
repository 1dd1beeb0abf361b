"""What out-of-fold predictions decide: each member's calibration and weight, and the margins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Bools, Floats, Ints
from minerisk.models.batch import ABSENT
from minerisk.recipes.calibration import BlendCalibration, Calibration, calibrate, calibrate_blend
from minerisk.recipes.conformal import ClassSets, Intervals, class_sets, intervals
from minerisk.recipes.preparation import row_means
from minerisk.recipes.recipe import Member

RULED_OUT = 1.8
"""The t statistic past which a member is not worth refitting."""


@dataclass(frozen=True)
class OutOfFold:
    members: Sequence[Member]
    responses: Floats
    """Members × the rows' completions, and for classification × classes."""
    counts: Ints
    """How many completions each row has."""
    y: NDArray
    """Class codes, or values in the target's own units."""
    periods: Ints
    """Each row's test period; all zero unless the rows are in time order."""
    distinct: Bools
    """False for a row that repeats an earlier one."""


@dataclass(frozen=True)
class Weighing:
    weights: Floats
    calibrations: Sequence[Calibration | None]
    conformal: ClassSets | Intervals
    blend_calibration: BlendCalibration | None = None


def weigh_classifiers(found: OutOfFold, coverage: float, *, ordered: bool) -> Weighing:
    n_classes = found.responses.shape[-1]
    typical = [row_means(scores, found.counts) for scores in found.responses]
    # A row whose class was missing from its fold's training rows says nothing about the fit.
    known = typical[0][np.arange(len(found.y)), found.y] != ABSENT
    y, once = found.y[known], found.distinct[known]
    calibrations, outputs = [], []
    for member, scores, own in zip(found.members, found.responses, typical, strict=True):
        scale = (
            calibrate(own[known], y) if member.calibrate else Calibration(1.0, np.zeros(n_classes))
        )
        calibrations.append(scale)
        outputs.append(scale(scores))

    def by_row(probabilities: Floats) -> Floats:
        return row_means(probabilities, found.counts)[known]

    weights = blend_weights(np.stack([by_row(own) for own in outputs]), np.eye(n_classes)[y])
    mixed, overall = np.tensordot(weights, outputs, 1), None
    if len(found.members) > 1:
        overall = calibrate_blend(by_row(mixed), y)
        mixed = overall(mixed)
    blended, periods = by_row(mixed), found.periods[known]
    sets = class_sets(blended[once], y[once], coverage, periods[once], ordered=ordered)
    return Weighing(weights, calibrations, sets, overall)


def weigh_regressors(found: OutOfFold, coverage: float, centre: float, scale: float) -> Weighing:
    """`centre` and `scale` give the standardised responses their units back."""
    outputs = np.stack([row_means(values, found.counts) for values in found.responses])
    weights = blend_weights(outputs[..., None], (found.y[:, None] - centre) / scale)
    blended, once = centre + scale * (weights @ outputs), found.distinct
    margins = intervals(blended[once], found.y[once], coverage, found.periods[once])
    return Weighing(weights, [None] * len(weights), margins)


def blend_weights(outputs: Floats, truth: Floats) -> Floats:
    """Each member's weight is how plausible it is that it equals the best, by a paired t statistic.

    `outputs` is members × rows × (classes or 1), and the loss is the squared error. A few dozen
    rows cannot rank good members, so they share the weight; fitting the weights to those rows
    would follow their noise. Many rows can, and then the best takes all.
    """
    losses = np.square(outputs - truth).sum(axis=-1)
    excess = losses - losses[losses.mean(axis=1).argmin()]
    t = excess.mean(axis=1) * np.sqrt(len(truth) / (excess.var(axis=1) + 1e-24))
    weights = np.where(t < RULED_OUT, np.exp(-np.square(t)), 0.0)
    return weights / weights.sum()
