"""A column of measurements, in which a cell may give a range or a bound in place of a value."""

from dataclasses import dataclass

from minerisk.arrays import Floats


@dataclass(frozen=True)
class Readings:
    values: Floats
    """One value to learn from for each cell; NaN for a gap."""
    lowest: Floats
    highest: Floats
    """The ends of what each cell allows: `>10` is 10 to infinity, and 7 is 7 to 7."""
