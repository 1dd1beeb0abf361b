"""Quotes command-line values for Hydra, whose grammar rejects most real file and column names."""

import re
from collections.abc import Sequence

# Under these keys a value is a user's own text: a path, a column's name or a class label.
_TEXT_KEY = re.compile(r"[+~]*(output$|data\.|risk\.(?!cuts$|spread$))")
_LIST_KEY = re.compile(r"\.(levels|ignore|columns|raises|lowers|judgements|sheets)$")
# Hydra reads these as they are meant: null, a number that it would print the same, a value that
# the user has quoted, a mapping, or one of its sweep functions.
_UNDERSTOOD = re.compile(
    r"""null|-?(0|[1-9]\d*)(\.\d*[1-9]|\.0)?|'.*'|".*"|\{.*:.*\}|(range|choice)\(.*\)""", re.ASCII
)
_BRACKETS = {"(": ")", "（": "）", "[": "]", "{": "}", "'": "'", '"': '"'}


def quote_override(override: str, *, sweep: bool = False) -> str:
    """In a sweep, commas still part the values to try."""
    key, equals, value = override.partition("=")
    if not equals or not _TEXT_KEY.match(key):
        return override
    if _LIST_KEY.search(key) and not value.startswith("[") and value != "null":
        value = f"[{value}]"
    values = _split(value, ",") if sweep else [value]
    return f"{key}={','.join(map(_quote_value, values))}"


def with_own_table(overrides: Sequence[str], *keys: str) -> list[str]:
    """Whoever sets `keys` and no `data` option means their own table, not a sample's."""
    given = {override.partition("=")[0].lstrip("+") for override in overrides}
    return [*["data=table"] * (given >= {*keys} and "data" not in given), *overrides]


def quote_text(text: str) -> str:
    """`text` as a Hydra string that stands for exactly itself."""
    text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return (
        "'" + re.sub(r"(\\*)('|$)", lambda end: end[1] * 2 + end[2].replace("'", "\\'"), text) + "'"
    )


def _quote_value(value: str) -> str:
    if value.startswith("[") and value.endswith("]"):
        items = (item.strip() for item in _split(value[1:-1], ",，"))
        return f"[{','.join(_quote_value(item) for item in items if item)}]"
    return value if _UNDERSTOOD.fullmatch(value) else quote_text(value)


def _split(text: str, commas: str) -> list[str]:
    """At the commas that no bracket or quotation encloses."""
    parts = [""]
    closers: list[str] = []
    for character in text:
        if closers and character == closers[-1]:
            closers.pop()
        elif character in _BRACKETS and (character not in "'\"" or not parts[-1].strip()):
            closers.append(_BRACKETS[character])
        elif character in commas and not closers:
            parts.append("")
            continue
        parts[-1] += character
    return parts
