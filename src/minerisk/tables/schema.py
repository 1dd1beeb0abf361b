"""What a model knows about its table, and so what it expects of new rows."""

from dataclasses import dataclass, field
from typing import Literal

from minerisk.tables.limits import Limit
from minerisk.tables.series import Series

Task = Literal["classification", "regression"]
Danger = Literal["high", "low"]


@dataclass(frozen=True)
class Schema:
    """The columns of a table and their roles. It is stored with every model."""

    columns: tuple[str, ...]
    """The indicators, in matrix order."""
    target: str
    task: Task
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each text column, the labels that its codes 0, 1, ... stand for."""
    levels: tuple[str, ...] = ()
    """The labels that the class codes 0, 1, ... stand for."""
    ordered: bool = False
    """Whether `levels` runs from the safest class to the most dangerous."""
    id: str | None = None
    group: str | None = None
    time: str | None = None
    """A column, "row" for file order, or None when the rows have no order."""
    window: int = 1
    """The steps in each row of the matrix. `reading.lags` says which rows they are."""
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each column of ordered words, those that its values 1, 2, ... stand for."""
    limits: tuple[Limit, ...] = ()
    """The critical values, on the target or on any other column of the table."""
    danger: Danger | None = None
    """For a numeric target, the direction in which it is dangerous."""
    units: dict[str, str] = field(default_factory=dict)
    """For each column of numbers in the training table, its unit, or "" if none was stated."""
    series: Series | None = None

    @property
    def reading(self) -> Series:
        """`series`, or what a model without one does: it sees consecutive rows, and no outage."""
        return self.series or Series(lags=tuple(reversed(range(self.window))))

    @property
    def history(self) -> int:
        """How many rows a prediction looks at, as `data.window` counts them."""
        return self.reading.lags[0] + 1

    @property
    def groups(self) -> tuple[str, ...]:
        """The columns that together name a mine, face or sensor."""
        return () if self.group is None else (self.group, *self.reading.more_groups)

    @property
    def anchor(self) -> int | None:
        """The position of the column from whose latest value the change is forecast."""
        return None if (name := self.reading.anchor) is None else self.columns.index(name)

    @property
    def indicator_limits(self) -> tuple[Limit, ...]:
        return tuple(limit for limit in self.limits if limit.indicator != self.target)

    @property
    def target_limit(self) -> Limit | None:
        return next((limit for limit in self.limits if limit.indicator == self.target), None)

    @property
    def coded(self) -> tuple[int, ...]:
        """The positions of the text columns."""
        return tuple(i for i, name in enumerate(self.columns) if name in self.categories)
