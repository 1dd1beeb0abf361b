"""The MCMC imputer: data augmentation behind scikit-learn's transformer interface."""

import math
import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from minerisk.arrays import Floats, Ints
from minerisk.errors import InputError, SettingError
from minerisk.estimators import require_count
from minerisk.impute.augmentation import (
    GappyTable,
    default_steps,
    find_start,
    run_chains,
    split_r_hat,
)
from minerisk.impute.base import Imputer, generator
from minerisk.inference import convert
from minerisk.inference.columns import ColumnSummary
from minerisk.inference.normal import Normal

_STORED_STEPS = 20
# A step costs the cube of the columns, so a table wider than the first is modelled in blocks.
_MOST_COLUMNS, _BLOCK_COLUMNS = 64, 32
_BLOCK_STEPS = 50


class MCMCImputer(Imputer):
    """Fills gaps with their posterior mean under a multivariate normal model.

    A table of over 64 columns is split into blocks of related columns, each with its own model.

    Parameters
    ----------
    ridge : float or "auto", default="auto"
        The weight, in rows, of a prior belief that the columns are uncorrelated. "auto" chooses it
        by generalised cross-validation; 0 leaves the non-informative prior.
    chains, steps : int
        How many chains run (4), and the steps each keeps (100, and fewer on large tables).
    bounds : (low, high), optional
        The lowest and highest fill, each a number or one for each column. By default, the range
        seen in `fit`.
    random_state : int or RandomState, optional
        Seeds the chains.

    Attributes
    ----------
    normal_
        The mean and covariance of the posterior predictive distribution.
    trace_
        Draws of each column's mean and standard deviation: chains × steps × 2 × columns. There
        are none if `fit` saw no gap, since the posterior is then known exactly.
    r_hat_
        The larger split R-hat of those two, for each column. Above 1.1, the chains have not mixed.

    Examples
    --------
    >>> X = [[1, 2.1], [2, 3.9], [3, 6.1], [4, 7.9], [5, 10.1], [6, 11.9]]
    >>> MCMCImputer(random_state=0).fit(X).transform([[2, np.nan]]).round()
    array([[2., 4.]])
    """

    blocks_: Sequence[tuple[Ints, "MCMCImputer"]] = ()

    def __init__(
        self,
        *,
        ridge: float | Literal["auto"] = "auto",
        chains: int = 4,
        steps: int | None = None,
        bounds: tuple[ArrayLike, ArrayLike] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.ridge = ridge
        self.chains = chains
        self.steps = steps
        self.bounds = bounds
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from the indicators alone: `y` is never read."""
        table = self._read(X, reset=True)
        self._check_parameters()
        self.columns_ = columns = ColumnSummary.of(table)
        if hasattr(self, "feature_names_in_") and not columns.count.all():
            names = ", ".join(self.feature_names_in_[columns.count == 0])
            warnings.warn(f"No values in {names}: filled with a constant.", stacklevel=2)
        self.bounds_ = self._resolve_bounds()
        self.n_rows_, self.blocks_ = len(table), ()
        if table.shape[1] > _MOST_COLUMNS:
            return self._fit_blocks(table)

        varied = columns.scale > 0
        standard = columns.scores(table)[:, varied]
        try:
            centre, covariance = self._infer(standard, columns.count[varied])
            np.linalg.cholesky(covariance - 1e-12 * np.eye(len(covariance)))
        except np.linalg.LinAlgError as error:
            raise InputError(
                f"ridge={self.ridge} is too small for a table with collinear columns or few rows: "
                "use ridge=auto"
            ) from error
        self.normal_ = self._in_units(centre, covariance)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The table with its gaps filled. A row's fill does not depend on the other rows."""
        table = self._read(X)
        return convert.normal_fill(self)(table)

    def multiple_impute(self, X: ArrayLike, m: int = 5) -> Floats:
        """Multiple imputation: completed tables, each drawn under parameters of its own.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            NaN marks a gap.
        m : int, default=5
            How many tables to draw.

        Returns
        -------
        ndarray of shape (m, n_rows, n_columns)
        """
        from scipy.stats import invwishart

        table = self._read(X)
        require_count("m", m)
        gaps, rng = np.isnan(table), generator(self.random_state)
        tables = np.empty((m, *table.shape))
        if self.blocks_:
            for columns, block in self.blocks_:
                tables[..., columns] = block.multiple_impute(table[:, columns], m)
            return tables
        width = self.centres_.shape[1]
        for i in range(m):
            step = i * len(self.centres_) // m
            mean, covariance = self.centres_[step], self.scatters_[step]
            if width:
                scale = covariance + self.ridge_ * np.eye(width)
                covariance = np.atleast_2d(invwishart.rvs(self.freedom_, scale, random_state=rng))
                mean = rng.multivariate_normal(mean, covariance / self.n_rows_, method="cholesky")
            normal = self._in_units(mean, covariance)
            noise = rng.standard_normal((1, *table.shape))
            tables[i] = normal.fill(table) + normal.scatter(gaps, noise)[0]
        return np.clip(tables, *self.bounds_, out=tables, where=gaps)

    @property
    def r_hat_(self) -> Floats:
        if not self.trace_.size:
            return np.ones(self.n_features_in_)
        return split_r_hat(self.trace_).max(axis=0)

    def _fit_blocks(self, table: Floats) -> Self:
        width, rng = table.shape[1], generator(self.random_state)
        scores = np.nan_to_num(self.columns_.scores(table))
        mean, covariance = np.empty(width), np.zeros((width, width))
        steps = self.steps or _BLOCK_STEPS
        self.trace_ = np.zeros((self.chains, steps, 2, width))
        self.trace_[:, :, 0], self.trace_[:, :, 1] = self.columns_.mean, self.columns_.scale
        self.blocks_ = []
        for columns in _related_columns(scores):
            block = MCMCImputer(
                ridge=self.ridge,
                chains=self.chains,
                steps=steps,
                bounds=(self.bounds_[0, columns], self.bounds_[1, columns]),
                random_state=int(rng.integers(2**31)),
            ).fit(table[:, columns])
            mean[columns] = block.normal_.mean
            covariance[np.ix_(columns, columns)] = block.normal_.covariance
            if block.trace_.size:
                self.trace_[..., columns] = block.trace_
            self.blocks_.append((columns, block))
        if not np.isnan(table).any():
            self.trace_ = self.trace_[:, :0]
        self.normal_ = Normal(mean, covariance)
        return self

    def _infer(self, standard: Floats, observed: Ints) -> tuple[Floats, Floats]:
        """Record the posterior, and return the predictive moments of a standardised row."""
        count, width = standard.shape
        table = GappyTable.of(standard)
        self.ridge_, start = find_start(
            table, observed, None if self.ridge == "auto" else self.ridge
        )
        # A scarce column or a wide table needs more prior degrees for its variances to be finite.
        scarcity = width + 3 - observed.min(initial=count) / 2 if self.ridge_ else 0.0
        self.freedom_ = float(count - 1 + max(self.ridge_, scarcity))
        if self.freedom_ <= width + 1:
            raise np.linalg.LinAlgError

        centres, scatters = start[0][None], start[1][None]
        self.trace_ = np.empty((self.chains, 0, 2, self.n_features_in_))
        if len(table.rows):
            chains = run_chains(
                table,
                start,
                self.ridge_,
                self.freedom_,
                chains=self.chains,
                steps=self.steps or default_steps(table),
                rng=generator(self.random_state),
            )
            if not np.isfinite(chains.covariances).all():
                raise np.linalg.LinAlgError
            self._record_trace(chains.means, chains.covariances)
            centres, scatters = np.concatenate(chains.centres), np.concatenate(chains.scatters)
        thinning = math.ceil(len(centres) / _STORED_STEPS)
        self.centres_, self.scatters_ = centres[::thinning].copy(), scatters[::thinning].copy()

        # Averaging each step's exact posterior mean leaves far less noise than averaging its draw.
        centre = centres.mean(axis=0)
        covariance = scatters.mean(axis=0) + self.ridge_ * np.eye(width)
        covariance *= (1 + 1 / count) / (self.freedom_ - width - 1)
        return centre, covariance + (centres - centre).T @ (centres - centre) / len(centres)

    def _record_trace(self, means: Floats, covariances: Floats) -> None:
        trace = np.zeros((*means.shape[:2], 2, self.n_features_in_))
        deviations = np.sqrt(np.einsum("csjj->csj", covariances))
        trace[..., self.columns_.scale > 0] = np.stack([means, deviations], axis=2)
        self.trace_ = trace * self.columns_.scale
        self.trace_[:, :, 0] += self.columns_.mean

    def _in_units(self, mean: Floats, covariance: Floats) -> Normal:
        to_units = np.diag(self.columns_.scale)[:, self.columns_.scale > 0]
        return Normal(self.columns_.mean + to_units @ mean, to_units @ covariance @ to_units.T)

    def _resolve_bounds(self) -> Floats:
        if self.bounds is None:
            return np.array([self.columns_.low, self.columns_.high])
        width = self.n_features_in_
        try:
            low, high = np.broadcast_arrays(*(np.asarray(b, float) for b in self.bounds))
            ordered = low.ndim < 2 and (low <= high).all()
        except (TypeError, ValueError):
            ordered = False
        if not ordered:
            raise SettingError(f"bounds must be [low, high] with low ≤ high, not {self.bounds!r}.")
        if low.size not in (1, width):
            raise InputError(
                f"bounds must be two numbers, or two lists with one for each of the {width} "
                f"columns, not {self.bounds!r}."
            )
        return np.array([np.broadcast_to(low, width), np.broadcast_to(high, width)])

    def _check_parameters(self) -> None:
        if self.ridge != "auto" and not (isinstance(self.ridge, Real) and 0 <= self.ridge < np.inf):
            raise SettingError(f"ridge must be auto or a number from 0 up, not {self.ridge!r}.")
        require_count("chains", self.chains)
        if self.steps is not None:
            require_count("steps", self.steps, least=4)


def _related_columns(scores: Floats) -> list[Ints]:
    """Blocks cut from Prim's order: next comes the column most correlated with any so far."""
    units = scores / np.maximum(np.linalg.norm(scores, axis=0), 1e-300)
    links, order = np.abs(units.T @ units), []
    nearest = np.zeros(len(links))
    for _ in links:
        order.append(nearest.argmax())
        nearest = np.maximum(nearest, links[order[-1]])
        nearest[order] = -1
    return np.array_split(np.array(order), math.ceil(len(order) / _BLOCK_COLUMNS))
