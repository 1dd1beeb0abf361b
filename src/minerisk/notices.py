"""What the lower layers have to tell a person, as records whose words are kept in `reports/`."""

import tomllib
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any, Self

from minerisk.language import tr, use_language

WORDING = Path(__file__).with_name("reports") / "wording"
ENGLISH_ONLY = {"gate", "hidden_cells", "imputers", "model_format", "store", "sweeps"}
"""The topics that only the commands for data scientists word."""


class Notice(str):
    """A finding: its `kind` and its `facts`. As text, it is the sentence for them.

    The kind `TOPIC.NAME` is the entry `NAME` of `reports/wording/TOPIC.toml`: a message for
    `minerisk.language.tr`, which words it in the language that is current when the notice is made.

    Examples
    --------
    >>> print(Notice("verdict.unmeasured_limit", column="K1"))
    K1 has a limit, and was not measured
    """

    kind: str
    facts: dict[str, Any]

    def __new__(cls, kind: str, /, **facts: Any) -> Self:
        topic, _, name = kind.partition(".")
        with use_language("en") if topic in ENGLISH_ONLY else nullcontext():
            notice = super().__new__(cls, tr(_entries(topic)[name], **facts))
        notice.kind, notice.facts = kind, facts
        return notice

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.kind,), self.facts


@cache
def _entries(topic: str) -> dict[str, str]:
    return tomllib.loads((WORDING / f"{topic}.toml").read_text("utf-8"))
