"""A one-sheet workbook, built a column at a time. Writers that go cell by cell take minutes."""

import zipfile
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from minerisk.errors import InputError
from minerisk.tables.cells.numbers import as_text
from minerisk.tables.table import arrow_column

EXCEL_ROWS = 1_048_576
_EXCEL_CELL = 32_767
_CHUNK_ROWS = 50_000

_OFFICE = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_OFFICE}/spreadsheetml/2006/main"'
_LINKS = f"{_OFFICE}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_PROLOGUE = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
# Places in the list of cell formats below.
_HEADER, _TEXT, _DATE, _MOMENT, _TWO_DECIMALS = 1, 2, 3, 4, 5


def _relationships(**targets: str) -> str:
    links = (
        f'<Relationship Id="rId{number}" Type="{_LINKS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets.items(), 1)
    )
    namespace = f"{_OFFICE}/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(links)}</Relationships>'


_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
    '<Default Extension="rels" '
    'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>',
    "_rels/.rels": _relationships(officeDocument="xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _relationships(
        worksheet="worksheets/sheet1.xml", styles="styles.xml"
    ),
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINKS}">'
    "<bookViews><workbookView/></bookViews>"
    '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/styles.xml": f'<styleSheet {_MAIN}><numFmts count="2">'
    '<numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/>'
    '<numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/></numFmts>'
    '<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="6">'
    + "".join(
        f'<xf numFmtId="{number_format}" fontId="{font}" fillId="0" borderId="0" xfId="0" '
        'applyNumberFormat="1" applyFont="1"/>'
        for number_format, font in ((0, 0), (49, 1), (49, 0), (164, 0), (165, 0), (2, 0))
    )
    + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/>'
    "</cellStyles></styleSheet>",
}


def write_xlsx(frame: pd.DataFrame, file: BinaryIO, path: str) -> None:
    if len(frame) >= EXCEL_ROWS:
        raise InputError(
            f"{path}: a sheet holds {EXCEL_ROWS - 1:,} rows, and there are {len(frame):,}. "
            "Write a .csv file."
        )
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _PARTS.items():
            archive.writestr(name, _PROLOGUE + content)
        with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
            sheet.write(_opening(frame).encode())
            for start in range(0, len(frame), _CHUNK_ROWS):
                chunk = frame.iloc[start : start + _CHUNK_ROWS]
                cells = [_cells(values) for _, values in chunk.items()]
                sheet.write(joined(_concatenate("<row>", *cells, "</row>")))
            sheet.write(b"</sheetData></worksheet>")


def cell_texts(values: pd.Series) -> pa.Array:
    """A column as the text that a CSV file holds; a gap is null."""
    if pd.api.types.is_datetime64_any_dtype(values) or pd.api.types.is_bool_dtype(values):
        values = values.astype("str")
    return as_text(arrow_column(values))


def joined(texts: pa.Array) -> bytes:
    """The bytes of all the strings, end to end."""
    _, offsets, content = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]]
    return content[bounds[0] : bounds[1]].to_pybytes() if content else b""


def _opening(frame: pd.DataFrame) -> str:
    """Columns wide enough to read, under a bold header that stays in view."""
    widths = ""
    for place, (name, values) in enumerate(frame.items(), 1):
        texts = [str(name), *cell_texts(values.iloc[:200]).drop_null().to_pylist()]
        width = min(60, 2 + max(len(text) + sum(ord(c) > 0x2E7F for c in text) for text in texts))
        widths += f'<col min="{place}" max="{place}" width="{max(width, 9)}" customWidth="1"/>'
    header = joined(
        _text_cells(pa.array(list(map(str, frame.columns)), pa.string()), _HEADER)
    ).decode()
    return (
        f'{_PROLOGUE}<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
        f"</sheetView></sheetViews><cols>{widths}</cols><sheetData><row>{header}</row>"
    )


def _cells(values: pd.Series) -> pa.Array:
    if pd.api.types.is_datetime64_any_dtype(values):
        days = (values.dt.tz_localize(None) - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
        style = _MOMENT if (days % 1 > 0).any() else _DATE
        return _concatenate(f'<c s="{style}"><v>', cell_texts(days), "</v></c>").fill_null("<c/>")
    texts = cell_texts(values)
    cells = _concatenate("<c><v>", texts, "</v></c>")
    if pd.api.types.is_float_dtype(values):
        is_number = pa.array(~np.isinf(values.to_numpy(float, na_value=np.nan)))
    else:
        # Cells passed through as typed are numbers again, unless that would lose a digit.
        is_number = pc.match_substring_regex(
            texts, r"^-?(0|[1-9]\d{0,10})(\.\d+([eE][-+]?\d\d?)?)?$"
        )
        # Face 1.10 must not come to look like face 1.1.
        padded = _concatenate(f'<c s="{_TWO_DECIMALS}"><v>', texts, "</v></c>")
        cells = pc.if_else(pc.match_substring_regex(texts, r"\.\d0$"), padded, cells)
    if not pc.all(is_number, min_count=0).as_py():
        cells = pc.if_else(is_number, cells, _text_cells(texts, _TEXT))
    return cells.fill_null("<c/>")


def _text_cells(texts: pa.Array, style: int) -> pa.Array:
    texts = pc.utf8_slice_codeunits(texts, 0, _EXCEL_CELL)
    for sign, escape in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        texts = pc.replace_substring(texts, sign, escape)
    # XML cannot hold control characters, and Excel would take _x0041_ for an escape.
    texts = pc.replace_substring_regex(texts, r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]", "")
    texts = pc.replace_substring_regex(texts, "_(x[0-9A-Fa-f]{4}_)", r"_x005F_\1")
    opening = f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">'
    return _concatenate(opening, texts, "</t></is></c>")


def _concatenate(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
