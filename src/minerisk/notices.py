"""What the lower layers have to tell a person, as records whose words are kept in `reports/`."""

import tomllib
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Self

from minerisk.prose import counted, listed, quoted

WORDING = Path(__file__).with_name("reports") / "wording"


class Notice(str):
    """A finding: its `kind` and its `facts`. As text, it is the English sentence for them.

    The kind `TOPIC.NAME` is the entry `NAME` of `reports/wording/TOPIC.toml`. Beside Python's own
    formats, an entry can use `{names:quoted}`, `{rows:listed}` and `{n:count row}`.

    Examples
    --------
    >>> print(Notice("verdict.unmeasured_limit", column="K1"))
    K1 has a limit, and was not measured
    """

    kind: str
    facts: dict[str, Any]

    def __new__(cls, kind: str, /, **facts: Any) -> Self:
        topic, _, name = kind.partition(".")
        notice = super().__new__(cls, _Sentences().format(_entries(topic)[name], **facts))
        notice.kind, notice.facts = kind, facts
        return notice

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.kind,), self.facts


class _Sentences(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        style, _, noun = format_spec.partition(" ")
        match style:
            case "quoted":
                return quoted(value)
            case "listed":
                return listed(value)
            case "count":
                return counted(value, noun)
        return format(value, format_spec)


@cache
def _entries(topic: str) -> dict[str, str]:
    return tomllib.loads((WORDING / f"{topic}.toml").read_text("utf-8"))
