"""scikit-learn's checks of a table, skipped for an array that plainly passes them.

On a small table they take longer than the fit, and a model is fitted to every inner fold.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.arrays import Floats


def checked_table(estimator: Any, X: ArrayLike, *, reset: bool, gaps: bool = False) -> Floats:
    """With `reset`, for `fit`; otherwise it must match the table that was fitted."""
    if _is_plain(estimator, X, gaps):
        table: Any = X
        if reset:
            estimator.n_features_in_ = table.shape[1]
        if table.shape[1] == getattr(estimator, "n_features_in_", None):
            return table
    if not reset:
        check_is_fitted(estimator)
    finite = "allow-nan" if gaps else True
    return validate_data(estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=finite)


def checked_examples(estimator: Any, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray]:
    """A table with no gaps, and one target for each of its rows."""
    is_vector = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "if"
    if is_vector and _is_plain(estimator, X, gaps=False):
        table, target = np.asarray(X), np.asarray(y)
        if len(table) == len(target) and np.isfinite(target).all():
            return checked_table(estimator, table, reset=True), target
    return validate_data(estimator, X, y, dtype=np.float64)


def _is_plain(estimator: Any, X: ArrayLike, gaps: bool) -> bool:
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or not X.size:
        return False
    usable = not np.isinf(X).any() if gaps else np.isfinite(X).all()
    return bool(usable) and not hasattr(estimator, "feature_names_in_")
