"""Turns a model's class scores into probabilities that out-of-fold rows bear out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.inference.functions import softmax

# A faint pull toward the scores as they are, which settles what the rows cannot.
SLOPE_PRECISION, BIAS_PRECISION = 0.01, 0.25
# Caps the odds at about 1,000 to one. A few wild scores would otherwise set the slope.
FLOOR = 1e-3
# A blend is close to calibrated already, so it takes many rows to move it far.
BLEND_PRECISION = 10.0


@dataclass(frozen=True)
class Calibration:
    """Platt scaling for any number of classes: one slope, and a bias for each class."""

    slope: float
    bias: Floats
    floor: float = 0.0

    def __call__(self, scores: Floats) -> Floats:
        # NumPy sums over a few classes many times faster when each one's scores lie together.
        return self.of_probabilities(softmax(np.asfortranarray(scores)))

    def of_probabilities(self, probabilities: Floats) -> Floats:
        if self._changes_nothing:
            return probabilities
        logs = np.log(np.add(probabilities, self.floor + 1e-300, order="F"))
        return softmax(self.slope * logs + self.bias)

    @cached_property
    def _changes_nothing(self) -> bool:
        return self.slope == 1 and not self.floor and not self.bias.any()


@dataclass(frozen=True)
class BlendCalibration:
    """An average of good probabilities is too timid. This sharpens it as far as the rows allow."""

    scaling: Calibration
    least: Floats
    """For each class, its share of one more row: n rows cannot rule out what they never showed."""

    def __call__(self, probabilities: Floats) -> Floats:
        sharpened = self.scaling.of_probabilities(probabilities)
        return self.least + (1 - self.least.sum()) * sharpened


def calibrate(scores: Floats, y: Ints) -> Calibration:
    n_classes = scores.shape[1]
    # Platt's softened targets: a class of n rows can support odds of n + 1 to one, and no more.
    counts = np.bincount(y, minlength=n_classes)
    doubt = 1 / (counts[y, None] + 2)
    truth = np.eye(n_classes)[y]
    others = (1 - truth) * (counts + 1)
    targets = truth * (1 - doubt) + doubt * others / others.sum(axis=1, keepdims=True)
    return _scaling(scores, targets, np.r_[SLOPE_PRECISION, np.full(n_classes, BIAS_PRECISION)])


def calibrate_blend(probabilities: Floats, y: Ints) -> BlendCalibration:
    n_classes = probabilities.shape[1]
    truth, precision = np.eye(n_classes)[y], np.full(1 + n_classes, BLEND_PRECISION)
    scaling = _scaling(np.log(probabilities + 1e-300), truth, precision)
    shares = (truth.sum(axis=0) + 1) / (len(y) + n_classes)
    return BlendCalibration(scaling, shares / (len(y) + 1))


def _scaling(scores: Floats, targets: Floats, precision: Floats) -> Calibration:
    """The likeliest slope and biases, under a normal prior centred on no change."""
    # SciPy's optimisers are slow to import, and predicting does not need them.
    from scipy.optimize import minimize

    n_classes = scores.shape[1]
    scores = np.log(softmax(scores) + FLOOR)
    scores -= scores.mean(axis=1, keepdims=True)
    start = np.r_[1.0, np.zeros(n_classes)]

    def loss(theta: Floats) -> tuple[float, Floats]:
        probabilities = softmax(theta[0] * scores + theta[1:])
        excess, pull = probabilities - targets, precision * (theta - start)
        value = -(targets * np.log(probabilities + 1e-300)).sum() + pull @ (theta - start) / 2
        return value, np.r_[(excess * scores).sum(), excess.sum(axis=0)] + pull

    # Scores that are worse than chance out of fold are ignored, never reversed.
    bounds = [(0, None), *[(None, None)] * n_classes]
    theta = minimize(loss, np.zeros_like(start), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(float(theta[0]), theta[1:], FLOOR)
