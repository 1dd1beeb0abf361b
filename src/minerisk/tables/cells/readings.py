"""A column of measurements, in which a cell may give a range or a bound in place of a value."""

from dataclasses import dataclass, field

import numpy as np

from minerisk.arrays import Floats, Ints


@dataclass(frozen=True)
class Readings:
    values: Floats
    """One value to learn from for each cell; NaN for a gap."""
    lowest: Floats
    highest: Floats
    """The ends of what each cell allows: `>10` is 10 to infinity, and 7 is 7 to 7."""
    unreadable: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    """The cells that hold something, yet have no value."""
    notations: dict[str, Ints] = field(default_factory=dict)
    """The cells that were read though they are no plain numbers, by kind: "range", "unit"..."""
    unit: str = ""
    """The one that the cells of `notations["unit"]` are written in."""
    is_numeric: bool = True
    """Whether most of the filled cells are numbers or attempts at one."""
    mark: str | None = None
    """The decimal mark, if a cell proves it."""
    grouped: bool = False
    """Whether a cell proves that the other mark separates thousands."""
    ambiguous: int | None = None
    """A cell such as 1,234 whose value hangs on a decimal mark that nothing proves."""

    def take(self, rows: Ints) -> "Readings":
        """The values and ends of some cells."""
        return Readings(self.values[rows], self.lowest[rows], self.highest[rows])
