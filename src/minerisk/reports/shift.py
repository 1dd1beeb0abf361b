"""The printable sheet of a result workbook: each site's verdict, for a shift leader to sign."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from math import ceil
from typing import Any

import pandas as pd

from minerisk.language import tr
from minerisk.reports.verdicts import verdict_counts, verdict_name
from minerisk.tables.cells.dates import looks_like_dates
from minerisk.tables.cells.text import arrow_column
from minerisk.tables.identifiers import is_id_name
from minerisk.tables.leaks.vocabulary import names_chainage, names_remarks, names_sites
from minerisk.tables.writing import write_text
from minerisk.width import text_width

MOST_ROWS = 500
# Dark, pale and white stay apart on a black-and-white printer.
_COLOURS: dict[str, dict[str, object]] = {
    "alarm": {"bg_color": "#c00000", "font_color": "#ffffff", "bold": True},
    "check": {"bg_color": "#ffd966", "bold": True},
    "clear": {"bg_color": "#e2f0d9"},
}
_CELL = {"border": 1, "valign": "vcenter", "text_wrap": True}
_WIDTHS = (26, 11, 12, 84)
_LINE_POINTS = 15
_A4 = 9
_PLACE = re.compile(r"(?i)地点|位置|测点|\b(location|place)\b")


@dataclass(frozen=True)
class ShiftSheet:
    """Call it with an XlsxWriter workbook to add the sheet, which the workbook then opens at.

    Parameters
    ----------
    rows : DataFrame
        The input file's own columns.
    answers : DataFrame
        The model's columns for the same rows.
    inputs : collection of str
        Those of `rows` that the model read.
    model, source : str
        The model's name and version, and the input file's name.
    time : datetime
    site : str, optional
        The column that names the sites, if the model knows one.
    """

    rows: pd.DataFrame
    answers: pd.DataFrame
    inputs: Collection[str]
    model: str
    source: str
    time: datetime
    site: str | None = None

    def __call__(self, book: Any) -> None:
        sheet = book.add_worksheet(tr("Shift sheet"))
        for column, width in enumerate(_WIDTHS):
            sheet.set_column(column, column, width)
        title = book.add_format({"bold": True, "font_size": 16})
        sheet.set_row(0, 24)
        write_text(sheet, 0, 0, tr("Hazard verdicts for the shift"), title)
        for row, line in enumerate(facts := self._facts(), 1):
            write_text(sheet, row, 0, line)

        top = row = len(facts) + 2
        header = [tr("Site"), tr("Verdict"), tr("Prediction"), tr("Reason")]
        _write_row(sheet, top, header, [book.add_format(_CELL | {"bold": True})] * len(header))
        plain = book.add_format(_CELL)
        colours = {name: book.add_format(_CELL | colour) for name, colour in _COLOURS.items()}
        for row, (site, verdict, prediction, reason) in enumerate(self._lines(), top + 1):
            cells = [site, verdict_name(verdict), prediction, reason]
            _write_row(sheet, row, cells, [plain, colours.get(verdict, plain), plain, plain])

        blank = "_" * 18
        signing = tr("Shift leader: {blank}    Checked by: {blank}    Date: {blank}", blank=blank)
        duty = tr("This sheet supports statutory tests and inspections. It does not replace them.")
        write_text(sheet, row + 3, 0, signing)
        write_text(sheet, row + 5, 0, duty)
        sheet.set_paper(_A4)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(0, top)
        sheet.set_footer("&C&P / &N")
        sheet.hide_gridlines(2)
        sheet.activate()

    def _facts(self) -> list[str]:
        time = f"{self.time.astimezone():%Y-%m-%d %H:%M}"
        lines = [
            tr("Model: {model}", model=self.model),
            tr("Time: {time}    File: {file}", time=time, file=self.source),
        ]
        if "verdict" in self.answers:
            meaning = tr("Check means that there is no answer to trust: do not take it for safe.")
            lines.append(f"{verdict_counts(self.answers['verdict'])} {meaning}")
        else:
            lines.append(tr("This model has no direction of danger, so it gives no verdicts."))
        if len(self.answers) > MOST_ROWS:
            lines.append(
                tr(
                    "Only the {most} most urgent of {total:,} rows are shown. The first sheet has "
                    "them all.",
                    most=MOST_ROWS,
                    total=len(self.answers),
                )
            )
        return lines

    def _lines(self) -> list[tuple[str, str, str, str]]:
        """Alarms first, and otherwise in the file's order."""
        answers = self.answers.reset_index(drop=True)
        if "verdict" not in answers:
            answers = answers.assign(verdict="", reason=answers.get("note", ""))
        urgency = answers["verdict"].map({name: rank for rank, name in enumerate(_COLOURS)})
        shown = answers.loc[urgency.sort_values(kind="stable").index[:MOST_ROWS]]
        sites = self.rows[self._site_columns()]
        # A risk score's band says more to a person than its closeness.
        outcomes = shown["band"].map(tr, "ignore") if "band" in shown else shown["prediction"]
        if "band" not in shown and outcomes.dtype.kind != "f":
            # Beside "check", the safest class would be read as an answer.
            outcomes = outcomes.mask(shown["verdict"] == "check")
        return [
            (
                " / ".join(filter(None, map(_text, sites.iloc[place])))
                or tr("no. {n}", n=place + 1),
                shown["verdict"][place],
                _text(outcomes[place]),
                _reason(shown.loc[place]),
            )
            for place in shown.index
        ]

    def _site_columns(self) -> list[str]:
        """The columns that say where a row is, and then its label."""
        spare = [name for name in self.rows if name not in self.inputs and not names_remarks(name)]
        places = [name for name in self.rows if names_sites(name)]
        places += [name for name in spare if _PLACE.search(name)]
        places = places or [name for name in spare if _holds_words(self.rows[name])][:1]
        chainage = [name for name in self.rows if names_chainage(name)]
        labels = [name for name in spare if name == self.site or is_id_name(name)][:1]
        return list(dict.fromkeys([*places, *chainage, *labels]))


def _holds_words(cells: pd.Series) -> bool:
    known = cells.dropna().head(MOST_ROWS)
    numbers = pd.to_numeric(known, errors="coerce").notna().all()
    return not numbers and not looks_like_dates(arrow_column(known))


def _reason(answer: pd.Series) -> str:
    """The verdict's reason, with what to measure and what drives a score."""
    reason, gaps, drivers = (_text(answer.get(name)) for name in ("reason", "imputed", "drivers"))
    parts = [reason]
    if answer["verdict"] != "clear":
        if any(name not in reason for name in gaps.split("; ")):
            parts.append(tr("not measured: {columns}", columns=gaps))
        if drivers and "band" in answer:
            parts.append(tr("mainly through {drivers}", drivers=drivers.replace("; ", ", ")))
    return "; ".join(filter(None, parts))


def _text(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return f"{cell:.4g}" if abs(cell) < 1000 else f"{cell:.0f}"
    return " ".join(str(cell).split())


def _write_row(sheet: Any, row: int, cells: list[str], styles: list[Any]) -> None:
    # A reason that is too long for one line wraps, and is never cut off.
    sizes = map(text_width, cells)
    lines = max(ceil(1.1 * size / width) for size, width in zip(sizes, _WIDTHS, strict=True))
    sheet.set_row(row, 5 + _LINE_POINTS * max(lines, 1))
    for column, (cell, style) in enumerate(zip(cells, styles, strict=True)):
        write_text(sheet, row, column, cell, style)
