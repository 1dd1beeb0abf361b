"""The whole recipe as a scikit-learn estimator."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from minerisk.api.frames import Column, TrainingTable, as_frame
from minerisk.api.predictor import ClassPredictor, Predictor, Rows
from minerisk.config.recipe import Choice, build_recipe
from minerisk.config.schema import PlainKeys
from minerisk.evaluation.nested import fit_all_rows
from minerisk.evaluation.protocol import Protocol
from minerisk.evaluation.splits import Splitter
from minerisk.keys import checked
from minerisk.prose import quoted
from minerisk.recipes.model import HazardModel
from minerisk.recipes.recipe import Recipe
from minerisk.tables import Dataset, Task
from minerisk.tables.limits_file import LimitsSource

GROUPS = ("imputer", "features", "optimizer", "model")
_DATA_KEYS = ("levels", "danger", "orders", "columns", "window", "ahead")


class HazardEstimator(Predictor, BaseEstimator):
    """What `HazardClassifier` and `HazardRegressor` share."""

    task: ClassVar[Task]
    _unread_time: str | None = None

    def fit(
        self, X: Rows, y: Column, *, groups: Column | None = None, time: Column | None = None
    ) -> Self:
        """Impute, select, tune, calibrate and blend on these rows.

        Parameters
        ----------
        X : DataFrame or array
            A DataFrame is read as a file would be: it may have gaps and text, and columns that are
            no indicators are left out. Every column of an array is used, with NaN for a gap.
        y : array or str
            The target, or its column in `X`. Rows without one are left out.
        groups : array or str, optional
            Each row's mine or face, or its column, or "none". It shapes the inner folds. In a
            log, a list of columns may name each sensor together.
        time : array or str, optional
            Each row's time, or its column, or "row" for the rows' order, or "none".
        """
        table = self.read(X, y, groups, time)
        if left_out := table.data.left_out:
            warnings.warn(f"Left out {quoted(left_out)}: see `notices_`.", stacklevel=2)
        splitter = Splitter(table.data, self.protocol(), self.plain_keys().seed)
        return self.adopt(fit_all_rows(self.recipe_for(table.data), splitter).model, table)

    def read(self, X: Rows, y: Column, groups: Column | None, time: Column | None) -> TrainingTable:
        """The rows as this estimator learns from them."""
        params = self.get_params(deep=False)
        keys = {key: params[key] for key in _DATA_KEYS if params.get(key) is not None}
        return TrainingTable.of(X, y, groups, time, params["limits"], task=self.task, **keys)

    def recipe_for(self, data: Dataset, model_name: str | None = None) -> Recipe:
        """The unfitted steps, with a search budget that suits the size of `data`."""
        params = self.get_params(deep=False)
        choices = {group: params[group] for group in GROUPS}
        return build_recipe(data, choices, self.plain_keys(), model_name or self.names()["model"])

    def plain_keys(self, jobs: int = 1) -> PlainKeys:
        params = self.get_params(deep=False)
        keys = {key: params.get(key) for key in ("metric", "miss_cost", "coverage", "seed")}
        return checked(PlainKeys, keys | {"jobs": jobs})

    def protocol(self, **keys: Any) -> Protocol:
        return checked(Protocol, {"folds": self.get_params(deep=False)["folds"], **keys}, "eval")

    def names(self) -> dict[str, str]:
        """A short name for the choice in each group."""
        params = self.get_params(deep=False)
        return {group: _name_of(params[group]) for group in GROUPS}

    def adopt(self, model: HazardModel, table: TrainingTable) -> Self:
        """Take a model that was fitted to `table` for this estimator's own."""
        self._unread_time = None
        # A forecast from a DataFrame goes on asking for the times, or it could not see an outage.
        if table.time_was_apart and not (model.schema.reading.ahead and table.is_named):
            self._unread_time = model.schema.time
            series = model.schema.reading.by_rows()
            model = replace(model, schema=replace(model.schema, time="row", series=series))
        self.model_, self.notices_ = model, table.data.notices
        self.n_features_in_, self._columns = len(table.columns), table.columns
        if table.is_named:
            self.feature_names_in_ = np.array(table.columns, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        if table.labels is not None:
            self._labels = table.labels
        return self

    def _model(self) -> HazardModel:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    def _from_array(self, X: ArrayLike) -> pd.DataFrame:
        """With the refusals that scikit-learn expects of an estimator."""
        return as_frame(X)

    def _frame(self, X: Rows) -> pd.DataFrame:
        frame = super()._frame(X)
        if self._unread_time in frame:
            warnings.warn(
                f"'{self._unread_time}' is not read, since the X given to fit lacked it: the rows "
                "are taken to be consecutive. Fit with it in X, so that outages are seen.",
                stacklevel=3,
            )
        return frame

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class HazardClassifier(ClassPredictor, ClassifierMixin, HazardEstimator):
    """Predicts a class of hazard, with calibrated probabilities, prediction sets and a verdict.

    Parameters
    ----------
    model : str, estimator or dict, default "auto"
        An option of `minerisk train`, any classifier, or the keys of a model's YAML, such as
        ``{"classifier": SVC(), "space": {"C": {"low": 0.1, "high": 100, "log": True}}}``.
    imputer : str or transformer, default "mcmc"
    features : str or selector, default "all"
    optimizer : str or Optuna sampler, default "issa"
    levels : list, optional
        The labels from the safest to the most dangerous. Numbers ascend by default, and so does an
        ordered categorical. Text has no order without it, and so no verdict.
    limits : path or DataFrame, optional
        The mine's critical values, in the columns `indicator`, `at_or_above` and `at_or_below`.
    orders : dict, optional
        For each column of ordered words, its words from the least to the most.
    columns : list, optional
        The indicators. By default, every column that can be one.
    metric : {"balanced_accuracy", "accuracy", "roc_auc", "brier"}, optional
        What a search optimises; by default the first.
    miss_cost : float, optional
        How many false alarms one missed hazard is worth. By default each class counts equally.
    coverage : float, default 0.9
        The level of the prediction sets.
    window : int, optional
        How many consecutive rows a prediction sees: by default 1, and more in a forecast. More
        than one needs `time` in `fit`.
    ahead : int or str, optional
        Forecast `y` this many steps later, or after a duration such as "30min". It needs `time`
        in `fit`, and the rows to predict from must have the columns of `y` and of the time.
    folds : int, default 5
        Inner folds, for tuning and calibration.
    seed : int, default 0

    Attributes
    ----------
    classes_ : array
        The labels, sorted as scikit-learn expects. `predict_proba`'s columns follow it.
    notices_ : tuple of str
        How the table was read, and which columns were left out and why.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"gas": [4.1, 9.2, 5.3, 8.8, 4.7, 9.9, None, 8.1, 5.0, 9.4]})
    >>> model = HazardClassifier(model="forest", levels=["low", "high"])
    >>> model = model.fit(rows, ["low", "high"] * 5)
    >>> model.predict_table(pd.DataFrame({"gas": [9.5, 0.5]}))[["prediction", "verdict"]]
      prediction verdict
    0       high   alarm
    1        low   check
    """

    task = "classification"

    def __init__(
        self,
        model: Choice = "auto",
        *,
        imputer: Choice = "mcmc",
        features: Choice = "all",
        optimizer: Choice = "issa",
        levels: ArrayLike | None = None,
        limits: LimitsSource | None = None,
        orders: Mapping[str, Sequence[str]] | None = None,
        columns: Sequence[str] | None = None,
        metric: str | None = None,
        miss_cost: float | None = None,
        coverage: float = 0.9,
        window: int | None = None,
        ahead: int | str | None = None,
        folds: int = 5,
        seed: int = 0,
    ) -> None:
        self.model = model
        self.imputer = imputer
        self.features = features
        self.optimizer = optimizer
        self.levels = levels
        self.limits = limits
        self.orders = orders
        self.columns = columns
        self.metric = metric
        self.miss_cost = miss_cost
        self.coverage = coverage
        self.window = window
        self.ahead = ahead
        self.folds = folds
        self.seed = seed


class HazardRegressor(RegressorMixin, HazardEstimator):
    """Predicts a quantity, with an interval and, given a limit on it, a verdict.

    Parameters
    ----------
    danger : {"high", "low"}, optional
        The dangerous side. A limit on the target implies it.
    limits : path or DataFrame, optional
        As for `HazardClassifier`. It may also name the target: by its Series' name, or else "y".
    metric : {"rmse", "mae", "mse", "r2"}, optional
        What a search optimises; by default the first.
    model, imputer, features, optimizer, orders, columns, coverage, window, ahead, folds, seed
        As for `HazardClassifier`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(0, 10, (40, 1))
    >>> model = HazardRegressor(model="linear", danger="high").fit(X, 2 * X[:, 0])
    >>> model.predict([[4.0]]).round(1)
    array([8.])
    """

    task = "regression"

    def __init__(
        self,
        model: Choice = "auto",
        *,
        imputer: Choice = "mcmc",
        features: Choice = "all",
        optimizer: Choice = "issa",
        danger: str | None = None,
        limits: LimitsSource | None = None,
        orders: Mapping[str, Sequence[str]] | None = None,
        columns: Sequence[str] | None = None,
        metric: str | None = None,
        coverage: float = 0.9,
        window: int | None = None,
        ahead: int | str | None = None,
        folds: int = 5,
        seed: int = 0,
    ) -> None:
        self.model = model
        self.imputer = imputer
        self.features = features
        self.optimizer = optimizer
        self.danger = danger
        self.limits = limits
        self.orders = orders
        self.columns = columns
        self.metric = metric
        self.coverage = coverage
        self.window = window
        self.ahead = ahead
        self.folds = folds
        self.seed = seed


def _name_of(choice: Choice) -> str:
    if isinstance(choice, str):
        return choice
    if isinstance(choice, Mapping):
        return "custom"
    return getattr(choice, "__name__", type(choice).__name__)
