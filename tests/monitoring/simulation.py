"""A year at a synthetic mine, one row a day, looked at every day.

It has seven indicators, one of them skewed and one with gaps, and a model that promised 12% false
alarms. A change begins on a random day. `python -m tests.monitoring.simulation` prints how often
each is caught in time, beside a daily Kolmogorov-Smirnov test with Bonferroni's adjustment.
"""

import numpy as np
from scipy.special import kolmogorov

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.in_service import assess

COLUMNS, DAYS = tuple("abcdefg"), 365
# The rows within which each must be caught.
CHANGES = {"none": DAYS, "unit": 10, "shift": 60, "false alarms": 60}


def rows(n, rng, change="none", day=0):
    """The readings, and a model's answers. From `day` on, column `a` or the answers change."""
    X, changed = rng.normal(5, 1, (n, len(COLUMNS))), np.arange(n) >= day
    X[:, 1] = np.exp(X[:, 1] - 5)
    X[rng.random(n) < 0.3, 2] = np.nan
    X[changed, 0] = X[changed, 0] * (10 if change == "unit" else 1) + (change == "shift")
    actual = (rng.random(n) < 0.07).astype(np.intp)
    false_alarms = np.where(changed & (change == "false alarms"), 0.5, 0.12)
    wrong = rng.random(n) < np.where(actual, 0.1, false_alarms)
    predicted, order = actual ^ wrong, np.arange(n)
    sets = np.eye(2, dtype=bool)[predicted] | (rng.random((n, 1)) < 0.4)
    return X.round(2), HeldOut(0 * order, order, actual, predicted, ("no", "yes"), True, sets=sets)


def year(change, training_rows, seed, with_ks=False):
    """Whether our tests, and the KS tests, alert in time. With no change, whether they alert."""
    rng, within = np.random.default_rng(seed), CHANGES[change]
    day = rng.integers(DAYS - within + 1)
    trained, promised = rows(training_rows, rng)
    new, served = rows(day + within, rng, change, day)
    found = assess(COLUMNS, trained, new, promised, served)
    streams = {each.name: each for each in found.values + found.errors}
    if change == "none":
        ours = found.status != "ok"
    else:
        streams = {"": streams["false_alarm_rate" if change == "false alarms" else "a"]}
        ours = streams[""].alert is not None and streams[""].alert >= day
    if not with_ks:
        return ours
    level = 0.05 / len(found.values + found.errors)
    return ours, *(
        any((_daily_ks(each, window)[day:] < level).any() for each in streams.values())
        for window in (DAYS, 30)
    )


def _daily_ks(stream, window):
    """Each day's p-value, for the latest `window` new values against the training values."""
    old, new = np.sort(stream.reference[~np.isnan(stream.reference)]), stream.values
    if not len(old):
        return np.ones(len(new))
    grid = np.unique(np.r_[old, new[~np.isnan(new)]])
    below = np.cumsum(new[:, None] <= grid, axis=0)
    below[window:] -= below[:-window].copy()
    count = below[:, -1]
    distance = np.abs(
        below / count.clip(1)[:, None] - old.searchsorted(grid, "right") / len(old)
    ).max(axis=1)
    return kolmogorov(distance * np.sqrt(count * len(old) / (count + len(old))))


if __name__ == "__main__":
    print("| Change | Within | Training rows | Alerts | KS, all rows | KS, last 30 |")
    print("|---" * 6 + "|")
    for training_rows in (300, 50):
        for change, within in CHANGES.items():
            years = [year(change, training_rows, seed, with_ks=True) for seed in range(500)]
            shares = " | ".join(f"{share:.1%}" for share in np.mean(years, axis=0))
            print(f"| {change} | {within} | {training_rows} | {shares} |", flush=True)
