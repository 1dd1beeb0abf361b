"""Methods compared across data sets: mean ranks, Friedman's test and Nemenyi's difference."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from minerisk.evaluation.pairs import ALPHA


@dataclass(frozen=True)
class MeanRanks:
    ranks: dict[str, float]
    """By method, the best first. 1 is the best rank."""
    n_tables: int
    p_value: float
    """Of Friedman's test that all rank alike, or of the sign test if there are only two."""
    critical_difference: float
    """Nemenyi's: the least gap between two mean ranks that is significant at 5%."""

    def ties(self) -> list[tuple[int, int]]:
        """The first and last places of each longest stretch of methods that do not differ."""
        ranks = np.array([*self.ranks.values()])
        reach = self.critical_difference if self.p_value < ALPHA else np.inf
        ends, starts = np.unique(ranks.searchsorted(ranks + reach) - 1, return_index=True)
        return [(int(a), int(b)) for a, b in zip(starts, ends, strict=True) if a < b]


def mean_ranks(losses: pd.DataFrame) -> MeanRanks:
    """Rank the methods on each data set, and test whether their mean ranks differ.

    Parameters
    ----------
    losses : DataFrame
        A row for each data set, and a column for each of two or more methods. Lower is better.

    Examples
    --------
    >>> found = mean_ranks(pd.DataFrame({"a": [1, 1, 2], "b": [2, 3, 1], "c": [3, 4, 5]}))
    >>> list(found.ranks), round(found.p_value, 3), round(found.critical_difference, 2)
    (['a', 'b', 'c'], 0.097, 1.91)
    """
    # It takes longer to import than most comparisons take to run.
    from scipy import stats

    ranks, (n, k) = losses.rank(axis="columns"), losses.shape
    if not (decided := int(ranks.nunique(axis="columns").gt(1).sum())):
        p_value = 1.0
    elif k == 2:
        p_value = stats.binomtest(int(ranks.iloc[:, 0].eq(1).sum()), decided).pvalue
    else:
        p_value = stats.friedmanchisquare(*ranks.to_numpy().T).pvalue
    critical = stats.studentized_range.ppf(1 - ALPHA, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    means = ranks.mean().sort_values(kind="stable")
    return MeanRanks(means.to_dict(), n, float(p_value), float(critical))
