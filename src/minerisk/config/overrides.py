"""Keeps users' text as text: Hydra and YAML would reject or convert most real names and labels."""

import re
from collections.abc import Sequence
from itertools import groupby

import yaml

from minerisk.errors import InputError

# Under these keys a value is a user's own text: a path, a column's name or a class label.
_TEXT_KEY = re.compile(r"[+~]*(output$|eval\.test_path$|data\.|risk\.(?!cuts$|spread$))")
_LIST_KEY = re.compile(r"\.(levels|ignore|columns|raises|lowers|judgements|sheets|grades)$")
_ORDERS_KEY = re.compile(r"\+*data\.orders$")
_PRINTS_THE_SAME = re.compile(r"null|-?(0|[1-9]\d*)(\.\d*[1-9]|\.0)?", re.ASCII)
_QUOTED = re.compile(r"(['\"]).*\1")
_MAPPING_OR_SWEEP = re.compile(r"\{.*:.*\}|(range|choice)\(.*\)")
_BRACKETS = dict(zip("(（[［【{｛'\"", ")）]］】}｝'\"", strict=True))


def quote_overrides(overrides: Sequence[str], *, sweep: bool = False) -> list[str]:
    """Command-line words in Hydra's grammar. In a sweep, commas separate the values to try."""
    return [_quote_override(word, sweep) for word in _undo_brace_expansion(overrides)]


def with_own_table(overrides: Sequence[str], *keys: str) -> list[str]:
    """Whoever sets `keys` and no `data` option means their own table, not a sample's."""
    given = {override.partition("=")[0].lstrip("+") for override in overrides}
    if given >= {*keys} and "data" not in given:
        return ["data=table", *overrides]
    return list(overrides)


def escape_interpolations(text: str) -> str:
    """`text` with each `${` made plain for OmegaConf."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def quote_text(text: str) -> str:
    """`text` as a Hydra string that stands for exactly itself."""
    text = escape_interpolations(text)
    return (
        "'" + re.sub(r"(\\*)('|$)", lambda end: end[1] * 2 + end[2].replace("'", "\\'"), text) + "'"
    )


def quote_yaml(node: yaml.Node, key: str) -> None:
    """Put quotes on the users' text under `key`, so that `No`, `off` and `01` stay as written."""
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            quote_yaml(name, key)
            quote_yaml(value, f"{key}.{name.value}".lstrip("."))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            quote_yaml(item, key)
    elif (
        _TEXT_KEY.match(key)
        and not _PRINTS_THE_SAME.fullmatch(node.value)
        and not node.tag.endswith((":null", ":merge"))
    ):
        node.tag, node.style = "tag:yaml.org,2002:str", "'"  # type: ignore[attr-defined]


def parse_orders(text: str) -> dict[str, list[str]]:
    """Read `data.orders` as it was typed. Hydra carries it as a string, since a key may be Chinese.

    Examples
    --------
    >>> parse_orders("{破坏类型:[轻微,严重]，煤厚[m]：【薄，厚】}")
    {'破坏类型': ['轻微', '严重'], '煤厚[m]': ['薄', '厚']}
    """
    orders = {}
    for entry in _split(re.sub(r"^[{｛](.*)[}｝]$", r"\1", text.strip()), ",，;；"):
        if match := re.fullmatch(r"(.+?)[:：]\s*[\[［【](.*)[]］】]", entry.strip()):
            words = _split(match[2], ",，、")
            orders[_unquoted(match[1])] = [_unquoted(word) for word in words if word.strip()]
        elif entry.strip():
            raise InputError(
                f'cannot read data.orders={text}. Write "data.orders={{COLUMN:[a,b,c]}}", in '
                "those double quotes, so that the shell leaves its braces alone."
            )
    return orders


def _undo_brace_expansion(words: Sequence[str]) -> list[str]:
    """Bash turns an unquoted `KEY={a:[b,c]}` into the two words `KEY=a:[b` and `KEY=c]`."""
    joined: list[str] = []
    for key, run in groupby(words, lambda word: word.partition("=")[0]):
        pieces = list(run)
        values = [piece.partition("=")[2] for piece in pieces]
        expanded = len(pieces) > 1 and not any(re.search("[{,]|^null$", text) for text in values)
        if expanded and _ORDERS_KEY.match(key):
            pieces = [f"{key}={{{','.join(values)}}}"]
        joined += pieces
    return joined


def _quote_override(override: str, sweep: bool) -> str:
    key, equals, value = override.partition("=")
    if key == "+experiment":
        # Many Hydra apps need this plus. Here the group is already in the defaults list.
        return override.lstrip("+")
    if not equals or not _TEXT_KEY.match(key):
        return override
    if _LIST_KEY.search(key) and not value.startswith("[") and value != "null":
        value = f"[{value}]"
    values = _split(value, ",") if sweep else [value]
    if _ORDERS_KEY.match(key):
        texts = (text if text == "null" else quote_text(_unquoted(text)) for text in values)
        return f"++data.orders={','.join(texts)}"
    return f"{key}={','.join(map(_quote_value, values))}"


def _quote_value(value: str) -> str:
    if value.startswith("[") and value.endswith("]"):
        items = (item.strip() for item in _split(value[1:-1], ",，"))
        return f"[{','.join(_quote_value(item) for item in items if item)}]"
    if any(form.fullmatch(value) for form in (_PRINTS_THE_SAME, _QUOTED, _MAPPING_OR_SWEEP)):
        return value
    return quote_text(value)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if _QUOTED.fullmatch(text) else text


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
