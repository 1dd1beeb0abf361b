"""AHP on two levels: a matrix that compares the groups, and one within each group."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from minerisk.errors import InputError
from minerisk.prose import quoted
from minerisk.risk.ahp import AHPWeights, pool_judgements


@dataclass(frozen=True)
class Hierarchy:
    """Judgements of groups of indicators, and of the indicators within each group.

    Parameters
    ----------
    top : compares the groups. A criterion of it that is not in `groups` is itself an indicator.
    groups : for each group, the judgements within it. With none, the hierarchy has one level.

    Examples
    --------
    >>> from minerisk.risk import ahp_weights
    >>> top = ahp_weights([[1, 3], [1 / 3, 1]], ["air", "depth"])
    >>> air = ahp_weights([[1, 2], [1 / 2, 1]], ["CO", "leakage"])
    >>> {name: round(weight, 2) for name, weight in Hierarchy(top, {"air": air}).weights.items()}
    {'CO': 0.5, 'leakage': 0.25, 'depth': 0.25}
    """

    top: AHPWeights
    groups: Mapping[str, AHPWeights] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := [name for name in self.groups if name not in self.top.names]:
            raise InputError(f"The matrix of the groups does not judge {quoted(unknown)}.")
        names = [name for criterion in self.top.names for name in self._members(criterion)]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise InputError(f"{quoted(twice)} is judged in more than one group. Keep one.")

    @property
    def weights(self) -> dict[str, float]:
        """Each indicator's weight within its group, times the group's."""
        return {
            name: share * within
            for criterion, share in self.top.by_name().items()
            for name, within in self._members(criterion).items()
        }

    @property
    def matrices(self) -> dict[str, AHPWeights]:
        """Those that compare anything, by group. The top one comes first, under ""."""
        every = {"": self.top, **self.groups}
        return {name: judged for name, judged in every.items() if len(judged.names) > 1}

    @property
    def consistency_ratio(self) -> float:
        """Saaty's, for a whole hierarchy: Σ w·CI / Σ w·RI, where w weighs each matrix's group."""
        shares = self.top.by_name()
        levels = [(1.0, self.top), *((shares[name], each) for name, each in self.groups.items())]
        index = sum(share * judged.consistency_index for share, judged in levels)
        random_index = sum(share * judged.random_index for share, judged in levels)
        return index / random_index if index else 0.0

    def among(self, indicators: Collection[str]) -> "Hierarchy":
        """The judgements of these indicators alone. A group that has none of them drops out."""
        kept = {
            criterion: members
            for criterion in self.top.names
            if (members := [name for name in self._members(criterion) if name in indicators])
        }
        groups = {name: self.groups[name].among(kept[name]) for name in kept if name in self.groups}
        return Hierarchy(self.top.among(list(kept)), groups)

    def _members(self, criterion: str) -> dict[str, float]:
        return self.groups[criterion].by_name() if criterion in self.groups else {criterion: 1.0}


def pool_hierarchies(
    experts: Sequence[Hierarchy], weights: Sequence[float] | None = None
) -> Hierarchy:
    """Several experts' hierarchies, pooled matrix by matrix. See `pool_judgements`."""
    top = pool_judgements([expert.top for expert in experts], weights)
    if any(expert.groups.keys() != experts[0].groups.keys() for expert in experts):
        raise InputError("Every expert must judge the same groups.")
    groups = {
        name: pool_judgements([expert.groups[name] for expert in experts], weights)
        for name in experts[0].groups
    }
    return Hierarchy(top, groups)
