"""A fitted model as Python users call it, whether they fitted it or loaded it."""

import warnings
from collections.abc import Iterable
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from minerisk.api.locating import open_model
from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.persistence.labels import typed_labels
from minerisk.prose import counted
from minerisk.recipes.forecast import Forecast
from minerisk.recipes.model import HazardModel
from minerisk.tables import encode
from minerisk.tables.limits_file import LimitsSource

Rows: TypeAlias = pd.DataFrame | ArrayLike


class Predictor:
    """Predicts a quantity, or a risk score."""

    model_: Any
    _columns: tuple[str, ...]

    def predict(self, X: Rows) -> NDArray:
        """One prediction for each row, with the range guard and the limits applied.

        Parameters
        ----------
        X : DataFrame or array
            A DataFrame's columns match by name, and an array's by position.
        """
        if isinstance(self._model(), HazardModel):
            return self._forecast(X).predicted
        return self.predict_table(X)["prediction"].to_numpy()

    def predict_table(
        self, X: Rows, *, explain: bool = False, limits: LimitsSource | None = None
    ) -> pd.DataFrame:
        """All that `minerisk predict` adds to each row, the verdict included.

        Parameters
        ----------
        X : DataFrame or array
        explain : bool, default False
            Also name the indicators that moved each prediction most.
        limits : path or DataFrame, optional
            Critical values that add to the model's own, or tighten them.
        """
        model, frame = self._model(), self._frame(X)
        if limits is not None:
            model = model.with_limits(limits, [*map(str, frame.columns)])
        return model.predict_table(frame, explain=explain)

    def _model(self) -> Any:
        return self.model_

    def _frame(self, X: Rows) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and self._are_names_of_use(X):
            return X
        frame = X if isinstance(X, pd.DataFrame) else self._from_array(X)
        if frame.shape[1] != len(self._columns):
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{len(self._columns)} features as input."
            )
        return frame.set_axis(self._columns, axis="columns")

    def _from_array(self, X: ArrayLike) -> pd.DataFrame:
        try:
            table = np.asarray(X)
            table = table if table.dtype.kind == "f" else table.astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(f"X must be a DataFrame, or an array of numbers: {error}") from error
        if table.ndim != 2:
            raise InputError(f"X must be rows × columns, and its shape is {table.shape}.")
        return pd.DataFrame(table)

    def _are_names_of_use(self, frame: pd.DataFrame) -> bool:
        """An estimator that was fitted to an array knows its columns only by position."""
        return hasattr(self, "feature_names_in_") or set(self._columns) <= set(map(str, frame))

    def _forecast(self, X: Rows) -> Forecast:
        model: HazardModel = self._model()
        frame = self._frame(X)
        if not len(frame):
            raise InputError("X has no rows.")
        judged = model.judge_inputs(encode(model.schema, frame))
        if (blank := judged.findings.blank).any():
            warnings.warn(
                f"None of the model's indicators was measured in {counted(blank.sum(), 'row')}, "
                "whose predictions are guesses. predict_table leaves them empty.",
                stacklevel=3,
            )
            if model.schema.ordered:
                # A label must be given, and nothing speaks for the safest.
                judged.forecast.predicted[blank & (judged.forecast.predicted == 0)] = 1
        return judged.forecast


class ClassPredictor(Predictor):
    """Predicts classes, in the type in which they were given."""

    _labels: NDArray
    """By class code."""

    @property
    def classes_(self) -> NDArray:
        self._model()
        return np.sort(self._labels)

    def predict(self, X: Rows) -> NDArray:
        """The label with the least expected cost, which need not be the likeliest.

        Parameters
        ----------
        X : DataFrame or array
            A DataFrame's columns match by name, and an array's by position.
        """
        codes = self._forecast(X).predicted
        return self._labels[codes]

    def predict_proba(self, X: Rows) -> Floats:
        """Calibrated probabilities, with a column for each of `classes_`.

        Parameters
        ----------
        X : DataFrame or array
        """
        probabilities = self._forecast(X).probabilities
        assert probabilities is not None
        return probabilities[:, np.argsort(self._labels)]

    def predict_table(
        self, X: Rows, *, explain: bool = False, limits: LimitsSource | None = None
    ) -> pd.DataFrame:
        table = super().predict_table(X, explain=explain, limits=limits)
        table["prediction"] = self.as_labels(table["prediction"])
        return table

    def as_labels(self, names: pd.Series) -> pd.Series:
        """Classes, from the text that files hold to the type in which they were given."""
        return names.map(dict(zip(self.model_.schema.levels, self._labels, strict=True)))


def load_model(
    reference: str | PathLike[str] | None = None, *, trusted: Iterable[str | type] = ()
) -> Predictor:
    """Load a stored model. It has `predict` and `predict_table`, and for classes `predict_proba`.

    Parameters
    ----------
    reference : str or path, optional
        Whatever ``minerisk predict --model`` takes: a registered name, ``models:/NAME/3``, a run's
        id or a model's folder. By default, the workspace's only champion.
    trusted : list of classes or their dotted names, optional
        Your own classes that the model may hold, beyond those that the workspace's configs name.

    Examples
    --------
    >>> load_model("outburst").predict(pd.read_csv("today.csv"))  # doctest: +SKIP
    array([1, 2, 3, 2])
    """
    model, predictor = open_model(reference, trusted), Predictor()
    if isinstance(model, HazardModel) and model.schema.levels:
        predictor = ClassPredictor()
        predictor._labels = typed_labels(model.schema.levels)
    predictor.model_, predictor._columns = model, model.inputs
    predictor.feature_names_in_ = np.array(model.inputs, object)  # type: ignore[attr-defined]
    return predictor
