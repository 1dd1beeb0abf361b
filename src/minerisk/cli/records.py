"""`minerisk records`: what was predicted, when, by whom and by which model."""

import argparse
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from minerisk.cli.terminal import format_table

if TYPE_CHECKING:
    import pandas as pd

    from minerisk.monitoring.record import Entry

_MOST_SHOWN = 50
_ENTRY_COLUMNS = ["entry", "time", "user", "model", "file", "rows", "alarm", "check", "clear"]
_ROW_COLUMNS = ["entry", "time", "user", "model", "row_id", "prediction", "verdict", "reason"]


def run(argv: list[str]) -> None:
    arguments = _parser().parse_args(argv)

    from minerisk.monitoring.record import Record
    from minerisk.notices import Notice
    from minerisk.tables.writing import TableFile
    from minerisk.workflows.records import export_rows, find_entries, recorded_rows

    output = arguments.output and TableFile(arguments.output, overwrite=arguments.overwrite)
    record = Record.of_workspace()
    entries = find_entries(record, arguments.since, arguments.until, arguments.model)
    nothing = "records.no_id" if entries and arguments.id else "records.none"
    if arguments.json:
        _print_json(recorded_rows(record, entries, arguments.id))
    if output:
        n_rows = export_rows(record, entries, arguments.id, output)
        kind = "records.wrote" if n_rows else nothing
        print(Notice(kind, n=n_rows, file=arguments.output), file=sys.stderr)
    if arguments.json or output:
        return
    if arguments.id is None:
        header, lines = _ENTRY_COLUMNS, list(map(_summary, entries))
    else:
        header, lines = _ROW_COLUMNS, _row_lines(recorded_rows(record, entries, arguments.id))
    if not lines:
        print(Notice(nothing), file=sys.stderr)
        return
    print(format_table(header, lines[-_MOST_SHOWN:]), flush=True)
    if len(lines) > _MOST_SHOWN:
        print(Notice("records.latest", shown=_MOST_SHOWN, n=len(lines)), file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minerisk records",
        description="List this workspace's runs of `predict`, or export their rows and answers.",
    )
    parser.add_argument("--since", metavar="DATE", help="from this day or time, as in 2026-01-31")
    parser.add_argument("--until", metavar="DATE", help="up to and including this day or time")
    parser.add_argument("--model", metavar="M", help="a name, NAME/VERSION or a run id")
    parser.add_argument("--id", metavar="ID", help="only the rows with this id or site")
    parser.add_argument("--json", action="store_true", help="print each row as JSON")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="write each row to a .csv, .tsv or .xlsx file"
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace the output even if it is not an earlier result of minerisk's",
    )
    return parser


def _summary(entry: "Entry") -> tuple[object, ...]:
    counts = [(entry.verdicts or {}).get(name, "") for name in ("alarm", "check", "clear")]
    time = f"{entry.time:%Y-%m-%d %H:%M:%S}"
    return entry.number, time, entry.user, entry.model, entry.file, entry.n_rows, *counts


def _row_lines(batches: "Iterable[pd.DataFrame]") -> list[tuple[object, ...]]:
    shown = (batch.reindex(columns=_ROW_COLUMNS).astype(object).fillna("") for batch in batches)
    return [row for batch in shown for row in batch.itertuples(index=False)]


def _print_json(batches: "Iterable[pd.DataFrame]") -> None:
    """One list, written a piece at a time so that a million rows need not fit in memory."""
    opening = "[\n"
    for batch in batches:
        for start in range(0, len(batch), 10_000):
            piece = batch.iloc[start : start + 10_000]
            text = piece.to_json(
                orient="records", lines=True, force_ascii=False, double_precision=15
            )
            sys.stdout.write(opening + text.rstrip("\n").replace("\n", ",\n"))
            opening = ",\n"
    print("[]" if opening == "[\n" else "\n]")
