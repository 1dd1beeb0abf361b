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
_ROW_COLUMNS = ("entry", "time", "user", "model", "row_id", "prediction", "verdict", "reason")


def run(argv: list[str]) -> None:
    arguments = _parser().parse_args(argv)

    import pandas as pd

    from minerisk.monitoring.record import Record
    from minerisk.notices import Notice
    from minerisk.tables.writing import TableFile
    from minerisk.workflows.records import find_entries, recorded_rows

    output = arguments.output and TableFile(arguments.output, overwrite=arguments.overwrite)
    record = Record.of_workspace()
    entries = find_entries(record, arguments.since, arguments.until, arguments.model)
    if arguments.json:
        _print_json(recorded_rows(record, entries, arguments.id))
    if arguments.json and not output:
        return
    header: tuple[str, ...]
    if not (output or arguments.id):
        total = len(entries)
        header = ("entry", "time", "user", "model", "file", "rows", "alarm", "check", "clear")
        lines = map(_summary, entries[-_MOST_SHOWN:])
    else:
        batches = list(recorded_rows(record, entries, arguments.id))
        rows = pd.concat(batches, ignore_index=True) if batches else pd.DataFrame()
        total, header = len(rows), tuple(name for name in _ROW_COLUMNS if name in rows)
        lines = iter(rows[-_MOST_SHOWN:][list(header)].astype(object).fillna("").to_numpy())
    if not total:
        print(Notice("records.none"), file=sys.stderr)
    elif output:
        output.write(rows)
        print(Notice("records.wrote", n=total, file=arguments.output), file=sys.stderr)
    else:
        print(format_table(header, lines), flush=True)
        if total > _MOST_SHOWN:
            print(Notice("records.latest", shown=_MOST_SHOWN, n=total), file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minerisk records",
        description="List this workspace's runs of `predict`, or export their rows and answers.",
    )
    parser.add_argument("--since", metavar="DATE", help="from this day or time, as in 2026-01-31")
    parser.add_argument("--until", metavar="DATE", help="up to and including this day or time")
    parser.add_argument("--model", metavar="M", help="a name, NAME/VERSION or a run id")
    parser.add_argument("--id", metavar="ID", help="only the rows with this id")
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
