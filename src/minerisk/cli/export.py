"""`minerisk export`: figures and tables for a paper."""

import argparse
from collections.abc import Sequence
from pathlib import Path


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk export",
        description="Write a report's figures as PNG and PDF, and its tables as LaTeX and xlsx.",
    )
    parser.add_argument(
        "source",
        nargs="?",
        metavar="RUN_ID|FOLDER",
        help="a run, a sweep or an output folder (default: the latest training run or sweep)",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="default: a new folder in outputs/"
    )
    parser.add_argument(
        "--width",
        type=float,
        metavar="MM",
        help="of every figure (default: the narrowest of 90, 140 and 190 that keeps text at 7 pt)",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files there that are not minerisk's"
    )
    args = parser.parse_args(argv)
    if args.width is not None and not 30 <= args.width <= 300:
        parser.error("--width is in millimetres, from 30 to 300")

    from minerisk.workflows.export import export

    exported = export(args.source, args.output, width=args.width, overwrite=args.overwrite)
    for name, width in exported.figures.items():
        print(f"{name}.png, .pdf ({width:g} mm wide)")
    for name in exported.tables:
        print(f"{name}.tex, .xlsx")
    print(f"Folder: {exported.folder}")
