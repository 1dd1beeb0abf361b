"""Checks the plain keys of a training config, before any work is done."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from minerisk.config.compose import Config, check_keys
from minerisk.errors import InputError

Rule = tuple[Callable[[Any], bool], str]


def whole(least: int, *, or_null: bool = False) -> Rule:
    return (
        lambda value: (
            (value is None and or_null) or (type(value) is int and least <= value < 2**32)
        ),
        f"a whole number from {least} up",
    )


def _between(low: float, high: float, words: str) -> Rule:
    return lambda value: type(value) in (int, float) and low < value < high, words


POSITIVE = _between(0, math.inf, "a number above 0")
CORES: Rule = (lambda value: type(value) is int and value != 0, "a number of cores, or -1 for all")
_SHARE = _between(0, 1, "a share above 0 and below 1")
_SWITCH: Rule = (lambda value: type(value) is bool, "true or false")

_PLAIN = {
    "miss_cost": (lambda value: value is None or POSITIVE[0](value), "null or a number above 0"),
    "coverage": _SHARE,
    "seed": whole(0),
    "jobs": CORES,
    "lstm_shortcut": _SWITCH,
    "studies": _SWITCH,
    "rerun": _SWITCH,
}
_EVAL = {
    "repeats": whole(1, or_null=True),
    "test_size": _SHARE,
    "folds": whole(2),
    "fewer_folds": _SWITCH,
    "unseen_groups": _SWITCH,
}
_BUDGET = {"population": whole(2, or_null=True), "generations": whole(1, or_null=True)}
_OTHERS = "data imputer features optimizer model eval metric accelerator output choices"


def check_settings(config: Config) -> None:
    required = [*_PLAIN, *_OTHERS.split()]
    check_keys(config, [*required, "risk", "overwrite"])
    for key in required:
        if key not in config:
            raise InputError(f"{key} is needed, and cannot be removed.")
    check_keys(config["eval"], list(_EVAL), "eval")
    check_keys(config["optimizer"], [*_BUDGET, "sampler"], "optimizer")
    check_values(config, _PLAIN)
    check_values(config["eval"], _EVAL, "eval.")
    check_values(config["optimizer"], _BUDGET, "optimizer.")


def check_values(values: Mapping[str, Any], rules: Mapping[str, Rule], prefix: str = "") -> None:
    for key, (holds, expected) in rules.items():
        if not holds(values.get(key)):
            raise InputError(f"{prefix}{key} must be {expected}, not {values.get(key)!r}.")
