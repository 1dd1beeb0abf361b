"""Grey relational ranking behind scikit-learn's selector interface."""

from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.arrays import Bools
from minerisk.errors import SettingError
from minerisk.estimators import require_count
from minerisk.features.grey import grey_grades, grey_z_scores


class GreyRelationalSelector(SelectorMixin, BaseEstimator):
    """Keeps the `k` indicators with the highest entropy-weighted grey relational grade.

    Parameters
    ----------
    k : int, optional
        How many to keep. None, or more than there are, keeps all.
    orient : bool, default=True
        Turn round the indicators that fall as the target rises. False is the published method,
        which undervalues them.
    rho : float, default=0.5
        The distinguishing coefficient, above 0 and at most 1.
    ordered : bool, default=True
        Whether the target's values have an order. If not, and always for text labels, an indicator
        is graded against its own mean in each row's class.
    against_chance : bool, default=False
        Replace each grade by its z-score over all shuffles of the target. Otherwise a column can
        win by its shape alone, as a rare flag does when the hazard is rare too.

    Attributes
    ----------
    grades_
        Each indicator's grade or z-score; 0 for a constant one.
    ranking_
        Each indicator's rank, 1 for the best, as in scikit-learn's RFE. Ties go by column order.

    Examples
    --------
    >>> X = [[5, 0.2], [1, 0.5], [4, 0.9], [2, 1.4]]
    >>> GreyRelationalSelector(k=1).fit(X, [0, 1, 2, 3]).get_support()
    array([False,  True])
    """

    against_chance = False  # For the selectors that were stored without it.

    def __init__(
        self,
        k: int | None = None,
        *,
        orient: bool = True,
        rho: float = 0.5,
        ordered: bool = True,
        against_chance: bool = False,
    ) -> None:
        self.k = k
        self.orient = orient
        self.rho = rho
        self.ordered = ordered
        self.against_chance = against_chance

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, target = validate_data(self, X, y, dtype=np.float64)
        self._check_parameters()
        grade = grey_z_scores if self.against_chance else grey_grades
        if self.ordered and not isinstance(target[0], str):
            self.grades_ = grade(table, target.astype(float), rho=self.rho, orient=self.orient)
        else:
            codes = np.unique(target, return_inverse=True)[1]
            means = np.stack([table[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
            self.grades_ = grade(table, means[codes], rho=self.rho)
        is_constant = np.ptp(table, axis=0) == 0
        self.ranking_ = np.argsort(np.lexsort((-self.grades_, is_constant))) + 1
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.ranking_ <= (len(self.ranking_) if self.k is None else self.k)

    def _check_parameters(self) -> None:
        if self.k is not None:
            require_count("k", self.k)
        if not (isinstance(self.rho, Real) and 0 < self.rho <= 1):
            raise SettingError(f"rho must be above 0 and at most 1, not {self.rho!r}.")
        for name in ("orient", "against_chance"):
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise SettingError(f"{name} must be true or false, not {value!r}.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
