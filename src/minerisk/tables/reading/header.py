"""Finding the header among the titles, export details, units and types at the top of a file."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import mode

from minerisk.errors import InputError
from minerisk.tables.cells.dates import DATE
from minerisk.tables.cells.notation import NOT_DETECTED, OFF_SCALE, UNITS, is_measurement
from minerisk.tables.cells.text import cell_text, is_gap
from minerisk.tables.names import name_key, option, tidy
from minerisk.tables.reading.sheet import TOP_ROWS, Sheet

_TYPES = (
    r"(var)?char|decimal|numeric|number|(big|tiny)?int(eger)?|float|double|text|string|date(time)?"
)
_ANNOTATION = re.compile(
    rf"[(\[（].*[)\]）]|/?({UNITS}|units?|单位)|({_TYPES})\d*(\(.*\))?", re.IGNORECASE
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    """One for each cell of the header row; "" where it is empty."""
    row: int
    """From 1, or 0 if the table has no header."""
    last_row: int
    """The data start below this row, which may hold units."""
    units: dict[int, tuple[str, int]] = field(default_factory=dict)
    """By column, the unit that stands under the name, and its row."""


def find_header(sheet: Sheet, header_row: int | str | None, heading: str | None) -> Header:
    path = sheet.source.label
    if sheet.names is not None:
        return Header(list(map(tidy, sheet.names)), 1, 1)
    rows = sheet.rows(TOP_ROWS + (header_row if isinstance(header_row, int) else 0))
    top = [[tidy(cell_text(cell)) for cell in row] for row in rows]
    if not any(map(any, top)):
        raise InputError(f"{path} is empty.")
    for number, row in enumerate(top if heading else [], 1):
        if name_key(heading) in map(name_key, row):
            return Header(row, number, number)
    if isinstance(header_row, str):
        return _lettered(top)
    if header_row is not None and not any(map(any, top[header_row - 1 : header_row])):
        raise InputError(
            f"{path} has nothing in row {header_row}. Check {option('header_row', 'N')}."
        )

    kinds = [[_kind(cell) for cell in row] for row in top]
    numeric = _numeric_columns(kinds[header_row or 0 :])
    start = _first_data_row(kinds, numeric, header_row or 0)
    worded = [i for i in range(start) if _share(kinds[i], numeric, "word") > 0]
    start = _first_worded_data(top, kinds, numeric, worded) or start
    worded = [index for index in worded if index < start]
    if header_row is not None:
        index, names = header_row - 1, top[header_row - 1]
    elif worded:
        index, names = _choose(top, worded, kinds[start:])
    elif numeric and (start == len(top) or not _share(kinds[start], numeric, "word")):
        return _lettered(top)
    else:
        # In a table without numbers, the first row that is about as full as any.
        widest = max(map(_filled, kinds))
        index = next(index for index, row in enumerate(kinds) if 2 * _filled(row) > widest)
        names = top[index]
    last = index
    while last + 1 in worded and (header_row is None or _is_annotation(top[last + 1])):
        last += 1
    # Dashes under the header stand for "no unit", or rule it off.
    if last + 2 < len(top) and re.fullmatch(r"[-–—/]+", "".join(top[last + 1])):
        last += 1
    units = {j: (unit, i + 1) for i in range(index + 1, last + 1) for j, unit in _units(top[i])}
    return Header(names, index + 1, last + 1, units)


def _units(row: list[str]) -> Iterator[tuple[int, str]]:
    """In a row that is mostly units, any word is one, though it is not known here, such as psi."""
    mostly_units = _is_annotation(row)
    for column, cell in enumerate(row):
        if is_gap(cell) or re.fullmatch(rf"(?i)units?|单位|({_TYPES})\d*(\(.*\))?", cell):
            continue
        if bracketed := re.search(r"(?<![/·])[(\[（](.+)[)\]）]$", cell):
            yield column, bracketed[1]
        elif mostly_units or re.fullmatch(f"(?i)/?{UNITS}", cell):
            yield column, cell.removeprefix("/")


def _lettered(top: list[list[str]]) -> Header:
    """No header: the columns are named as a spreadsheet names them."""
    from xlsxwriter.utility import xl_col_to_name

    return Header([xl_col_to_name(place) for place in range(mode(map(len, top)))], 0, 0)


def _kind(cell: str) -> str:
    if is_gap(cell):
        return "gap" if cell else "empty"
    read = is_measurement(cell) or re.match(DATE, cell) or re.match(NOT_DETECTED, cell)
    return "number" if read else "word"


def _numeric_columns(kinds: list[list[str]]) -> list[int]:
    """Judged from the lower rows, which are data whatever stands at the top."""
    filled = [row for row in kinds if "number" in row]
    lower = filled[len(filled) // 2 :]
    numbers = Counter(j for row in lower for j, kind in enumerate(row) if kind == "number")
    words = Counter(j for row in lower for j, kind in enumerate(row) if kind == "word")
    return [column for column in numbers if numbers[column] > words[column]]


def _share(row: list[str], columns: list[int], kind: str) -> float:
    return sum(row[j] == kind for j in columns if j < len(row)) / max(len(columns), 1)


def _filled(row: list[str]) -> int:
    return sum(kind != "empty" for kind in row)


def _first_data_row(kinds: list[list[str]], numeric: list[int], start: int) -> int:
    """Export details such as `Rows, 22` have numbers too, but the header is still to come."""
    widths = sorted(_filled(row) for row in kinds if _filled(row))
    usual = widths[len(widths) * 3 // 4]
    naming = [
        _share(row, numeric, "word") > 0.5 and _filled(row) >= usual - 1 and "number" not in row
        for row in kinds
    ]
    for index in range(start, len(kinds)):
        row = kinds[index]
        numbers, words = _share(row, numeric, "number"), _share(row, numeric, "word")
        if numbers > 0 and (start > 0 or any(naming[:index])):
            return index
        if numbers > words and 2 * _filled(row) > usual and not any(naming[index : index + 8]):
            return index
    return len(kinds)


def _first_worded_data(
    top: list[list[str]], kinds: list[list[str]], numeric: list[int], worded: list[int]
) -> int | None:
    """A site's row may hold no number, as when a face is sealed, and is still data."""
    labels = {
        (column, cell)
        for row, own in zip(top, kinds, strict=True)
        for column, cell in enumerate(row)
        if "number" in own and own[column] == "word" and column not in numeric
    }
    for above, index in pairwise(worded):
        row = top[index]
        if _share(kinds[above], numeric, "word") <= 0.5 or _is_annotation(row):
            continue
        readings = {row[j] for j in numeric if j < len(row) and kinds[index][j] == "word"}
        own = set(enumerate(row)) - set(enumerate(top[above]))
        is_named = any(j not in numeric and not is_gap(cell) for j, cell in own)
        has_units = any(map(_ANNOTATION.fullmatch, readings))
        is_off_scale = any(re.match(OFF_SCALE, cell) for cell in readings)
        if (
            own & labels
            or is_off_scale
            or (is_named and not has_units and len(readings) < len(numeric))
        ):
            return index
    return None


