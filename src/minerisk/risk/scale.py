"""What counts as safest and as worst on each indicator, and where a value lies between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from minerisk.arrays import Bools, Floats
from minerisk.errors import InputError
from minerisk.risk.ranks import TIE


@dataclass(frozen=True)
class Scale:
    """Each array has an entry for each indicator."""

    safest: Floats
    worst: Floats
    safest_above: Floats
    """Where a risk that peaks at `worst` has fallen away again; NaN if it does not peak."""
    lowers: Bools
    """Whether a larger value means less risk."""

    @classmethod
    def of_ranges(cls, minimum: Floats, maximum: Floats, lowers: Bools) -> Self:
        safest, worst = np.where(lowers, [maximum, minimum], [minimum, maximum])
        return cls(safest, worst, np.full(len(lowers), np.nan), lowers)

    @classmethod
    def of_standards(cls, standards: Mapping[str, Sequence[float]]) -> Self:
        for name, ends in standards.items():
            steps = np.diff(ends)
            ordered = (len(ends) == 2 and steps.all()) or (len(ends) == 3 and (steps > 0).all())
            if not (ordered and np.isfinite(ends).all()):
                raise InputError(
                    f"The standard of {name} is {ends}; give two different values, (safest, "
                    "worst), or three rising ones, (safest, worst, safest_above)."
                )
        safest, worst, above = np.array([[*ends, np.nan][:3] for ends in standards.values()]).T
        return cls(safest, worst, above, worst < safest)

    @property
    def peaks(self) -> Bools:
        return ~np.isnan(self.safest_above)

    @property
    def low(self) -> Floats:
        return np.minimum(self.safest, self.worst)

    @property
    def high(self) -> Floats:
        return np.fmax(np.maximum(self.safest, self.worst), self.safest_above)

    @property
    def varies(self) -> Bools:
        # Filling a gap in a constant column can leave rounding error, which is no variation.
        return self.high - self.low > TIE * np.maximum(abs(self.low), abs(self.high))

    def apply(self, values: Floats, out: Floats | None = None) -> Floats:
        """Sites × indicators, from 0 at the safest to 1 at the worst. `out` may be `values`."""
        scaled = np.empty_like(values) if out is None else out
        spans = np.where(self.varies, self.worst - self.safest, np.inf)
        # Column by column, a long table's values stay in the processor's cache.
        for index, (given, column) in enumerate(zip(values.T, scaled.T, strict=True)):
            end = self.safest_above[index]
            ceiling = (
                1 if np.isnan(end) else np.clip((end - given) / (end - self.worst[index]), 0, 1)
            )
            np.subtract(given, self.safest[index], out=column)
            column /= spans[index]
            # Unclipped, a site worse than the worst would move away from it, and look safer.
            np.clip(column, 0, ceiling, out=column)
        return scaled

    def excess(self, values: Floats) -> tuple[Floats, Floats]:
        """How far each value lies past the worst end, and past a safe one, in spans of the scale.

        Neither is positive for a value on the scale. A constant's span is its own size.
        """
        span = np.where(self.varies, self.high - self.low, np.maximum(abs(self.high), TIE))
        under, over = (self.low - values) / span, (values - self.high) / span
        past_worst = np.where(self.lowers, under, over)
        past_safest = np.where(self.lowers, over, under)
        past_worst[:, self.peaks] = 0
        past_safest[:, self.peaks] = np.maximum(under[:, self.peaks], over[:, self.peaks])
        return past_worst, past_safest
