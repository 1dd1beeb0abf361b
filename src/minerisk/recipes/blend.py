"""A weighted average of fitted models, from a matrix with gaps to probabilities or values."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.errors import InputError
from minerisk.inference.functions import ABSENT, Function
from minerisk.recipes.calibration import BlendCalibration, Calibration
from minerisk.recipes.log_scale import LogScale
from minerisk.recipes.preparation import Preparation, row_means

# Handled at once, so that a million rows and their completions fit in memory.
CHUNK_ROWS, CHUNK_CELLS = 4000, 200_000
# Given to the models at once. A kernel model holds several arrays of these × its training rows.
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
        if outputs.shape[1] < (n_classes := len(self.calibration.bias)):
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

    def __call__(
        self, X: Floats, threads: int = 1, *, as_measured: bool = False
    ) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of each row's outputs over its completions."""
        size = min(CHUNK_ROWS, 1 + CHUNK_CELLS // X.shape[1])
        if len(X) <= size:
            return self._chunk(as_measured, X)
        chunks = [X[start : start + size] for start in range(0, len(X), size)]
        with ThreadPoolExecutor(threads) as pool:
            each = pool.map if threads > 1 else map
            means, spreads = zip(*each(partial(self._chunk, as_measured), chunks), strict=True)
        return np.concatenate(means), np.concatenate(spreads)

    def _chunk(self, as_measured: bool, X: Floats) -> tuple[Floats, Floats]:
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