def _is_annotation(row: list[str]) -> bool:
    """Whether a row gives units or database types, and not names."""
    cells = [cell for cell in row if not is_gap(cell)]
    return 2 * sum(bool(_ANNOTATION.fullmatch(cell)) for cell in cells) > len(cells)


def _choose(
    top: list[list[str]], worded: list[int], data: list[list[str]]
) -> tuple[int, list[str]]:
    """The row that names the most columns, or else the lowest; rows above fill its blanks."""
    used = sorted({j for row in data for j, kind in enumerate(row) if kind != "empty"})

    def coverage(index: int) -> int:
        return len({top[index][j] for j in used if j < len(top[index])} - {""})

    widest = max(map(coverage, worded))
    candidates = [
        i for i in worded if not _is_annotation(top[i]) and 2 * coverage(i) > widest
    ] or worded
    complete = [i for i in candidates if coverage(i) == len(used)]
    if complete:
        return complete[-1], top[complete[-1]]
    index = max(
        [i for i in worded if i == candidates[-1] + 1 and not _is_annotation(top[i])],
        default=candidates[-1],
    )
    names = list(top[index])
    if index - 1 in worded and sum(map(bool, top[index - 1])) > 1:
        repeated = {name for name, count in Counter(names).items() if name and count > 1}
        group = ""
        for column, above in enumerate(top[index - 1][: len(names)]):
            group = above or group
            if names[column] in repeated:
                names[column] = f"{group} {names[column]}".strip()
            names[column] = names[column] or above
    return index, names
