"""Compares imputers on a table by hiding cells whose values are known."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from minerisk.arrays import Bools, Floats, Ints
from minerisk.errors import InputError
from minerisk.estimators import require_count, seeded
from minerisk.impute.mcmc import MCMCImputer
from minerisk.inference.columns import ColumnSummary

_RESAMPLES = 1000
# One to hide, and two from which to learn a mean and a spread.
_FEWEST_KNOWN = 3


@dataclass(frozen=True)
class ErrorIntervals:
    """Values and their 95% intervals, as arrays of one shape."""

    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class ChainDiagnostics:
    """The chains of an MCMC imputer on the table as it is."""

    imputer: str
    r_hat: Floats
    trace: Floats
    """Draws of each column's mean: chains × steps × columns."""


@dataclass(frozen=True)
class ImputerComparison:
    """Errors are root mean squares over the hidden cells, in their columns' standard deviations."""

    imputers: tuple[str, ...]
    columns: tuple[str, ...]
    repeats: int
    hidden_cells: int
    """Over all repeats."""
    error: ErrorIntervals
    """For each imputer."""
    excess: ErrorIntervals
    """Each imputer's error less the best one's, on the same cells."""
    column_error: ErrorIntervals
    """Imputers × columns."""
    gaps: Ints
    """The table's own gaps in each column."""
    known_mean: Floats
    known_sd: Floats
    filled_mean: Floats
    """Imputers × columns, once the table's own gaps are filled; likewise `filled_sd`."""
    filled_sd: Floats
    convergence: ChainDiagnostics | None

    @property
    def best(self) -> str:
        return self.imputers[self.error.value.argmin()]


def compare_imputers(
    table: Floats,
    columns: Sequence[str],
    imputers: Mapping[str, BaseEstimator],
    *,
    hide: float = 0.1,
    repeats: int | None = None,
    seed: int = 0,
    progress: Callable[[range], Iterable[int]] = iter,
) -> ImputerComparison:
    """Hide a share of each column's known cells, fill them with every imputer, and repeat.

    Parameters
    ----------
    table : ndarray of shape (n_rows, n_columns)
        NaN marks a gap.
    columns : sequence of str
        Names the table's first columns, which are the ones compared if they vary and have three
        values. Any further ones, such as encoded text, only inform the fills.
    imputers : dict of scikit-learn imputers
        By name.
    hide : float, default=0.1
        The share of each column's known cells that one repeat hides.
    repeats : int, optional
        By default 30, and down to 2 on long tables, where each hides more cells.
    seed : int, default=0
        Seeds the hiding and the imputers.
    progress : callable, optional
        Wraps the range of repeats, as `tqdm` does.

    Examples
    --------
    >>> from sklearn.impute import SimpleImputer
    >>> table = np.random.default_rng(0).normal(size=(40, 3)).cumsum(axis=1)
    >>> imputers = {"mean": SimpleImputer(), "mcmc": MCMCImputer()}
    >>> compare_imputers(table, ["a", "b", "c"], imputers, repeats=5).best
    'mcmc'
    """
    if not (isinstance(hide, float) and 0 < hide < 1):
        raise InputError(f"hide must be a share between 0 and 1, such as 0.1, not {hide!r}")
    repeats = min(30, max(2, 10_000 // len(table))) if repeats is None else repeats
    require_count("repeats", repeats)
    require_count("seed", seed, least=0)
    if not imputers:
        raise InputError("there is no imputer to compare: name at least one")
    summary = ColumnSummary.of(table[:, : len(columns)])
    scored = np.flatnonzero((summary.scale > 0) & (summary.count >= _FEWEST_KNOWN))
    if not len(scored):
        raise InputError(
            f"no numeric column varies and has {_FEWEST_KNOWN} values, so there is nothing to hide"
        )

    truth = table[:, scored]
    sd = np.nanstd(truth, axis=0, ddof=1)
    hiding, resampling = np.random.default_rng(seed).spawn(2)
    squares, counts = np.zeros((len(imputers), *truth.shape)), np.zeros(truth.shape)
    for repeat in progress(range(repeats)):
        hidden = _hide(~np.isnan(truth), counts, hide, hiding)
        holed = table.copy()
        holed[:, scored] = np.where(hidden, np.nan, truth)
        counts += hidden
        for total, imputer in zip(squares, imputers.values(), strict=True):
            fills = seeded(imputer, seed + repeat).fit_transform(np.copy(holed))[:, scored]
            total += np.where(hidden, (fills - truth) / sd, 0.0) ** 2

    fitted = {name: seeded(imputer, seed).fit(np.copy(table)) for name, imputer in imputers.items()}
    filled = np.array([imputer.transform(np.copy(table))[:, scored] for imputer in fitted.values()])
    overall, by_column = _resampled_errors(squares, counts, resampling)
    return ImputerComparison(
        imputers=tuple(imputers),
        columns=tuple(columns[j] for j in scored.tolist()),
        repeats=repeats,
        hidden_cells=int(counts.sum()),
        error=_estimate(overall),
        excess=_estimate(overall - overall[:, [overall[0].argmin()]]),
        column_error=_estimate(by_column),
        gaps=len(table) - summary.count[scored],
        known_mean=summary.mean[scored],
        known_sd=sd,
        filled_mean=filled.mean(axis=1),
        filled_sd=filled.std(axis=1, ddof=1),
        convergence=_convergence(fitted, scored),
    )


def _hide(known: Bools, turns: Floats, share: float, rng: np.random.Generator) -> Bools:
    """A random choice of the cells that have had the fewest `turns`, so that all count alike."""
    hidden = np.zeros_like(known)
    for j, column in enumerate(known.T):
        rows = np.flatnonzero(column)
        count = np.clip(round(share * len(rows)), 1, len(rows) - _FEWEST_KNOWN + 1)
        hidden[rows[np.argsort(turns[rows, j] + rng.random(len(rows)))[:count]], j] = True
    return hidden


def _resampled_errors(
    squares: Floats, counts: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Overall and column errors: first as measured, then under Bayesian bootstraps of the rows.

    Rows are the unit because repeats reuse them: the spread between repeats would shrink to
    nothing, however small the table.
    """
    rows = len(counts)
    stacked = np.concatenate([squares, counts[None]])
    totals = np.array(
        [
            (rng.standard_exponential(rows) if i else np.ones(rows)) @ stacked
            for i in range(1 + _RESAMPLES)
        ]
    )
    pooled = totals.sum(axis=2)
    return np.sqrt(pooled[:, :-1] / pooled[:, -1:]), np.sqrt(totals[:, :-1] / totals[:, -1:])


def _estimate(resampled: Floats) -> ErrorIntervals:
    return ErrorIntervals(resampled[0], *np.quantile(resampled[1:], [0.025, 0.975], axis=0))


def _convergence(fitted: Mapping[str, BaseEstimator], scored: Ints) -> ChainDiagnostics | None:
    for name, imputer in fitted.items():
        if isinstance(imputer, MCMCImputer) and imputer.trace_.size:
            return ChainDiagnostics(name, imputer.r_hat_[scored], imputer.trace_[:, :, 0, scored])
    return None
