"""Runs on the same held-out entries, ranked, and tested against each other and the baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import Estimate
from minerisk.evaluation.losses import Losses
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.pairs import ALPHA, REFERENCES, Difference, difference, holm_adjusted
from minerisk.evaluation.significance import benjamini_hochberg

# Past this many runs, adjusting for every pair would leave the tests no power.
ALL_PAIRS_UP_TO = 6
# Runs on one table share its luck, so a hundred of them are far from a hundred independent tries.
MOST_TRIES = 20


@dataclass(frozen=True)
class Contender:
    """One run to rank: its held-out predictions, and its score under the ranking's metric."""

    id: str
    label: str
    held: HeldOut
    score: Estimate
    missed_hazard_rate: float | None = None


@dataclass(frozen=True)
class Skill:
    """A run against one of the simpler predictions that it must beat."""

    difference: Difference
    p_value: float
    """Adjusted for the number of runs that were tried."""

    @property
    def shown(self) -> bool:
        return self.p_value < ALPHA and self.difference.verdict == "a"


@dataclass(frozen=True)
class Standing:
    run: Contender
    rank: int
    """Equal scores share a rank."""
    p_vs_best: float
    """Holm-adjusted, and 1 for the best itself."""
    skill: dict[str, Skill]
    """Against `baseline`, and in time order against `persistence`."""

    @property
    def worse_than_best(self) -> bool:
        return self.p_vs_best < ALPHA

    @property
    def has_skill(self) -> bool:
        return all(skill.shown for skill in self.skill.values())


@dataclass(frozen=True)
class Pair:
    a: Contender
    """The one that is ranked higher."""
    b: Contender
    raw: Difference
    adjusted: Difference


@dataclass(frozen=True)
class Leaderboard:
    metric: str
    standings: list[Standing]
    """The best first."""
    pairs: list[Pair]

    @property
    def best(self) -> Standing:
        return self.standings[0]


def leaderboard(contenders: Sequence[Contender], metric: str) -> Leaderboard:
    """Ranks runs, and tests each against the best and against no skill.

    Parameters
    ----------
    contenders
        Runs that predicted the same held-out entries.
    metric
        A tunable metric, such as `balanced_accuracy` or `rmse`.

    Examples
    --------
    >>> import numpy as np
    >>> from minerisk.evaluation.intervals import estimates
    >>> rows = np.arange(30)
    >>> held = {n: HeldOut(0 * rows, rows, rows, rows + rows % n) for n in (5, 2)}
    >>> runs = [Contender(str(n), f"mod {n}", h, estimates(h)["mae"]) for n, h in held.items()]
    >>> [(s.run.label, s.worse_than_best) for s in leaderboard(runs, "mae").standings]
    [('mod 2', False), ('mod 5', True)]
    """
    runs = best_first(contenders, metric)
    losses = [Losses(run.held, metric) for run in runs]
    indices = list(combinations(range(len(runs)), 2))
    if len(runs) > ALL_PAIRS_UP_TO:
        indices = indices[: len(runs) - 1]
    raw = [difference(losses[a], losses[b]) for a, b in indices]
    adjusted = holm_adjusted(raw)
    pairs = [
        Pair(runs[a], runs[b], *tests)
        for (a, b), *tests in zip(indices, raw, adjusted, strict=True)
    ]
    p_vs_best = [1.0] + [pair.adjusted.p_value for pair in pairs[: len(runs) - 1]]
    scores = [_rounded(run.score.mean) for run in runs]
    standings = [
        Standing(run, scores.index(score) + 1, p_value, skill)
        for run, score, p_value, skill in zip(runs, scores, p_vs_best, skills(losses), strict=True)
    ]
    return Leaderboard(metric, standings, pairs)


def best_first(runs: Sequence[Contender], metric: str) -> list[Contender]:
    """Of two equal scores, the one that misses fewer hazards leads."""
    sign = -1 if describe(metric).higher_is_better else 1
    return sorted(
        runs,
        key=lambda run: (sign * _rounded(run.score.mean), run.missed_hazard_rate or 0, run.label),
    )


def skills(tried: Sequence[Losses], unread: int = 0) -> list[dict[str, Skill]]:
    """Each run against the simpler predictions, allowing for how many runs were tried.

    The adjustment is Benjamini and Hochberg's. If no run has skill, it passes one of them at most
    as often as a single test would. Holm's would also punish a run for its many good neighbours.
    No p-value is multiplied by more than `MOST_TRIES`.

    Parameters
    ----------
    tried
        The runs, each under its own metric.
    unread
        How many more runs were tried. They are taken to have no skill.
    """
    found: list[dict[str, Skill]] = [{} for _ in tried]
    for name in REFERENCES:
        known: dict[tuple[object, ...], Losses] = {}
        tests = {
            index: difference(run, _reference(run, name, known))
            for index, run in enumerate(tried)
            if name in run.held.references
        }
        # A run that is surely worse than the reference is no discovery, and vouches for no other.
        raw = [test.p_value if test.dm.statistic < 0 else 1.0 for test in tests.values()]
        adjusted = benjamini_hochberg(raw + [1.0] * unread)
        for (index, test), own, p_value in zip(tests.items(), raw, adjusted, strict=False):
            found[index][name] = Skill(test, min(float(p_value), MOST_TRIES * own))
    return found


def _reference(run: Losses, name: str, known: dict[tuple[object, ...], Losses]) -> Losses:
    """The runs of a sweep mostly share their references, which are then scored once."""
    held = run.held.reference(name)
    answers = (held.predicted.tobytes(), held.probabilities is None or held.probabilities.tobytes())
    return known.setdefault((held.splits_hash, run.metric, *answers), Losses(held, run.metric))


def _rounded(score: float) -> float:
    return float(f"{score:.12g}")
