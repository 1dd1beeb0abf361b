"""CSV and its relatives: any of the usual encodings and separators."""

import re
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from dataclasses import replace

import charset_normalizer
import numpy as np
import pyarrow as pa
from pyarrow import csv

from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.tables.dataset import Source
from minerisk.tables.names import option
from minerisk.tables.reading.sheet import TOP_ROWS, Sheet, arrow_sheet, check_size

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
# A decimal comma can be as regular as a separator, so it comes late.
_MARKS = ("\t", ";", ",", "|", "，")
_SPACES = ("  +", " +")
_NOT_A_TABLE = (
    r'(?i)\s*(<[!?]|<(html|head|body|meta|table|div|style)|\{\s*"|\[\s*[{\[]|%PDF|\{\\rtf)'
)


def read_delimited(data: bytes, source: Source) -> Sheet:
    path = source.path
    data, encoding = _as_utf8(data, source)
    data = data.removeprefix(BOM_UTF8)
    top = data[: 2**18].decode(errors="ignore")
    if not top.strip():
        raise InputError(f"{path} is empty. Export the table again.")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", top)) > len(top) / 20:
        raise InputError(f"{path} is not a CSV, Excel or Parquet table. Save it as one.")
    if re.match(_NOT_A_TABLE, top):
        raise InputError(
            f"{path} holds a web page, XML, JSON or a document, not a table. "
            "Open it in a spreadsheet and save it as xlsx or CSV."
        )
    mark, width = _separator(top.splitlines()[:TOP_ROWS])
    if mark not in _MARKS[:-1]:
        # The parser splits at one ASCII character.
        pattern = rf'("[^"\r\n]*")|{mark}'.encode()
        trimmed = re.sub(rb"(?m)^ +| +(?=\r?$)", b"", data)
        data, mark = re.sub(pattern, lambda found: found[1] or b"\t", trimmed), "\t"
    elif f'{mark} "' in top:
        data = re.sub(rf'("[^"]*")|(?<=[{mark}\n]) +(?=")|^ +'.encode(), rb"\1", data)
    table, lengths = _parse(data, mark, width, path)
    last = next((cell for cell in reversed(table[-1:].to_pylist()[0].values()) if cell), "")
    if any(line.count(mark) >= max(width - 1, 1) for line in last.splitlines()[1:]):
        raise InputError(f'{path}: a quote (") opens in row {len(table)} and never closes.')
    sure = source.encoding or encoding.startswith("utf")
    return replace(
        arrow_sheet(replace(source, encoding=encoding), table, lengths),
        notices=() if sure else (Notice("reading.encoding", encoding=encoding),),
        ends_mid_line=not data.endswith((b"\r", b"\n")),
    )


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
    # Headers such as Δh2 look garbled to the test of prose, and valid UTF-8 would lose. With a
    # sample of one byte there is no such test, and the strictest encoding that fits the file wins.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, cp_isolation=_ENCODINGS
    ).best()
    if match is None:
        raise InputError(
            f"{source.path} is not a CSV, Excel or Parquet table, "
            f"or has an unusual encoding. {remedy}"
        )
    return data if match.encoding == "utf_8" else match.output(), match.encoding.replace("_", "-")


def _separator(top: list[str]) -> tuple[str, int]:
    """The mark that splits the most lines into one same number of cells, and that number."""
    lines = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in top]

    def support(mark: str) -> tuple[int, int]:
        widths = (len(re.split(mark.replace("|", "[|]"), line)) for line in lines)
        counts = Counter(width for width in widths if width > 1)
        return max(((count, width) for width, count in counts.items()), default=(0, 1))

    best = max(_MARKS, key=lambda mark: support(mark)[0])
    spaced = [line for line in lines if " " in line and not any(mark in line for mark in _MARKS)]
    numbered = sum(bool(re.search(r"(^| )[-+]?[\d.]+( |$)", line)) for line in spaced)
    if numbered > support(best)[0] and 2 * len(spaced) > sum(map(bool, lines)):
        best = max(_SPACES, key=support)
    return best, support(best)[1]


def _parse(data: bytes, mark: str, width: int, path: str) -> tuple[pa.Table, Ints]:
    """All the rows as text, and their lengths. Arrow takes the rows of one length at a time."""
    others: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: csv.InvalidRow) -> str:
        others[row.actual_columns][row.number - 1] = row.text
        return "skip"

    def rows_of(text: bytes, length: int) -> pa.Table:
        check_size(path, 1, length)
        names = [str(index) for index in range(length)]
        return csv.read_csv(
            pa.BufferReader(text),
            # Only a single thread knows the number of the row that it sets aside.
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(
                delimiter=mark,
                newlines_in_values=b'"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )

    try:
        tables = [rows_of(data, width)]
        tables += [rows_of("\n".join(own.values()).encode(), n) for n, own in [*others.items()]]
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is not CSV, or has an unclosed quote: {error}.") from None
    lengths = np.full(sum(map(len, tables)), width)
    check_size(path, len(lengths), max([width, *others]))
    if not others:
        return tables[0], lengths
    for length, own in others.items():
        lengths[list(own)] = length
    places = np.concatenate([np.flatnonzero(lengths == length) for length in (width, *others)])
    return pa.concat_tables(tables, promote_options="default").take(np.argsort(places)), lengths
