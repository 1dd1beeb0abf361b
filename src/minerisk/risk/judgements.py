"""An expert's pairwise judgements, read from a file as it was typed."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from minerisk.errors import InputError
from minerisk.prose import in_lines, quoted
from minerisk.risk.ahp import AHPWeights, Method, ahp_weights
from minerisk.tables import Cells, Source, read_cells
from minerisk.tables.cells.text import Cell, cell_text, is_gap
from minerisk.tables.names import find_column, name_key
from minerisk.tables.reading.workbook import visible_sheets

_HEADER_ROWS, _MOST_ROWS = 20, 200
_NUMBER = r"-?\d*[.,]?\d+(?:[eE][-+]?\d+)?"
# 3, 0.33, 1/3, =1/3, and a spreadsheet's mixed fraction such as 0 1/3.
_JUDGEMENT = re.compile(rf"['=]? ?(?:(\d+) +(?=\d+/))?({_NUMBER})(?: ?/ ?({_NUMBER}))?")
_MONTH = r"[^\W\d]{3,4}\.?"
# What spreadsheets make of 1/3: 3-Jan, Jan-03, 1月3日, 2026-01-03, or that day's serial number.
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}(\W\d+)?|{_MONTH}[-./ ]+\d\d?"
    r"|.*\d月.*|\d+[-./]\d+[-./]\d+.*|[3-5]\d{4}"
)


@dataclass(frozen=True)
class Matrix:
    source: Source
    judged: AHPWeights

    @property
    def title(self) -> str:
        return self.source.sheet or Path(self.source.path).stem


def read_judgements(
    path: str,
    columns: Sequence[str],
    groups: Sequence[str] = (),
    sheets: Sequence[str] = (),
    encoding: str | None = None,
    method: Method = "geometric_mean",
) -> list[Matrix]:
    """Consistent matrices of some `columns` or `groups`: a file's one, or one from each sheet.

    By default every sheet of a workbook that holds a matrix counts, so no expert is passed over.
    A sheet's name can stand for a group too.
    """
    chosen: Sequence[str | None] = sheets or [None]
    found = [read_cells(path, sheet=sheet, encoding=encoding) for sheet in chosen]
    if not sheets and found[0].source.sheet is not None:
        every = (read_cells(path, sheet=sheet) for sheet in visible_sheets(path))
        found = [cells for cells in every if _find_labels(cells)[2]] or found
    titles = [cells.source.sheet for cells in found if cells.source.sheet]
    return [_matrix(cells, columns, [*groups, *titles], method) for cells in found]


def _matrix(cells: Cells, columns: Sequence[str], groups: Sequence[str], method: Method) -> Matrix:
    try:
        places = _find_matrix(cells, columns)
        names = [find_column(label, columns) or find_column(label, groups) for label in places]
        if unknown := [label for label, name in zip(places, names, strict=True) if name is None]:
            raise InputError(
                f"The table of sites has no indicator {quoted(unknown)}. Its columns are "
                f"{quoted(columns, 60)}. A group needs a sheet under its name, or that name in "
                "risk.standards."
            )
        judged = ahp_weights(_read_matrix(cells, places), list(filter(None, names)), method)
        judged.require_consistent()
    except InputError as error:
        raise InputError(f"{cells.source.label}: {error}") from None
    return Matrix(cells.source, judged)


def _find_labels(cells: Cells) -> tuple[int, int, set[str]]:
    """The row and the column that have the most labels in common, and those labels."""
    keys = [[_label_key(cell) for cell in row] for row in cells.rows[:_MOST_ROWS]]
    best = 0, 0, set[str]()
    for top, row in enumerate(keys[:_HEADER_ROWS]):
        for left, below in enumerate(zip(*keys[top + 1 :], strict=True)):
            shared = {*row[:left], *row[left + 1 :]} & set(below) - {""}
            if len(shared) > len(best[2]):
                best = top, left, shared
    return best


def _find_matrix(cells: Cells, columns: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The row and column of each label that heads both. Titles, totals and notes head only one."""
    header, side, labels = _find_labels(cells)
    if not labels:
        raise InputError(
            "There is no judgement matrix here. Write the indicators' names along the top row, "
            "after a corner cell, and again down the first column."
        )
    across = [_label_key(cell) if i != side else "" for i, cell in enumerate(cells.rows[header])]
    down = [_label_key(row[side]) if i > header else "" for i, row in enumerate(cells.rows)]
    typed = dict(zip(down, (row[side] for row in cells.rows), strict=True))
    typed |= dict(zip(across, cells.rows[header], strict=True))
    lone = [typed[key] for key in typed if key and key not in labels]
    if any(find_column(label, columns) for label in lone):
        raise InputError(
            "Each indicator needs a row and a column under the same name, but there is only one "
            f"for {quoted(lone)}."
        )
    if twice := [typed[key] for key in sorted(labels) if across.count(key) + down.count(key) > 2]:
        raise InputError(
            f"More than one row or column is called {quoted(twice)}. Give each expert a file "
            "or a sheet, with one row and one column for each indicator."
        )
    return {
        cell_text(typed[key]): (down.index(key), column)
        for column, key in enumerate(across)
        if key in labels
    }


def _read_matrix(cells: Cells, places: dict[str, tuple[int, int]]) -> list[list[float]]:
    matrix: list[list[float]] = []
    dates, unreadable = [], []
    for row, _ in places.values():
        matrix.append([])
        for label, (_, column) in places.items():
            text = _plain(cells.rows[row][column])
            place = f"row {cells.row_numbers[row]}, column '{label}': {text[:40]!r}"
            if _DATE.fullmatch(text):
                dates.append(place)
            elif (value := read_fraction(text)) is None:
                unreadable.append(place)
            else:
                matrix[-1].append(value)
    if dates:
        raise InputError(
            f"A spreadsheet has turned fractions into dates:{in_lines(dates[:20], len(dates))}\n"
            "Type each again as =1/3, in a cell formatted as a number, or leave it blank if its "
            "mirror cell is filled in."
        )
    if unreadable:
        raise InputError(
            f"These judgements cannot be read:{in_lines(unreadable[:20], len(unreadable))}\n"
            "Write each as a number or a fraction, such as 3 or 1/3."
        )
    return matrix


def read_fraction(text: str) -> float | None:
    """A number or a fraction; NaN for a gap, and None for anything else."""
    if is_gap(text):
        return np.nan
    if not (parts := _JUDGEMENT.fullmatch(text)):
        return None
    whole, above, below = (
        float((part or absent).replace(",", "."))
        for part, absent in zip(parts.groups(), "001", strict=True)
    )
    return whole + above / below if below else None


def _plain(cell: Cell) -> str:
    # The space keeps 1½ from being spelt out as 11/2.
    text = re.sub("(?=[¼-¾⅐-⅞])", " ", cell_text(cell))
    return unicodedata.normalize("NFKC", text).replace("⁄", "/").strip()


def _label_key(cell: Cell) -> str:
    return name_key(cell) if read_fraction(_plain(cell)) is None else ""
