"""`minerisk history`: who moved the champion, when, on which data and on what evidence."""

import argparse
import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from minerisk.promotion.registry import Event


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk history",
        description="List promotions and rollbacks, oldest first, with their data and evidence.",
    )
    parser.add_argument("--name", help="the registered model (default: all of them)")
    parser.add_argument("--json", action="store_true", help="print the events as JSON")
    args = parser.parse_args(argv)

    from minerisk.workflows.promote import history

    models = history(args.name)
    if args.json:
        rows = [
            {"name": name} | each.as_json() for name, events in models.items() for each in events
        ]
        print(json.dumps(rows, indent=2, ensure_ascii=False))
        return
    paragraphs = []
    for name, events in models.items():
        version = events[-1].version if events else None
        paragraphs.append(f"{name}: {f'version {version} is the' if version else 'no'} champion")
        paragraphs += ["\n".join(_lines(event)) for event in events]
    print(*paragraphs, sep="\n\n")


def _lines(event: "Event") -> Iterator[str]:
    from minerisk.reports.gate import listing

    if event.time is None:
        moved = f"moved to version {event.version}" if event.version else "removed"
        yield f"The alias was {moved} outside minerisk, with no gate."
    else:
        verb = "rolled back to" if event.action == "rollback" else "promoted"
        yield (
            f"{datetime.fromisoformat(event.time).astimezone():%Y-%m-%d %H:%M:%S %z}  {event.user} "
            f"{verb} version {event.version}{' BY FORCE' if event.forced else ''}"
            + (f", replacing version {event.previous}" if event.previous else "")
        )
    facts = {
        "reason": event.reason,
        "run": event.run_id,
        "data": event.data_path,
        "MD5": event.data_md5,
        "commit": "none: the data were not versioned"
        if event.data_unversioned
        else event.git_commit,
    }
    yield from (f"  {label:6}  {value}" for label, value in facts.items() if value)
    if event.checks:
        yield listing(event.checks)
