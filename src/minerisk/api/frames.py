"""From the arguments of `fit` to the Dataset that the same rows in a file would give."""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from minerisk.api.predictor import Rows
from minerisk.errors import InputError
from minerisk.keys import checked
from minerisk.tables import Dataset, DataSpec, build_dataset, match_columns, table_of
from minerisk.tables.limits_file import LimitsSource
from minerisk.tables.target import read_target

Column: TypeAlias = str | ArrayLike
"""A column's name, or its values."""


@dataclass(frozen=True)
class TrainingTable:
    data: Dataset
    columns: tuple[str, ...]
    """Those of `X`, which an array's columns stand for at prediction."""
    is_named: bool
    labels: NDArray | None
    """For each class code, its label as it was given."""
    time_was_apart: bool
    """Whether the times were no column of `X`, so that new rows can only come in order."""

    @classmethod
    def of(
        cls,
        X: Rows,
        y: Column,
        groups: Column | None,
        time: Column | None,
        limits: LimitsSource | None,
        **keys: Any,
    ) -> Self:
        """`keys` are those of `DataSpec`."""
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        frame = as_frame(X, fewest_rows=2)
        given = tuple(frame.columns)
        if not isinstance(X, pd.DataFrame):
            keys.setdefault("columns", given)
        keys["orders"] = _ordered_categories(frame) | dict(keys.get("orders", {}))
        if isinstance(groups, list) and len(groups) != len(frame) and set(groups) <= set(given):
            keys["group"], groups = groups, None
        for role, values in (("target", y), ("group", groups), ("time", time)):
            if values is not None:
                keys[role] = _place(frame, values, role)
        (target,) = match_columns([keys["target"]], frame.columns, "X")
        as_given = frame[target]
        if target not in given and "ahead" not in keys:
            # The rows to predict will be like X, so the target's own past will not be among them.
            keys["ignore"] = [target]
        if keys["task"] == "classification":
            frame[target], keys["levels"] = _as_classes(as_given, keys.get("levels"))
        keys["orders"].pop(target, None)
        spec = checked(DataSpec, keys | {"name": target}, "data")
        table = table_of(frame, **spec.typing)
        data = build_dataset(table, spec, limits)
        labels = None
        if data.schema.levels:
            codes = read_target(table, target, spec).values
            firsts = [np.argmax(codes == code) for code in range(len(data.schema.levels))]
            labels = np.asarray(as_given.iloc[firsts].infer_objects())
        return cls(
            data,
            tuple(
                name
                for name in dict.fromkeys([*given, target])
                if name != target or name in data.schema.columns
            ),
            is_named=isinstance(X, pd.DataFrame),
            labels=labels,
            time_was_apart=spec.time_column not in (None, *given),
        )


def as_frame(X: Rows, fewest_rows: int = 1) -> pd.DataFrame:
    """A DataFrame of our own, whose columns have text for names: an array's are x0, x1, ..."""
    if isinstance(X, pd.DataFrame):
        return X.rename(columns=str)
    table = check_array(X, ensure_all_finite="allow-nan", ensure_min_samples=fewest_rows)
    return pd.DataFrame(table if table.dtype.kind == "f" else table.astype(float)).add_prefix("x")


def _place(frame: pd.DataFrame, values: Column, role: str) -> str:
    """The name of the column that holds these values. It is added if there is none."""
    if isinstance(values, str):
        return values
    series = _as_series(values)
    if len(series) != len(frame):
        raise InputError(f"X has {len(frame):,} rows, and the {role} has {len(series):,}.")
    column = series.set_axis(frame.index)
    name = {"target": "y"}.get(role, role) if series.name is None else str(series.name)
    while name in frame and not frame[name].equals(column):
        name += f" ({role})"
    frame[name] = column
    return name


def _as_series(values: Any) -> pd.Series:
    """It keeps a pandas type, such as an ordered categorical's."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values)
    return pd.Series(column_or_1d(values, warn=True))


def _ordered_categories(frame: pd.DataFrame) -> dict[str, list[str]]:
    return {
        str(name): [str(word) for word in dtype.categories]
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
        and dtype.ordered
        and not pd.api.types.is_numeric_dtype(dtype.categories)
    }


def _as_classes(y: pd.Series, levels: ArrayLike | None) -> tuple[pd.Series, list[Any]]:
    """The target as the reader takes it, and the order of its classes if it has one."""
    if pd.api.types.is_float_dtype(y):
        check_classification_targets(y.dropna())
    if y.nunique() == 1:
        raise InputError("y holds only one class, so there is nothing to learn.")
    if levels is None and isinstance(y.dtype, pd.CategoricalDtype) and y.cat.ordered:
        levels = y.cat.categories
    if pd.api.types.infer_dtype(y) == "boolean":
        y, levels = y.map(str, na_action="ignore"), [False, True] if levels is None else levels
    listed = [] if levels is None else np.asarray(levels, object).tolist()
    return y, [str(level) if isinstance(level, bool | np.bool_) else level for level in listed]
