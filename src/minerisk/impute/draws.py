"""Plausible completions of new rows, so that a gap can lower a prediction's confidence."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from minerisk.arrays import Floats
from minerisk.estimators import require_count
from minerisk.impute.base import Imputer, generator
from minerisk.impute.mcmc import MCMCImputer
from minerisk.inference.convert import checked_fill, fill_of
from minerisk.inference.fills import Completions


class GapSampler(Imputer):
    """Wraps any imputer (by default MCMC), and spreads `draws` completions around its fill.

    The spread is the posterior predictive uncertainty of a row's gaps, given its known cells.
    The random numbers are fixed by `fit` and shared by all rows, so a row gets the same
    completions whenever it comes, and whatever comes with it.

    Parameters
    ----------
    imputer : estimator, optional
        Gives the fill. By default an `MCMCImputer`.
    draws : int, default=16
        How many completions `sample` gives.
    random_state : int or RandomState, optional
        Seeds the draws.

    Examples
    --------
    >>> X = [[1, 2.1], [2, 3.9], [3, np.nan], [4, 8.2], [5, 9.9]]
    >>> GapSampler(draws=4, random_state=0).fit(X).sample(X).shape
    (4, 5, 2)
    """

    def __init__(
        self,
        imputer: BaseEstimator | None = None,
        draws: int = 16,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.imputer = imputer
        self.draws = draws
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from the indicators alone: `y` is never passed on."""
        table = self._read(X, reset=True)
        require_count("draws", self.draws)
        model = MCMCImputer(random_state=self.random_state)
        # The imputer gets a copy, since it may fill the gaps in place.
        self.imputer_ = (model if self.imputer is None else clone(self.imputer)).fit(np.copy(table))
        checked_fill(self.imputer_, table)
        model = self.imputer_ if isinstance(self.imputer_, MCMCImputer) else model.fit(table)
        self.normal_, self.bounds_ = model.normal_, model.bounds_
        # Opposite pairs centre the draws on the fill. An odd draw out is the fill itself.
        shape = (self.draws // 2, 1, table.shape[1])
        noise = generator(self.random_state).standard_normal(shape)
        self.noise_ = np.concatenate([noise, -noise, np.zeros((self.draws % 2, *shape[1:]))])
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The wrapped imputer's fill."""
        table = self._read(X)
        return self.completions().fill(table)

    def sample(self, X: ArrayLike) -> Floats:
        """Completed tables, draws × rows × columns. Known cells are the same in all of them."""
        table = self._read(X)
        completions = self.completions()
        return completions.around(completions.fill(table), np.isnan(table))

    def completions(self) -> Completions:
        """What was learned, as a record that needs no scikit-learn."""
        return Completions(fill_of(self.imputer_), self.normal_, self.bounds_, self.noise_)
