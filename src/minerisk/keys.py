"""The kinds of value that config keys take, and their validation by pydantic.

A section of the config is a dataclass whose annotations are its rules. pydantic is imported only
when something is validated, so that predicting does not pay for it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Annotated, Any, TypeVar, get_args, get_origin

import numpy as np

from minerisk.errors import InputError

Section = TypeVar("Section")


class Rule:
    """In `Annotated`: what a value must be, in words and as arguments of `pydantic.Field`.

    Parameters
    ----------
    expected : str
        Completes the error message "KEY must be ...".
    tidy : callable, optional
        Converts the value before it is checked.
    **constraints
        Such as ``ge=1``.
    """

    def __init__(
        self, expected: str, tidy: Callable[[Any], Any] | None = None, **constraints: Any
    ) -> None:
        self._expected, self._tidy, self._constraints = expected, tidy, constraints

    def __get_pydantic_core_schema__(self, kind: Any, handler: Any) -> Any:
        from pydantic import BeforeValidator, Field
        from pydantic_core.core_schema import custom_error_schema

        rules = Annotated[kind, Field(**self._constraints), BeforeValidator(self._prepare)]
        message = f"Input should be {self._expected}"
        return custom_error_schema(
            handler.generate_schema(rules), "rule", custom_error_message=message
        )

    def _prepare(self, value: object) -> object:
        value = value.item() if isinstance(value, np.generic) else value
        return self._tidy(value) if self._tidy else value


def at_least(least: int) -> Rule:
    """The rule for a whole number, as in ``Annotated[int, at_least(2)]``."""
    return Rule(f"a whole number from {least} up", strict=True, ge=least, lt=2**32)


Count = Annotated[int, at_least(1)]
Seed = Annotated[int, at_least(0)]
# Zero, the one whole number that joblib refuses, is made None so that it fails.
Cores = Annotated[int, Rule("a number of cores, or -1 for all", lambda n: n or None, strict=True)]
Positive = Annotated[float, Rule("a number above 0", strict=True, gt=0, allow_inf_nan=False)]
Share = Annotated[float, Rule("a share above 0 and below 1", strict=True, gt=0, lt=1)]
Switch = Annotated[bool, Rule("true or false", strict=True)]


def checked(kind: type[Section], values: object, key: str = "") -> Section:
    """Validate a section of the config.

    Parameters
    ----------
    kind : type
        The dataclass that declares the section, or one key's annotation.
    values : mapping
        Its keys and their values.
    key : str, optional
        Where the section lies in the config, for the error message.

    Raises
    ------
    InputError
        For the first key that is unknown, missing or wrong.

    Examples
    --------
    >>> from minerisk.tables import DataSpec
    >>> checked(DataSpec, {"danger": "up"}, "data")
    Traceback (most recent call last):
    minerisk.errors.InputError: data.danger must be 'high' or 'low', not 'up'.
    """
    from pydantic import ValidationError

    try:
        return _validator(kind).validate_python(values, extra="forbid")  # type: ignore[arg-type]
    except ValidationError as error:
        raise InputError(_message(error.errors()[0], kind, key)) from None


def check_fields(section: Any, key: str) -> None:
    """Validate and tidy a frozen dataclass that was made in Python, from its `__post_init__`."""
    for field in fields(section):
        kind: Any = field.type
        value = checked(kind, getattr(section, field.name), f"{key}.{field.name}")
        object.__setattr__(section, field.name, value)


def unknown_key(key: str, known: Iterable[str]) -> str:
    """The error message for a misspelt key."""
    return f"{key} is not a config key. Choose from: {', '.join(sorted(known))}."


def holds_keys(key: str) -> str:
    """The error message for a value given to a whole section."""
    advice = f"Set one with {key}.KEY=VALUE"
    if key.endswith(("imputers", "members")):
        advice += f", or leave one out with {key}.NAME=null"
    return f"{key} holds keys of its own, and takes no value or list. {advice}."


@cache
def _validator(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def _message(error: Any, kind: Any, prefix: str) -> str:
    key = ".".join(map(str, [prefix, *error["loc"]])).lstrip(".")
    match error["type"]:
        case "value_error":
            return str(error["ctx"]["error"])
        case "missing":
            return f"{key} is needed, and cannot be removed."
        case "unexpected_keyword_argument":
            # `choices` is recorded by the composition, and is not for users to set.
            return unknown_key(key, {*_keys_under(kind, error["loc"][:-1])} - {"choices"})
        case "dataclass_type" | "dict_type":
            return holds_keys(key)
    return f"{key} {error['msg'].replace('Input should', 'must')}, not {error['input']!r}."


def _keys_under(kind: Any, path: Sequence[str]) -> Iterable[str]:
    if get_origin(kind) is dict:
        return _keys_under(get_args(kind)[1], path[1:])
    if not is_dataclass(kind):
        # An optional section: `SECTION | None`.
        return _keys_under(get_args(kind)[0], path)
    kinds = {field.name: field.type for field in fields(kind)}
    return _keys_under(kinds[path[0]], path[1:]) if path else kinds
