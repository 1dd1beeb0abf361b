"""The analytic hierarchy process (Saaty): weights from pairwise judgements, and their test."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.prose import in_lines
from minerisk.risk.weights import choose, normalised

Method = Literal["geometric_mean", "eigenvector"]

CONSISTENCY_LIMIT = 0.1
# Saaty's classic table for 3 to 9 criteria, then his 2005 table up to 15.
_RANDOM_INDEX = (0.58, 0.9, 1.12, 1.24, 1.32, 1.41, 1.45, 1.49, 1.52, 1.54, 1.56, 1.58, 1.59)
# Enough for a fraction written to two decimals: 1/8 as 0.13 is 4% off.
_ROUNDING = 0.05


@dataclass(frozen=True)
class AHPWeights:
    """What `ahp_weights` makes of a matrix of judgements."""

    names: tuple[str, ...]
    matrix: Floats
    """Complete and reciprocal: how many times more the row matters than the column."""
    weights: Floats
    lambda_max: float
    consistency_index: float
    consistency_ratio: float
    method: Method = "geometric_mean"

    @property
    def random_index(self) -> float:
        """The mean consistency index of random matrices of this size."""
        return _random_index(len(self.names))

    def by_name(self) -> dict[str, float]:
        return dict(zip(self.names, self.weights.tolist(), strict=True))

    def among(self, names: Sequence[str]) -> "AHPWeights":
        """The judgements between these criteria alone, in this order."""
        order = [self.names.index(name) for name in names]
        return ahp_weights(self.matrix[np.ix_(order, order)], names, self.method)

    def strongest_judgement(self) -> Notice:
        """In words, since no test can reveal a matrix that was filled in the wrong way round."""
        row, column = np.unravel_index(self.matrix.argmax(), self.matrix.shape)
        if self.matrix[row, column] == 1:
            return Notice("risk.equal_judgements")
        times, first, second = self.matrix[row, column], self.names[row], self.names[column]
        return Notice("risk.judgement", first=first, times=times, second=second)

    def require_consistent(self) -> None:
        """Refuse judgements that contradict each other, naming the one to look at first."""
        if self.consistency_ratio <= CONSISTENCY_LIMIT:
            return
        logs, size = np.log(self.matrix), len(self.matrix)
        # The mean over every third criterion k of a_ik·a_kj, which leaves out a_ij itself.
        totals = logs.sum(axis=1)
        implied = (totals[:, None] - totals - 2 * logs) / (size - 2)
        row, column = divmod(int(np.triu(abs(logs - implied).round(9)).argmax()), size)
        raise InputError(
            f"The judgements contradict each other: their consistency ratio is "
            f"{self.consistency_ratio:.3f}, and at most {CONSISTENCY_LIMIT} is accepted. "
            f"Review {_cell(self.names, row, column)} first: it is "
            f"{as_fraction(self.matrix[row, column])}, where the other judgements imply about "
            f"{as_fraction(np.exp(implied[row, column]))}."
        )


def ahp_weights(
    matrix: ArrayLike, names: Sequence[str] | None = None, method: Method = "geometric_mean"
) -> AHPWeights:
    """Weights from pairwise judgements, with the consistency ratio from the principal eigenvalue.

    Parameters
    ----------
    matrix : how many times as much each row matters as each column. A NaN stands for the
        reciprocal of its mirror cell, so one triangle is enough.
    names : the criteria. By default a DataFrame's columns.
    method : "geometric_mean" of each row, or Saaty's principal "eigenvector". They agree on a
        consistent matrix.

    Examples
    --------
    >>> judged = ahp_weights([[1, 3, 5], [1 / 3, 1, 2], [1 / 5, 1 / 2, 1]])
    >>> judged.weights.round(2).tolist(), round(judged.consistency_ratio, 3)
    ([0.65, 0.23, 0.12], 0.003)
    """
    given = np.array(matrix, dtype=float)
    if given.ndim != 2 or given.shape[0] != given.shape[1] or not given.size:
        raise InputError(f"A judgement matrix must be square, but its shape is {given.shape}.")
    size = len(given)
    if names is None:
        names = getattr(matrix, "columns", numbered(size))
    labels = tuple(map(str, names))
    complete = _completed(given, labels)
    eigenvalues, eigenvectors = np.linalg.eig(complete)
    principal = eigenvalues.real.argmax()
    lambda_max = float(eigenvalues[principal].real)
    weights = {
        "geometric_mean": np.exp(np.log(complete).mean(axis=1)),
        "eigenvector": abs(eigenvectors[:, principal]),
    }
    index = max(round(lambda_max - size, 12), 0.0) / (size - 1) if size > 2 else 0.0
    return AHPWeights(
        labels,
        complete,
        normalised(choose("method", method, weights)),
        lambda_max,
        index,
        index / _random_index(size) if index else 0.0,
        method,
    )


def pool_judgements(
    experts: Sequence[AHPWeights], weights: Sequence[float] | None = None
) -> AHPWeights:
    """Several experts' element-wise geometric mean, the one average that stays reciprocal.

    Parameters
    ----------
    experts : each one's judgements of the same criteria, in any order.
    weights : how much each expert counts. By default they count equally.

    Examples
    --------
    >>> experts = [ahp_weights([[1, times], [1 / times, 1]]) for times in (2, 8)]
    >>> pool_judgements(experts).weights.round(2).tolist()
    [0.8, 0.2]
    """
    names = experts[0].names
    for expert in experts:
        if sorted(expert.names) != sorted(names):
            odd = ", ".join(sorted(set(expert.names) ^ set(names)))
            raise InputError(f"Every expert must judge the same indicators; only some judge {odd}.")
    logs = [np.log(expert.among(names).matrix) for expert in experts]
    return ahp_weights(np.exp(np.average(logs, axis=0, weights=weights)), names, experts[0].method)


def numbered(count: int) -> tuple[str, ...]:
    """What to call indicators that have no names."""
    return tuple(f"indicator {i + 1}" for i in range(count))


def as_fraction(judgement: float) -> str:
    """As judgements are written: 3, or 1/3."""
    return f"{judgement:.3g}" if judgement > 0.995 else f"1/{1 / judgement:.3g}"


def _completed(given: Floats, names: Sequence[str]) -> Floats:
    faults = []
    for row, column in combinations_with_replacement(range(len(given)), 2):
        if fault := _fault(given, names, row, column):
            faults.append(fault)
    if faults:
        raise InputError(f"Correct these judgements:{in_lines(faults[:8], len(faults))}")
    # Of 3 and 0.33, the whole number is the judgement and the other is its rounded reciprocal.
    mirror = 1 / given.T
    complete = np.where(np.isnan(given) | (given < given.T), mirror, given)
    complete[given == given.T] = 1
    np.fill_diagonal(complete, 1)
    return complete


def _fault(given: Floats, names: Sequence[str], row: int, column: int) -> str | None:
    value, mirror = given[row, column], given[column, row]
    here, there = _cell(names, row, column), _cell(names, column, row)
    for cell, number in ((here, value), (there, mirror)):
        if number <= 0 or np.isinf(number):
            return f"{cell} is {number:g}: a judgement is a positive number such as 3 or 1/3"
    if row == column:
        return None if np.isnan(value) or value == 1 else f"{here} is {value:g}: it must be 1"
    if np.isnan(value) and np.isnan(mirror):
        return f"{here} is blank, and so is its mirror cell: fill in one of them"
    if abs(value * mirror - 1) > _ROUNDING:
        return (
            f"{here} is {as_fraction(value)}, so {there} must be its reciprocal, "
            f"{as_fraction(1 / value)}, but it is {as_fraction(mirror)}"
        )
    return None


def _cell(names: Sequence[str], row: int, column: int) -> str:
    return f"row '{names[row]}', column '{names[column]}'"


def _random_index(size: int) -> float:
    if size < 3:
        return 0.0
    if size - 3 < len(_RANDOM_INDEX):
        return _RANDOM_INDEX[size - 3]
    # Alonso and Lamata's straight line for the mean eigenvalue of random matrices.
    return (1.7699 * size - 4.3513) / (size - 1)
