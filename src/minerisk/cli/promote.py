"""`minerisk promote`: the gate, the registry and the `champion` alias."""

import argparse
import re
import shlex
from collections.abc import Sequence


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk promote",
        description="Make a run the champion, if it beats the baseline and the present champion. "
        "A refusal exits with status 3.",
    )
    parser.add_argument(
        "run_id",
        nargs="?",
        metavar="RUN_ID",
        help="a run, or a sweep for its best run (default: whichever was started last)",
    )
    parser.add_argument("--name", help="the registered model (default: the data set's name)")
    parser.add_argument(
        "--level",
        type=float,
        default=0.75,
        metavar="P",
        help="how likely it must be that the run is better than the champion (default: 0.75)",
    )
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        metavar="COLUMN",
        help="compare the champion without this column, which leaked or is no longer measured",
    )
    parser.add_argument("--force", action="store_true", help="override the gate; needs --reason")
    parser.add_argument("--reason", metavar="TEXT", help="why, for the history")
    args = parser.parse_args(argv)

    from minerisk.reports.gate import listing
    from minerisk.workflows.promote import promote

    move = promote(**vars(args))
    event = move.event
    status = f"the champion of {move.name}, as version {event.version}"
    if not move.made:
        print(f"Run {event.run_id} is already {status}. Nothing changed.")
        return
    print(f"Run {event.run_id} is now {status}{', by force' if event.forced else ''}.")
    print(listing(event.checks))
    reference = f"models:/{move.name}@champion"
    if not re.fullmatch(r"[\w.\-]+", move.name):
        reference = shlex.quote(reference)
    print(f"Predict with: minerisk predict FILE --model {reference}")
