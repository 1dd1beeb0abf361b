"""A weighted average of fitted models, from a matrix with gaps to probabilities or values."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator

from minerisk.arrays import Floats, Ints
from minerisk.models.batch import responses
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
    estimator: BaseEstimator
    weight: float
    calibration: Calibration | None = None
    """None for a regressor."""
    classes: Ints | None = None
    """The class behind each of the estimator's own codes, if they differ."""
    input_logs: LogScale | None = None
    target_logs: LogScale | None = None

    def __call__(self, features: Floats) -> Floats:
        """Probabilities, or standardised values."""
        if self.input_logs is not None:
            features = self.input_logs(features)
        if self.calibration is not None:
            n_classes = len(self.calibration.bias)
            return self.calibration(responses(self.estimator, features, n_classes, self.classes))
        values = responses(self.estimator, features, 0)
        return values if self.target_logs is None else self.target_logs.inverse(values)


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
        chunks = [X[start : start + size] for start in range(0, len(X), size)]
        with ThreadPoolExecutor(threads) as pool:
            each = pool.map if min(threads, len(chunks)) > 1 else map
            means, spreads = zip(*each(partial(self._chunk, as_measured), chunks), strict=True)
        return np.concatenate(means), np.concatenate(spreads)

    # A notebook may have asked for DataFrames, and each thread has its own setting.
    @config_context(transform_output="default")
    def _chunk(self, as_measured: bool, X: Floats) -> tuple[Floats, Floats]:
        features, counts = self.preparation.complete(X, as_measured=as_measured)
        batches = np.split(features, range(MODEL_ROWS, len(features), MODEL_ROWS))
        outputs = np.concatenate([self._outputs(batch) for batch in batches])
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
