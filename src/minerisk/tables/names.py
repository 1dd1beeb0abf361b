"""Matching column names and labels however they were typed."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from minerisk.errors import InputError
from minerisk.prose import quoted

_INVISIBLE = re.compile(r"[\s\x00\u200b\u200e\u200f\u2060\ufeff]+")
_JOINERS = re.compile(r"_|(?<=[^\W\d])-(?=[^\W\d])")


def label_key(label: object) -> str:
    """What is left of a label without its letter case, spaces, width and final full stop."""
    key = _INVISIBLE.sub("", unicodedata.normalize("NFKC", str(label)).casefold())
    return key.rstrip(".。") or key


def name_key(name: object) -> str:
    """As `label_key`, and `gas_content`, `gas-content` and `Gas Content` are one name."""
    return _JOINERS.sub("", label_key(name))


def tidy(text: str) -> str:
    """Text on one line, without the spaces around it and with its accents composed."""
    return _INVISIBLE.sub(lambda run: " " * len(run[0]), unicodedata.normalize("NFC", text)).strip()


def find_column(name: object, columns: Sequence[str]) -> str | None:
    """The column that `name` means, if any. An exact match wins, since H and h may both exist."""
    if str(name) in columns:
        return str(name)
    key = name_key(name)
    found = [column for column in columns if name_key(column) == key]
    if len(found) > 1:
        raise InputError(f"'{name}' could mean {quoted(found)}. Type the name exactly.")
    return found[0] if found else None


def match_columns(
    names: Iterable[object], columns: Iterable[object], where: str = "the table"
) -> list[str]:
    """For each of `names`, the one of `columns` that it means. Missing ones are all named.

    Parameters
    ----------
    names, columns : iterable
    where : str
        What a message calls the table.

    Examples
    --------
    >>> match_columns(["gas_content"], ["Depth", "Gas Content"])
    ['Gas Content']
    """
    wanted, columns = [str(name) for name in names], list(columns)
    present = [str(column) for column in columns]
    # A column that answers to one name exactly cannot also stand in for a look-alike.
    exact = set(wanted) & set(present)
    spare = [column for column in present if column not in exact]
    found = [name if name in exact else find_column(name, spare) for name in wanted]
    missing = [name for name, column in zip(wanted, found, strict=True) if column is None]
    if missing:
        raise InputError(
            f"{where} has no column {quoted(missing)}. Its columns are {quoted(present, 60)}."
        )
    if twice := [str(column) for column in found if present.count(str(column)) > 1]:
        raise InputError(f"{where} has more than one column {quoted(twice)}. Keep one.")
    return [column for column in found if column is not None]


def option(key: str, value: str) -> str:
    """A reading option in both of its forms: the override of train, and the flag of predict."""
    return f"data.{key}={value} (or --{key.replace('_', '-')} {value})"


def out_of_the_way(names: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """A new name for each of a file's columns that is named like a column of the result."""
    new = {name: name for name in names if name in taken}
    for name in new:
        while new[name] in names or new[name] in taken:
            new[name] += " (input)"
    return new
