"""`minerisk monitor`: drift, and the champion's scores in service."""

import argparse
import json
from datetime import datetime
from pathlib import Path

from minerisk.cli.reading import add_reading_flags, reading_options
from minerisk.cli.terminal import format_table

NOT_OK = 4


def run(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="minerisk monitor",
        description="Check whether the readings have drifted, and whether the model errs more than "
        f"it promised. Run it as often as you like. An alert exits with status {NOT_OK}.",
    )
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="the log, with the outcomes known so far (default: only the recorded readings)",
    )
    parser.add_argument("--model", metavar="M", help="as for predict (default: the only champion)")
    parser.add_argument(
        "--since", type=_day, metavar="DATE", help="leave out earlier rows, as after a repair"
    )
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parser.add_argument("--output", type=Path, metavar="FOLDER", help="where to write the report")
    add_reading_flags(parser)
    arguments = parser.parse_args(argv)

    from minerisk.reports.monitor import conclude, scores_table
    from minerisk.workflows.monitor import monitor

    options = {key: getattr(arguments, key) for key in ("model", "since", "output")}
    done = monitor(arguments.file, **options, **reading_options(arguments))
    if arguments.json:
        summary = done.findings.summary() | {"report": done.report and str(done.report)}
        print(json.dumps(summary, indent=2, ensure_ascii=False))
    else:
        conclusion = conclude(done.findings)
        print(
            conclusion.headline,
            *conclusion.details,
            *conclusion.cautions,
            *conclusion.notes,
            sep="\n",
        )
        if table := scores_table(done.findings):
            print(f"\n{format_table(table.header, table.rows)}")
        if done.report:
            print(f"\nReport: {done.report}")
    return 0 if done.findings.assessment.status == "ok" else NOT_OK


def _day(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        raise argparse.ArgumentTypeError(f"write it as 2026-01-31; got {text!r}") from None
