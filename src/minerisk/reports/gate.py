"""The gate's checks, for the terminal and for a version's page in the MLflow UI."""

import re
from collections.abc import Sequence
from typing import Protocol

from minerisk.notices import Notice

_MARKS = {True: "pass", False: "FAIL", None: "n/a"}


class Finding(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def passed(self) -> bool | None: ...
    @property
    def evidence(self) -> str: ...


def listing(checks: Sequence[Finding]) -> str:
    return "\n".join(f"  {_MARKS[each.passed]:4}  {each.name}: {each.evidence}" for each in checks)


def description(checks: Sequence[Finding], reason: str | None) -> str:
    """Markdown. Whether it was forced, and why, come first, since a list shows only the start."""
    forced = any(each.passed is False for each in checks)
    lead = [f"**{Notice('gate.forced' if forced else 'gate.passed')}**"]
    if reason:
        lead.append(_plain(Notice("gate.reason", reason=reason)))
    failed_first = sorted(checks, key=lambda each: each.passed is not False)
    lines = [
        f"- **{_MARKS[each.passed]}** {each.name}: {_plain(each.evidence)}" for each in failed_first
    ]
    return "\n".join([" ".join(lead), "", *lines])


def _plain(text: str) -> str:
    """A reason or a column's name must not turn into a link or a picture."""
    return re.sub(r"([\\`*\[\]<>~&]|(?<!\w)_|_(?!\w))", r"\\\1", text)
