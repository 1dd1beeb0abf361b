"""Search spaces: reading one from config, and mapping each parameter to and from [-1, 1].

Sparrows drift toward the origin, so it stands for the middle of a range and not for a corner.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from minerisk.errors import InputError

FORMS = "Write {low: 1, high: 10}, with `log: true` or a `step` if wanted, or {choices: [a, b]}."


def parse_space(spec: Mapping[str, Mapping[str, Any]]) -> dict[str, BaseDistribution]:
    """Optuna's distributions for a search space as a config file writes it.

    Parameters
    ----------
    spec : dict
        For each parameter, `{low, high}` with an optional `log` or `step`, or `{choices: [...]}`.
        A range is of integers if both bounds are.

    Examples
    --------
    >>> parse_space({"C": {"low": 0.1, "high": 10.0, "log": True}})
    {'C': FloatDistribution(high=10.0, log=True, low=0.1, step=None)}
    """
    space = {}
    for name, entry in spec.items():
        try:
            space[name] = _distribution(entry)
        except ValueError as error:
            raise InputError(f"Search space `{name}`: {str(error).rstrip('.')}. {FORMS}") from None
    return space


def decode(coordinate: float, distribution: Any) -> Any:
    """The parameter's value at a coordinate. Each step or choice gets an equal stretch."""
    share = (coordinate + 1) / 2
    if isinstance(distribution, CategoricalDistribution):
        count = len(distribution.choices)
        return distribution.choices[min(int(share * count), count - 1)]
    start, end = _span(distribution)
    value = start * (1 - share) + end * share
    if distribution.log:
        value = math.exp(value)
    low, step = distribution.low, distribution.step
    if step:
        value = low + round((value - low) / step) * step
    # Optuna silently discards a value that rounding has left a hair out of bounds.
    return min(max(value, low), distribution.high)


def encode(value: Any, distribution: Any) -> float:
    """The coordinate of a value, or the nearest one if the value is out of range."""
    number = distribution.to_internal_repr(value)
    if isinstance(distribution, CategoricalDistribution):
        share = (number + 0.5) / len(distribution.choices)
    else:
        start, end = _span(distribution)
        share = ((math.log(number) if distribution.log else number) - start) / (end - start or 1)
    return min(max(2 * share - 1, -1.0), 1.0)


def _span(distribution: FloatDistribution | IntDistribution) -> tuple[float, float]:
    margin = (distribution.step or 0) / 2
    start, end = distribution.low - margin, distribution.high + margin
    return (math.log(start), math.log(end)) if distribution.log else (start, end)


def _distribution(entry: Any) -> BaseDistribution:
    if not isinstance(entry, Mapping):
        raise ValueError(f"{entry!r} is not a range")
    allowed = ["choices"] if "choices" in entry else ["low", "high", "log", "step"]
    if unknown := [key for key in entry if key not in allowed]:
        raise ValueError(f"`{unknown[0]}` does not go with {', '.join(allowed)}")
    return _choices(entry["choices"]) if "choices" in entry else _range(**entry)


def _choices(choices: Any) -> BaseDistribution:
    if isinstance(choices, str) or not isinstance(choices, Sequence) or not choices:
        raise ValueError(f"`choices` must list at least one value, not {choices!r}")
    if not all(isinstance(choice, str | int | float | None) for choice in choices):
        raise ValueError("`choices` can hold only numbers, text, true, false and null")
    return CategoricalDistribution(tuple(choices))


def _range(
    low: Any = None, high: Any = None, log: Any = False, step: Any = None
) -> BaseDistribution:
    numbers = {"low": low, "high": high} | ({} if step is None else {"step": step})
    for key, value in numbers.items():
        if type(value) is bool or not isinstance(value, int | float) or not math.isfinite(value):
            raise ValueError(f"`{key}` must be a number, not {value!r}")
    if not isinstance(log, bool):
        raise ValueError(f"`log` must be true or false, not {log!r}")
    if not (isinstance(low, int) and isinstance(high, int)):
        return FloatDistribution(low, high, log=log, step=step)
    if isinstance(step, float):
        raise ValueError(f"a `step` of {step} needs a decimal bound, such as `low: {float(low)}`")
    return IntDistribution(low, high, log=log, step=1 if step is None else step)
