"""A run's scores as they are written, the same in the terminal and in the report."""

import math
from collections.abc import Container

from minerisk.evaluation.intervals import Estimate
from minerisk.evaluation.phrases import number
from minerisk.language import tr, translatable

_REFERENCES = {
    "baseline": translatable("no skill"),
    "persistence": translatable("persistence"),
    "rule": translatable("one indicator"),
    "limits": translatable("limits alone"),
}


def reference_labels(present: Container[str]) -> dict[str, str]:
    """The short name of each of these simpler predictions, in the order they are shown."""
    return {name: tr(label) for name, label in _REFERENCES.items() if name in present}


def score(value: float | None, like: float | None = None) -> str:
    """To the decimals of `like`, by default its own. A score that does not exist is a dash."""
    if value is None or math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if abs(value) >= 1e9:
        return f"{value:.3g}"
    whole = abs(value) >= 1000 or (value == 0 and abs(like or 0) >= 1000)
    return f"{value:,.0f}" if whole else number(value, like)


def interval(estimate: Estimate) -> str:
    low, high = (score(end, estimate.mean) for end in (estimate.low, estimate.high))
    return tr("{low} to {high}", low=low, high=high)
