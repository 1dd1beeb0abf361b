"""CSV and its relatives: any encoding, and any of the usual separators."""

import csv
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from minerisk.errors import InputError
from minerisk.tables.dataset import Source
from minerisk.tables.names import option
from minerisk.tables.reading.grid import TOP_ROWS, Body, Cell, Grid, check_size

# From the likeliest. A table has too few words to rank encodings by.
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252", "cp1251"]
_SEPARATORS = "\t;,|，"
_MOST_SHORT_ROWS = 1000
_LINE = re.compile(rb"[^\r\n]+(?:\r*\n|\r)?|\r*\n|\r")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)


def read_delimited(data: bytes, source: Source) -> Grid:
    path = source.path
    data, encoding = _as_utf8(data, source)
    top = list(islice(_lines(data), TOP_ROWS))
    _check_is_table("".join(top), path)
    separator = _separator(top)

    def rows(count: int | None) -> list[list[Cell]]:
        return [list(row) for row in islice(_records(_lines(data), separator, path), count)]

    def body(skip: int) -> Body:
        return _body(data, separator, skip, path)

    ended = data.endswith((b"\r", b"\n"))
    guessed = not (source.encoding or encoding.startswith("utf"))
    notice = f"Read as {encoding}. If names look garbled, set {option('encoding', 'NAME')}."
    source = replace(source, encoding=encoding)
    return Grid(source, rows, body, (notice,) * guessed, ends_mid_line=not ended)


def _as_utf8(data: bytes, source: Source) -> tuple[bytes, str]:
    remedy = (
        f"Save it as xlsx or UTF-8 CSV, or name its encoding with {option('encoding', 'NAME')}."
    )
    if source.encoding:
        try:
            return data.decode(source.encoding).encode(), source.encoding
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"{source.path} cannot be read as {source.encoding}: {error}. {remedy}"
            ) from None
    # With no threshold, valid UTF-8 is never passed over because classes Ⅰ, Ⅱ, Ⅲ look garbled.
    match = min(
        charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=np.inf),
        key=lambda fit: (
            fit.encoding != "utf_8" and fit.chaos >= 1,
            _ENCODINGS.index(fit.encoding),
        ),
        default=None,
    )
    if match is None:
        raise InputError(
            f"{source.path} is not a CSV, Excel or Parquet table, "
            f"or has an unusual encoding. {remedy}"
        )
    return data if match.encoding == "utf_8" else match.output(), match.encoding.replace("_", "-")


def _check_is_table(top: str, path: str) -> None:
    if not top.strip():
        raise InputError(f"{path} is empty. Export the table again.")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", top)) > len(top) / 20:
        raise InputError(f"{path} is not a CSV, Excel or Parquet table. Save it as one.")
    if re.match(r'\s*(<[!?a-zA-Z]|\{\s*"|\[\s*[{\[]|%PDF|\{\\rtf)', top):
        raise InputError(
            f"{path} holds a web page, XML, JSON or a document, not a table. "
            "Open it in a spreadsheet and save it as xlsx or CSV."
        )


def _lines(data: bytes, ends: list[int] | None = None) -> Iterator[str]:
    """Line by line; `ends` gathers the byte at which each one ends."""
    start = len(BOM_UTF8) if data.startswith(BOM_UTF8) else 0
    for line in _LINE.finditer(data, start):
        if ends is not None:
            ends.append(line.end())
        yield line[0].decode()


def _records(lines: Iterator[str], separator: str, path: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"{path} is not CSV, or has an unclosed quote: {error}.") from None


def _separator(top: list[str]) -> str:
    """The mark that splits the most lines into one same number of cells."""
    if hint := _EXCEL_HINT.match(top[0]):
        return hint[1]
    lines = [re.sub(r'"[^"]*"', "x", line) for line in top]

    def support(mark: str) -> tuple[int, int]:
        counts = Counter(line.count(mark) for line in lines if mark in line)
        return max(((lines, cells) for cells, lines in counts.items()), default=(0, 0))

    # A decimal comma can be as regular as a separator, but it is not in the header, and it
    # comes later in the list.
    best = max(_SEPARATORS, key=lambda mark: support(mark)[0])
    spaced = sum(bool(re.fullmatch(r"\s*\S+( +[-+.\d]+)+\s*", line)) for line in lines)
    return " " if spaced > max(support(best)[0], len(lines) / 2) else best


def _body(data: bytes, separator: str, skip: int, path: str) -> Body:
    ends: list[int] = []
    records = _records(_lines(data, ends), separator, path)
    width = len(list(islice(records, skip))[-1])
    check_size(path, data.count(b"\n", ends[-1]) or data.count(b"\r", ends[-1]), width)
    if body := _even_body(data, ends[-1], separator, width):
        return body
    rows = list(records)
    lengths = np.fromiter(map(len, rows), np.intp, len(rows))
    check_size(path, len(rows), int(lengths.max(initial=0)))
    _check_quotes(rows, separator, width, skip, path)
    columns = [[cell or None for cell in cells] for cells in zip_longest(*rows)]
    return Body([pa.array(cells, pa.string()) for cells in columns], lengths)


def _even_body(data: bytes, start: int, separator: str, width: int) -> Body | None:
    """Arrow's fast parser, for the usual file, in which nearly every row has `width` cells."""
    quotes = data.find(b'"', start) >= 0
    if not separator.isascii() or separator == " ":
        return None
    if quotes and (f'{separator} "'.encode() in data or data.count(b'"', start) % 2):
        return None
    odd: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number - 1] = next(csv.reader([row.text], delimiter=separator), [])
        return "skip" if row.actual_columns < width and len(odd) <= _MOST_SHORT_ROWS else "error"

    names = [str(index) for index in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            # Only a single thread knows the number of the row that it sets aside.
            arrow_csv.ReadOptions(column_names=names, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quotes,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if not odd:
        return Body([column.combine_chunks() for column in table.columns])
    lengths = np.full(len(table) + len(odd), width)
    lengths[list(odd)] = [len(row) for row in odd.values()]
    padded = [
        {name: cell or None for name, cell in zip(names, row, strict=False)} for row in odd.values()
    ]
    table = pa.concat_tables([table, pa.Table.from_pylist(padded, table.schema)])
    places = np.argsort(np.argsort(lengths < width, kind="stable"))
    return Body([column.take(places).combine_chunks() for column in table.columns], lengths)


def _check_quotes(records: list[list[str]], mark: str, width: int, skip: int, path: str) -> None:
    """A quote that never closes swallows every row below it into the file's last cell."""
    last = records[-1][-1] if records and records[-1] else ""
    if any(line.count(mark) >= max(width - 1, 1) for line in last.splitlines()[1:]):
        raise InputError(
            f'{path}: a quote (") opens in row {skip + len(records)} and never closes. Remove it.'
        )
