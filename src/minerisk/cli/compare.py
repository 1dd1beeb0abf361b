"""`minerisk compare`: a leaderboard and pairwise tests."""

import argparse
import json
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from minerisk.cli.terminal import format_table

if TYPE_CHECKING:
    from minerisk.workflows.compare import Comparison


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk compare",
        description="Rank runs on their held-out rows, and test which of them really differ.",
    )
    parser.add_argument(
        "run_ids",
        nargs="*",
        metavar="RUN_ID",
        help="train runs or sweeps, by the start of their ids (default: the latest sweep)",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--metric", help="rank by this metric, not the one the runs were tuned for")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FOLDER",
        help="where comparison.json and report.html go (default: a new folder in outputs/)",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files there that are not minerisk's"
    )
    args = parser.parse_intermixed_args(argv)

    from minerisk.workflows.compare import compare, comparison_output

    output = comparison_output(args.output, overwrite=args.overwrite)
    record = compare(args.run_ids, output=output, metric=args.metric)
    if args.json:
        print(json.dumps(record.summary, indent=2, ensure_ascii=False))
    else:
        show(record)


def show(record: "Comparison") -> None:
    from minerisk.evaluation.leaderboard import ALL_PAIRS_UP_TO
    from minerisk.reports.comparison import factors, text

    if len(record.sets) > 1:
        print(_wrapped(text.separate_sets(record.sets)), end="\n\n")
    for ranked in record.sets:
        board, pairs = text.leaderboard_table(ranked), text.pairs_table(ranked)
        print(ranked.title, format_table(board.header, board.rows), sep="\n\n", end="\n\n")
        # In a large sweep the pairs would repeat the leaderboard, line for line.
        if 1 < len(ranked.board.standings) <= ALL_PAIRS_UP_TO:
            print(format_table(pairs.header, pairs.rows), pairs.caption, sep="\n", end="\n\n")
        if effects := factors.effects_table(ranked):
            print(format_table(effects.header, effects.rows), end="\n\n")
        sentences = text.findings(ranked) + factors.advice(ranked) + text.cautions(ranked)
        print(*map(_wrapped, sentences), sep="\n", end="\n\n")
    if record.across:
        ranks = factors.ranks_table(record.across)
        finding = _wrapped(factors.ranks_finding(record.across))
        print(format_table(ranks.header, ranks.rows), finding, sep="\n\n", end="\n\n")
    print(f"Report: {record.folder / 'report.html'}")
    print(f"UI:     {record.link or f'`minerisk ui {record.run_id[:8]}`'}")
    print(f"Paper:  `minerisk export {record.run_id[:8]}` writes its figures and tables")


def _wrapped(sentence: str) -> str:
    return textwrap.fill(sentence, 100, break_on_hyphens=False, break_long_words=False)
