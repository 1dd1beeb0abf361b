"""A weighted average of fitted models, from a matrix with gaps to probabilities or values."""

from dataclasses import dataclass

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.errors import InputError
from minerisk.inference.functions import ABSENT, Function
from minerisk.recipes.blocks import in_blocks
from minerisk.recipes.calibration import BlendCalibration, Calibration
from minerisk.recipes.log_scale import LogScale
from minerisk.recipes.preparation import Preparation, row_means

# Given to the models at once. A row with gaps has many completions.
MODEL_ROWS = 8000


@dataclass(frozen=True)
class FittedMember:
    name: str
    function: Function
    weight: float
    calibration: Calibration | None = None
    """None for a regressor."""
    classes: Ints | None = None
    """For a classifier, the class behind each of the function's outputs."""
    input_logs: LogScale | None = None
    target_logs: LogScale | None = None
    loss_curve: Floats | None = None
    """A network's loss at each step of its training."""

    def __call__(self, features: Floats) -> Floats:
        """Probabilities, or standardised values."""
        outputs = self.function(features if self.input_logs is None else self.input_logs(features))
        if self.calibration is None:
            values = outputs[:, 0]
            return values if self.target_logs is None else self.target_logs.inverse(values)
        n_classes = len(self.calibration.bias)
        if self.classes is not None and self.classes.tolist() != [*range(n_classes)]:
            known, outputs = outputs, np.full((len(features), n_classes), np.exp(ABSENT))
            outputs[:, self.classes] = known
        return self.calibration.of_probabilities(outputs)


@dataclass(frozen=True)
class Blend:
    preparation: Preparation
    members: tuple[FittedMember, ...]
    centre: float = 0.0
    scale: float = 1.0
    """Regressors learn a standardised target. These give it back its units."""
    calibration: BlendCalibration | None = None
    """For the classes' probabilities, if there were several members to blend."""

    def __call__(self, X: Floats, *, as_measured: bool = False) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of each row's outputs over its completions."""
        parts = in_blocks(lambda rows: self._of_block(X[rows], as_measured), X)
        means, spreads = zip(*parts, strict=True)
        return np.concatenate(means), np.concatenate(spreads)

    def _of_block(self, X: Floats, as_measured: bool) -> tuple[Floats, Floats]:
        features, counts = self.preparation.complete(X, as_measured=as_measured)
        starts = range(0, len(features), MODEL_ROWS)
        outputs = np.concatenate([self._outputs(features[at : at + MODEL_ROWS]) for at in starts])
        # NaN fails every comparison, so it would pass for no hazard.
        if not (np.isfinite(features).all() and np.isfinite(outputs).all()):
            raise InputError(
                "the imputer or the model gave NaN or infinity for some row, so there is no "
                "prediction. Check for extreme values, and any parts of your own."
            )
        if len(outputs) == len(X):
            return outputs, np.zeros_like(outputs)
        mean = row_means(outputs, counts)
        deviations = outputs - np.repeat(mean, counts, axis=0)
        return mean, np.sqrt(row_means(np.square(deviations), counts))

    def _outputs(self, features: Floats) -> Floats:
        total = np.zeros(())
        for member in self.members:
            total = total + member.weight * member(features)
        if self.calibration is not None:
            return self.calibration(total)
        return self.centre + self.scale * total
