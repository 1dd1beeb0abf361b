"""Held-out means, with 95% intervals that do not take shared rows for new evidence."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, ndtri, stdtrit

from minerisk.arrays import Floats, Ints
from minerisk.evaluation.early_warning import warning_bounds
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.metrics import describe, proportions, scores
from minerisk.recipes.fitness import brier

UPPER_TAIL = 0.975
BLOCKS = 10
# The most that an unseen row's loss is taken to be, as a multiple of the worst that was seen.
WORST_UNSEEN = 4.0


@dataclass(frozen=True)
class Estimate:
    """A held-out score, and the ends of its 95% interval."""

    mean: float
    low: float
    high: float


def split_scores(held: HeldOut) -> dict[str, Floats]:
    """Each metric on each split."""
    return _stack(map(scores, held.splits()))


def corrected_error(values: Floats, test_train_ratio: float) -> float:
    """The standard error of a mean over overlapping splits (Nadeau and Bengio, 2003)."""
    return float(np.sqrt(np.var(values, ddof=1) * (1 / len(values) + test_train_ratio)))


def degrees_of_freedom(held: HeldOut, n_scores: int) -> int:
    """More splits of the same few groups are no more evidence."""
    groups = n_scores if held.group is None else len(np.unique(held.group))
    return min(n_scores, groups) - 1


def estimates(held: HeldOut) -> dict[str, Estimate]:
    """Every metric that the entries can give, with its interval.

    Parameters
    ----------
    held
        The held-out predictions of one run.

    Examples
    --------
    >>> rows = np.arange(20)
    >>> held = HeldOut(repeat=0 * rows, row=rows, actual=rows, predicted=rows + rows % 3)
    >>> mae = estimates(held)["mae"]
    >>> mae.mean, mae.low < mae.mean < mae.high
    (0.95, True)
    """
    found = _over_splits(held) if held.overlapping else _over_blocks(held)
    # A share that never varied between splits, such as the recall of four rows, is still
    # uncertain. No interval is narrower than its distinct rows or groups allow.
    units = held.row if held.group is None or held.horizon else held.group
    counts = {name: len(np.unique(units[among])) for name, (_, among) in proportions(held).items()}
    if sizes := [n for name, n in counts.items() if name.startswith("recall/") and n]:
        counts["balanced_accuracy"] = round(len(sizes) ** 2 / sum(1 / n for n in sizes))
        # Close to Hanley and McNeil's variance.
        counts["roc_auc"] = round(2 / sum(1 / n for n in sizes))
        counts |= dict.fromkeys(("precision", "f1", "kappa"), counts["balanced_accuracy"])
    ceilings, narrowest = _loss_ceilings(held), warning_bounds(held)
    narrowest |= {
        name: _wilson(max(found[name][0], 0), counts[name])
        for name in found.keys() & counts
        if counts[name]
    }
    result = {}
    for name, (mean, margin) in found.items():
        if np.isfinite(mean):
            low, high = narrowest.get(name, (mean, mean))
            if name in narrowest and np.isinf(margin):
                # So few rows or groups leave that interval as all that can be said.
                margin = 0.0
            if name == "r2" and mean < 1 and not held.levels:
                low = _r2_floor(mean, margin, ceilings["mse"] / found["mse"][0])
            metric = describe(name)
            result[name] = Estimate(
                mean,
                max(min(low, mean - margin), metric.low),
                min(max(high, mean + margin, ceilings.get(name, high)), metric.high),
            )
    return result


def _over_splits(held: HeldOut) -> dict[str, tuple[float, float]]:
    found = {}
    for name, values in split_scores(held).items():
        values = values[np.isfinite(values)]
        if len(values):
            error = corrected_error(values, held.test_train_ratio) if len(values) > 1 else np.inf
            found[name] = (
                float(values.mean()),
                _margin(error, degrees_of_freedom(held, len(values))),
            )
    return found


def _over_blocks(held: HeldOut) -> dict[str, tuple[float, float]]:
    """Rows tested once each: a jackknife that leaves out whole stretches of time, or groups."""
    blocks, pooled = _blocks(held), scores(held)
    n_blocks = blocks.max() + 1
    if n_blocks < 2:
        return {name: (mean, np.inf) for name, mean in pooled.items()}
    without = _stack(scores(held.take(blocks != block)) for block in range(n_blocks))
    return {
        name: (pooled[name], _margin(np.std(values) * (n_blocks - 1) ** 0.5, n_blocks - 1))
        for name, values in without.items()
        if np.isfinite(pooled.get(name, np.nan))
    }


def _blocks(held: HeldOut) -> Ints:
    units = np.arange(len(held.row))
    if held.group is not None and (held.horizon is None or np.ptp(held.group)):
        units = np.unique(held.group, return_inverse=True)[1]
    return units * min(BLOCKS, units.max() + 1) // (units.max() + 1)


def _loss_ceilings(held: HeldOut) -> dict[str, float]:
    """Upper ends for the scores that are a mean loss, which a symmetric interval sets too low."""
    _, row, times_tested = np.unique(held.row, return_inverse=True, return_counts=True)
    share, unit_codes = 1 / times_tested[row], [row]
    if held.horizon is not None:
        unit_codes.append(_blocks(held))
    elif held.group is not None:
        unit_codes.append(held.group)

    def ceiling(losses: Floats, weights: Floats) -> float:
        ratio = held.test_train_ratio
        return max(
            _gamma_ceiling(np.bincount(unit, losses * weights), np.bincount(unit, weights), ratio)
            for unit in unit_codes
        )

    if held.probabilities is not None:
        losses = brier(held.probabilities, held.actual)
        # No loss between 0 and 1 varies more than one that is only ever 0 or 1.
        n_units = min(len(np.unique(unit)) for unit in unit_codes)
        widest = _wilson(float(np.average(losses, weights=share)), n_units)[1]
        return {"brier": min(ceiling(losses, share), widest)}
    if held.levels:
        return {}
    error, nonzero = np.abs(held.predicted - held.actual), held.actual != 0
    mse, mae = ceiling(np.square(error), share), ceiling(error, share)
    mre = ceiling(error / np.abs(np.where(nonzero, held.actual, 1)), share * nonzero)
    return {"mse": mse, "rmse": mse**0.5, "mae": mae, "mre": mre, "mape": 100 * mre}


def _gamma_ceiling(totals: NDArray, sizes: NDArray, test_train_ratio: float) -> float:
    """The upper end for a mean loss, from each independent unit's total loss and number of rows.

    A few rows make most of a skewed loss, and a small table has probably not met the worst of
    them. So, as in Fay and Feuer's (1997) gamma interval, one more row is added. Its loss is the
    largest seen, times the losses' squared coefficient of variation.
    """
    totals, sizes = totals[sizes > 0], sizes[sizes > 0]
    if len(totals) < 2 or not totals.any():
        return 0.0
    mean = totals.sum() / sizes.sum()
    parts = totals / totals.sum()
    variance = np.var(parts - sizes / sizes.sum(), ddof=1) * len(parts)
    unseen = parts.max() * min(variance * len(parts), WORST_UNSEEN)
    # Satterthwaite's degrees of freedom, with Nadeau and Bengio's allowance for the training set.
    df = 2 * (1 + unseen) ** 2 / max((variance + unseen**2) * (1 + test_train_ratio), 1e-12)
    return float(mean * (1 + unseen) * df / chdtri(df, UPPER_TAIL))


def _r2_floor(r2: float, margin: float, error_growth: float) -> float:
    """`error_growth` is the upper end of the MSE, over the MSE."""
    # 1 - R² is a ratio of variances, whose error is symmetric on the log scale.
    floor = 1 - (1 - r2) * float(np.exp(min(margin / (1 - r2), 1)))
    # A large error that has not been met yet would add as much to the target's variance.
    return min(floor, r2 / (r2 + (1 - r2) * error_growth)) if r2 > 0 else floor


def _margin(error: float, df: int) -> float:
    return float(stdtrit(df, UPPER_TAIL) * error) if df and np.isfinite(error) else np.inf


def _wilson(share: float, n: int) -> tuple[float, float]:
    pull = float(ndtri(UPPER_TAIL)) ** 2 / n
    margin = (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return (share + pull / 2 - margin) / (1 + pull), (share + pull / 2 + margin) / (1 + pull)


def _stack(rows: Iterable[dict[str, float]]) -> dict[str, Floats]:
    table = list(rows)
    names = dict.fromkeys(name for row in table for name in row)
    return {name: np.array([row.get(name, np.nan) for row in table]) for name in names}
