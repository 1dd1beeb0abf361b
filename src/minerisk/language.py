"""The language of reports, notices and reasons. Error messages and column names stay English."""

import gettext
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

from minerisk.errors import InputError
from minerisk.prose import counted, listed, quoted
from minerisk.workspace import find_workspace

LANGUAGES = ("en", "zh")
LOCALES = Path(__file__).with_name("reports") / "locales"
SETTINGS_FILE = "minerisk.toml"
# In the environment, the choice reaches a sweep's worker processes and cluster jobs too.
_VARIABLE = "MINERISK_LANG"


def tr(message: str, /, **facts: Any) -> str:
    """A message in the current language, with its facts filled in.

    Parameters
    ----------
    message : str
        A whole English sentence or label, as a literal or from `translatable`.
    **facts
        Beside Python's own formats, a message can use `{names:quoted}`, `{rows:listed}`,
        `{n:count row}`, and `{label:tr}` for a fact that is itself a message.

    Examples
    --------
    >>> tr("{n:count row}", n=2)
    '2 rows'
    >>> with use_language("zh"):
    ...     tr("{n:count row}", n=2)
    '2 行'
    """
    text = _catalogue(language()).gettext(message) if message else ""
    return _Sentences().format(text, **facts) if facts else text


def translatable(message: str) -> str:
    """Marks a constant for the catalogue. Pass it to `tr` where it is shown."""
    return message


def language() -> str:
    return os.environ.get(_VARIABLE) or "en"


@contextmanager
def use_language(code: str | None = None) -> Iterator[None]:
    """Word everything that is made inside the block in this language.

    Parameters
    ----------
    code : {"en", "zh"}, optional
        By default `MINERISK_LANG`, then `lang` in the workspace's `minerisk.toml`, then English.
    """
    before = os.environ.get(_VARIABLE)
    code = code or before or _workspace_language()
    if code not in LANGUAGES:
        raise InputError(f"lang must be {' or '.join(LANGUAGES)}, not {code!r}.")
    os.environ[_VARIABLE] = code
    try:
        yield
    finally:
        del os.environ[_VARIABLE]
        if before is not None:
            os.environ[_VARIABLE] = before


def _workspace_language() -> str:
    if not (file := find_workspace() / SETTINGS_FILE).is_file():
        return "en"
    try:
        return tomllib.loads(file.read_text("utf-8-sig")).get("lang", "en")
    except ValueError as error:
        raise InputError(f'{file} cannot be read: {error}. Write it as: lang = "zh"') from None


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    return gettext.translation("minerisk", LOCALES, [code], fallback=True)


class _Sentences(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        style, _, noun = format_spec.partition(" ")
        match style:
            case "quoted":
                return quoted(value, more=tr(" and {n:,} more"))
            case "listed":
                return listed(value, int(noun or 8), more=tr(" and {n:,} more"))
            case "count":
                return counted(value, noun)
            case "tr":
                return tr(value)
        return format(value, format_spec)
