"""One self-contained, printable page: the conclusion, then the evidence, then where it came from.

Every string is escaped, so a user's text stays text.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from minerisk import __version__
from minerisk.language import language, tr
from minerisk.width import text_width

Tone = Literal["neutral", "good", "warning"]
# In characters. A longer cell than `_WRAPS_AT` may take several lines.
_PHONE_WIDTH, _WRAPS_AT, _PADDING = 46, 18, 2


@dataclass(frozen=True)
class Chart:
    name: str
    """The file's name, without `.svg`."""
    title: str
    caption: str
    svg: str


@dataclass(frozen=True)
class ReportTable:
    """Format the cells as they should read. Columns of numbers are aligned to the right."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""
    caption: str = ""
    highlight: Sequence[int] = ()
    """The rows, from 0, that the reader should see first."""

    @property
    def numeric(self) -> list[bool]:
        return [
            all(_is_number(row[column]) for row in self.rows) for column in range(len(self.header))
        ]

    @property
    def is_wide(self) -> bool:
        """Whether a phone cannot fit its columns, and so shows each row as a card."""
        widths = [
            min(max(text_width(str(cell)) for cell in cells), _WRAPS_AT) + _PADDING
            for cells in zip(map(_longest_word, self.header), *self.rows, strict=True)
        ]
        return sum(widths) > _PHONE_WIDTH


Block = str | Chart | ReportTable | Mapping[str, object] | list[str]
"""A paragraph, a figure, a table, labelled facts, or a bulleted list."""


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Sequence[Block | None]
    """Empty ones are left out, as is a section that has no others."""


@dataclass(frozen=True)
class Conclusion:
    headline: str
    """The answer, in one sentence."""
    details: Sequence[str] = ()
    numbers: Mapping[str, str] = field(default_factory=dict)
    """Up to four key values, shown large, by their labels."""
    cautions: Sequence[str] = ()
    """What the reader must know before acting on the answer."""
    tone: Tone = "neutral"
    evidence: Sequence[str] = ()
    """Paragraphs for a reader who knows statistics, below the first screen."""
    more_cautions: Sequence[str] = ()
    """Lesser ones, which the first screen only counts."""
    notes: Sequence[str] = ()
    """How the file was read and the work was done. They go near the end."""


def write_report(
    folder: Path,
    title: str,
    conclusion: Conclusion,
    sections: Sequence[Section],
    *,
    method: Sequence[Block | None] = (),
    lineage: Mapping[str, object] | None = None,
) -> list[Path]:
    """Write report.html, and each chart as NAME.svg. Returns the files, the page first."""
    opening = (
        Section(tr("Also beware of"), [list(conclusion.more_cautions)]),
        Section(tr("The evidence"), conclusion.evidence),
    )
    closing = (
        Section(tr("Notes"), [list(conclusion.notes)]),
        Section(tr("Method"), method),
        Section(tr("Data lineage"), [lineage]),
    )
    shown = [
        Section(section.heading, blocks)
        for section in (*opening, *sections, *closing)
        if (blocks := [block for block in section.blocks if block])
    ]
    beware = tr("Before you act on this")
    if more := len(conclusion.more_cautions):
        beware += " " + tr("({n} more below)", n=more)
    footer = tr(
        "This report supports a mine's statutory tests and inspections. It does not replace them. "
        "Made with minerisk {version}.",
        version=__version__,
    )
    words = {"lang": language(), "title": title, "beware": beware, "footer": footer}
    texts = {"report.html": _template().render(conclusion=conclusion, sections=shown, **words)}
    for section in shown:
        texts |= {f"{b.name}.svg": b.svg for b in section.blocks if isinstance(b, Chart)}
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        # A file name in the lineage may hold bytes that are not UTF-8.
        (folder / name).write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
    return [folder / name for name in texts]


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("minerisk.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["short"] = lambda cell: text_width(str(cell)) <= _WRAPS_AT
    environment.tests["chart"] = lambda block: isinstance(block, Chart)
    environment.tests["table"] = lambda block: isinstance(block, ReportTable)
    return environment.get_template("page.html.jinja")


def _longest_word(header: str) -> str:
    """Chinese can break anywhere, but fewer than three characters to a line are hard to read."""
    return max(re.findall(r"[!-^`-~]+|\S{1,3}", header), key=text_width, default="")


def _is_number(cell: object) -> bool:
    return not any(
        character.isalpha() for character in str(cell).replace("e-", "").replace("e+", "")
    )
