"""The blank workbooks that people fill in: the standards, and an expert's judgements."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from minerisk.language import tr, translatable
from minerisk.risk.standards import HEADERS
from minerisk.tables.writing import new_workbook

# In a cell formatted as text, a spreadsheet leaves 1/3 as it was typed.
_TEXT = {"num_format": "@"}
_LABEL = {**_TEXT, "bold": True, "text_wrap": True, "valign": "vcenter", "bg_color": "#e4e7eb"}
_CELL = {**_TEXT, "border": 1, "border_color": "#9aa5b1"}
_FILL_IN = {**_CELL, "bg_color": "#fff8dc"}
# A user's column name stays text, whatever it looks like.
_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False}

_HINTS = {
    "group": translatable("Optional. Indicators of one group are judged against each other."),
    "safest": translatable("The value, or the word, at which this indicator adds no risk."),
    "worst": translatable("The value, or the word, at which its risk is greatest."),
    "safest_above": translatable(
        "Only for a risk that peaks in the middle: the value above the worst at which "
        "it is safe again."
    ),
    "between": translatable(
        "Only for words: those between the safest and the worst, in order, with commas."
    ),
    "unit": translatable(
        "Optional. The unit of safest and worst, which must be that of your table."
    ),
    "weight": translatable("Optional. A fixed weight, such as 0.25 or 1/4."),
}
_INSTRUCTIONS = (
    translatable(
        "In each yellow cell, choose how many times as much the ROW matters as the COLUMN."
    ),
    translatable("1: equally. 3: a little more. 5: clearly more. 7: much more. 9: extremely more."),
    translatable("If the column matters more, choose a fraction: 1/3, 1/5, 1/7 or 1/9."),
)
_CHOICES = (*map(str, range(9, 0, -1)), *(f"1/{number}" for number in range(2, 10)))
_CHOICE_SHEET = "choices"
_LONGEST_SHEET_NAME = 31


def write_standards(path: Path, notes: Mapping[str, str]) -> None:
    """A row for each indicator in `notes`, with its note."""
    with new_workbook(path, _OPTIONS) as book:
        sheet = book.add_worksheet("standards")
        label, cell, fill_in = map(book.add_format, (_LABEL, _CELL, _FILL_IN))
        sheet.write_row(0, 0, HEADERS, label)
        for column, header in enumerate(HEADERS):
            style = fill_in if header in ("safest", "worst") else cell
            texts = {"indicator": notes.keys(), "note": notes.values()}.get(header)
            sheet.write_column(1, column, texts or [""] * len(notes), style)
            sheet.set_column(column, column, 36 if texts else 14)
            if header in _HINTS:
                hint = {"validate": "any", "input_message": tr(_HINTS[header])}
                sheet.data_validation(1, column, len(notes), column, hint)
        sheet.freeze_panes(1, 1)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)


def write_judgements(path: Path, matrices: Sequence[tuple[str, Sequence[str]]]) -> None:
    """A sheet for each title, with the upper triangle of a matrix of its criteria to fill in."""
    with new_workbook(path, _OPTIONS) as book:
        for number, (title, criteria) in enumerate(matrices, 1):
            # The number keeps apart titles that a sheet's name would cut or spell alike.
            name = re.sub(r"[\[\]:*?/\\']", " ", f"{number} {title}")[:_LONGEST_SHEET_NAME]
            _write_matrix(book, book.add_worksheet(name), criteria)
        # A list typed into the validation itself would be read as dates, so it lies in text cells.
        choices = book.add_worksheet(_CHOICE_SHEET)
        choices.write_column(0, 0, _CHOICES, book.add_format(_TEXT))
        choices.hide()


def _write_matrix(book: Workbook, sheet: Worksheet, criteria: Sequence[str]) -> None:
    centred = {"align": "center", "valign": "vcenter"}
    label, cell, fill_in = (book.add_format(style | centred) for style in (_LABEL, _CELL, _FILL_IN))
    top, count = len(_INSTRUCTIONS) + 1, len(criteria)
    sheet.write_column(0, 0, map(tr, _INSTRUCTIONS))
    sheet.write_row(top, 0, ["", *criteria], label)
    for place, name in enumerate(criteria, 1):
        sheet.write_string(top + place, 0, name, label)
        sheet.write_row(top + place, 1, [*[""] * (place - 1), "1"], cell)
        sheet.write_row(top + place, place + 1, [""] * (count - place), fill_in)
        if place < count:
            choice = {
                "validate": "list",
                "source": f"={_CHOICE_SHEET}!$A$1:$A${len(_CHOICES)}",
                "error_type": "warning",
                "error_message": tr("Choose from 9 to 1, or from 1/2 to 1/9."),
            }
            sheet.data_validation(top + place, place + 1, top + place, count, choice)
    sheet.set_column(0, count, 24)
    sheet.freeze_panes(top + 1, 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
