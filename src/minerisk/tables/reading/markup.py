"""What an xlsx sheet shows that its values leave out: per cents, hidden rows, unrun formulas."""

import re
from typing import Any
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from minerisk.notices import Notice
from minerisk.tables.cells.notation import NOT_CALCULATED

_BUILT_IN_PERCENT = {"9", "10"}
_CELL = rb'<c r="([A-Z]+)(\d+)"'


def show_as_excel_does(cells: list[list[Any]], archive: ZipFile, name: str) -> list[str]:
    """Change the `cells` of the sheet `name` in place. Gives the notices."""
    book = archive.read("xl/workbook.xml")
    sheet = next(own for own in fromstring(book).iterfind(".//{*}sheet") if own.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(own.attrib["Target"] for own in links if own.get("Id") == link)
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")

    if styles := _percent_styles(archive):
        for row, column in _places(rb'[^>]* s="(?:%s)"' % "|".join(styles).encode(), xml):
            for own in cells[row : row + 1]:
                if column < len(own) and type(own[column]) in (int, float):
                    own[column] = f"{own[column] * 100:.15g}%"
    # A program that writes formulas stores no value, or a 0 that it asks Excel to replace.
    zeros = b'fullCalcOnLoad="1"' in book and not re.search(rb"</f><v>(?!0?<)", xml)
    stand_in = b"0?" if zeros else b""
    formula = rb'(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v>%s</v>)?</c>' % stand_in
    unrun = _places(formula, xml) if b"<f" in xml else []
    for row, column in unrun:
        cells += [[] for _ in range(row + 1 - len(cells))]
        cells[row] += [None] * (column + 1 - len(cells[row]))
        cells[row][column] = NOT_CALCULATED
    hidden = map(int, re.findall(rb'<row r="(\d+)"[^>]* hidden="(?:1|true)"', xml))
    rows = {
        "hidden": [row for row in hidden if row <= len(cells) and any(cells[row - 1])],
        "not_calculated": sorted({row + 1 for row, _ in unrun}),
    }
    return [Notice(f"reading.{kind}", rows=own) for kind, own in rows.items() if own]


def _percent_styles(archive: ZipFile) -> list[str]:
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = fromstring(archive.read("xl/styles.xml"))
    # A per cent sign in quotes, or after a backslash, does not multiply by 100.
    formats = _BUILT_IN_PERCENT | {
        own.get("numFmtId")
        for own in styles.iterfind("{*}numFmts/*")
        if "%" in re.sub(r'"[^"]*"|[\\_].', "", own.get("formatCode", ""))
    }
    used = styles.iterfind("{*}cellXfs/*")
    return [str(index) for index, style in enumerate(used) if style.get("numFmtId") in formats]


def _places(pattern: bytes, xml: bytes) -> list[tuple[int, int]]:
    """The row and column, from 0, of each cell whose XML goes on as `pattern` does."""
    return [
        (int(row) - 1, sum((code - 64) * 26**power for power, code in enumerate(letters[::-1])) - 1)
        for letters, row in re.findall(_CELL + pattern, xml)
    ]
