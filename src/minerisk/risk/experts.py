"""Whose judgements are whose, what they come to together, and where the experts disagree."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minerisk.errors import InputError
from minerisk.prose import counted, quoted
from minerisk.risk.ahp import ahp_weights
from minerisk.risk.hierarchy import Hierarchy, pool_hierarchies
from minerisk.risk.judgements import Matrix
from minerisk.tables import Source
from minerisk.tables.names import find_column


@dataclass(frozen=True)
class Expert:
    source: Source
    """Of the only matrix, or of the one that compares the groups."""
    judged: Hierarchy
    share: float = 1.0
    """How much this expert counts. A panel's shares add up to 1."""


@dataclass(frozen=True)
class Conflict:
    """Two experts, by their places in the panel, and how much more `first` matters to each."""

    first: str
    second: str
    experts: tuple[int, int]
    judgements: tuple[float, float]

    @property
    def factor(self) -> float:
        return self.judgements[0] / self.judgements[1]


@dataclass(frozen=True)
class Panel:
    experts: tuple[Expert, ...]

    @classmethod
    def of(
        cls, experts: Sequence[Expert], indicators: Collection[str], weights: Sequence[float]
    ) -> "Panel":
        """The experts' judgements of `indicators`. Any others that they judged are set aside."""
        for expert in experts:
            if missing := [name for name in indicators if name not in expert.judged.weights]:
                raise InputError(
                    f"{expert.source.label} does not judge {quoted(missing)}. Give each a row and "
                    "a column under that name, or leave it out of the score with data.ignore. "
                    "Matrices within groups also need one that compares the groups."
                )
        weights = weights or [1.0] * len(experts)
        return cls(
            tuple(
                Expert(expert.source, expert.judged.among(indicators), weight / sum(weights))
                for expert, weight in zip(experts, weights, strict=True)
            )
        )

    @cached_property
    def pooled(self) -> Hierarchy:
        return pool_hierarchies(
            [expert.judged for expert in self.experts], [expert.share for expert in self.experts]
        )

    def widest_conflict(self) -> Conflict | None:
        """The judgement on which two experts differ most; None if they all agree."""
        conflicts = []
        for group, pooled in self.pooled.matrices.items():
            given = np.array(
                [each.judged.matrices[group].among(pooled.names).matrix for each in self.experts]
            )
            spread = given.max(axis=0) / given.min(axis=0)
            row, column = np.unravel_index(np.triu(spread).argmax(), spread.shape)
            cells = given[:, row, column]
            most, least = int(cells.argmax()), int(cells.argmin())
            names = pooled.names[row], pooled.names[column]
            conflicts.append(Conflict(*names, (most, least), (cells[most], cells[least])))
        real = [conflict for conflict in conflicts if not np.isclose(conflict.factor, 1)]
        return max(real, key=lambda conflict: conflict.factor, default=None)


def gather_experts(
    matrices: Sequence[Matrix],
    columns: Collection[str],
    groups: Mapping[str, Sequence[str]],
    wanted: Collection[str],
) -> list[Expert]:
    """Each matrix is one expert's, unless some compare groups: then each of those is.

    `groups` holds each group's indicators, if the standards give them. Otherwise a matrix belongs
    to the group that its sheet or file is named after. A group's n-th matrix is the n-th expert's.
    A group needs no matrix unless two or more of its indicators are `wanted`.
    """

    def compares_groups(matrix: Matrix) -> bool:
        names = set(matrix.judged.names)
        return bool(names - set(columns)) or (len(names) > 1 and names == set(groups))

    tops = [matrix for matrix in matrices if compares_groups(matrix)]
    if not tops:
        return [Expert(matrix.source, Hierarchy(matrix.judged)) for matrix in matrices]
    within = defaultdict(list)
    for matrix in matrices:
        if not compares_groups(matrix):
            within[_group_of(matrix, tops[0], groups)].append(matrix.judged)

    for group in dict.fromkeys(name for top in tops for name in top.judged.names):
        members = [name for name in groups.get(group, ()) if name in wanted]
        if group in groups and group not in within and len(members) < 2:
            within[group] = [ahp_weights([[1]], members or groups[group][:1])] * len(tops)
        if (group in within or group not in columns) and len(within[group]) != len(tops):
            raise InputError(
                f"The groups are compared by {counted(len(tops), 'expert')} "
                f"({quoted(top.source.label for top in tops)}), and the indicators within "
                f"'{group}' by {len(within[group])}. Each expert needs one matrix for each group."
            )
    return [
        Expert(top.source, Hierarchy(top.judged, {name: within[name][turn] for name in within}))
        for turn, top in enumerate(tops)
    ]


def _group_of(matrix: Matrix, top: Matrix, groups: Mapping[str, Sequence[str]]) -> str:
    for group, members in groups.items():
        if set(matrix.judged.names) <= set(members):
            return group
    if not groups and (named := find_column(matrix.title, top.judged.names)):
        return named
    remedy = "Its indicators must share a group in the standards." if groups else "Rename it."
    raise InputError(
        f"{matrix.source.label} belongs to none of the groups {quoted(top.judged.names)}, which "
        f"{top.source.label} compares. {remedy}"
    )
