"""`minerisk inspect`: show how a file is read."""

import argparse
import json
import logging
from dataclasses import asdict
from typing import TYPE_CHECKING

from minerisk.cli.reading import add_reading_flags, reading_options
from minerisk.cli.terminal import format_table
from minerisk.errors import InputError

if TYPE_CHECKING:
    from minerisk.workflows.inspect import InspectedColumn, Inspection

_CELLS_SHOWN = 5


def run(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk inspect",
        description="Show how a table is read: each column's type, gaps, values, doubtful cells "
        "and role in training.",
    )
    parser.add_argument("file", metavar="FILE", help="a CSV, TSV, xlsx, xls or Parquet file")
    parser.add_argument(
        "--target", metavar="COLUMN", help="the column to predict, on which some roles depend"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_reading_flags(parser)
    arguments = parser.parse_args(argv)

    from minerisk.workflows.inspect import inspect_file

    found = inspect_file(arguments.file, target=arguments.target, **reading_options(arguments))
    if arguments.json:
        columns = [asdict(column) for column in found.columns]
        print(
            json.dumps({"n_rows": found.n_rows, "columns": columns}, ensure_ascii=False, indent=2)
        )
    else:
        print(*_sections(found), sep="\n\n", flush=True)
    for notice in found.notices:
        logging.getLogger(__name__).info(notice)
    if found.faults:
        raise InputError("\n".join(found.faults))


def _sections(found: "Inspection") -> list[str]:
    source = found.source
    facts = {
        "file": source.path,
        "encoding": source.encoding,
        "sheet": source.sheet,
        "header row": source.header_row or "none",
        "rows": f"{found.n_rows:,}",
        "gaps": f"{sum(column.missing for column in found.columns):,}",
    }
    header = ("column", "type", "role", "gaps", "mean", "values")
    sections = [
        "\n".join(f"{key:12}{value}" for key, value in facts.items() if value),
        format_table(header, map(_summary, found.columns)),
    ]
    if reasons := [(own.name, own.role, own.reason) for own in found.columns if own.reason]:
        sections.append(format_table(("column", "role", "why"), reasons))
    if doubts := [_doubts(column) for column in found.columns if column.n_doubtful]:
        sections.append(format_table(("column", "doubtful", "cells"), doubts))
    return sections


def _summary(column: "InspectedColumn") -> tuple[object, ...]:
    if column.classes:
        values = ", ".join(f"{label} ({count:,})" for label, count in column.classes.items())
    else:
        ends = (end if isinstance(end, str) else f"{end:.6g}" for end in column.range or ())
        values = " to ".join(ends)
    mean = "" if column.mean is None else f"{column.mean:.6g}"
    return column.name, column.type, column.role, column.missing, mean, values


def _doubts(column: "InspectedColumn") -> tuple[object, ...]:
    cells = [f"{own['cell'][:40]!r} (row {own['row']})" for own in column.doubtful[:_CELLS_SHOWN]]
    more = ", ..." if column.n_doubtful > len(cells) else ""
    return column.name, f"{column.n_doubtful:,}", ", ".join(cells) + more
