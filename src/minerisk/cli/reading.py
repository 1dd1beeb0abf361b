"""The flags that say how a file is read, shared by the commands that take one."""

import argparse
from typing import Any


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("reading the file (each is found by itself unless given)")
    flags.add_argument("--sheet", metavar="NAME", help="a workbook's sheet, by name or from 1")
    flags.add_argument("--encoding", metavar="NAME", help="a text file's encoding, such as gbk")
    flags.add_argument(
        "--header-row", type=_row, metavar="N", help="the row of names, from 1, or none"
    )
    flags.add_argument("--decimal", metavar="{point,comma}", help="the decimal mark")
    flags.add_argument(
        "--bad-cells",
        choices=("error", "missing"),
        default="error",
        help="stop at a cell that is not a number (the default), or read it as a gap",
    )


def _row(word: str) -> int | str:
    return int(word) if word.isdecimal() else word.lower()


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those flags as keywords for `read_table`."""
    keys = ("sheet", "encoding", "header_row", "decimal", "bad_cells")
    return {key: getattr(arguments, key) for key in keys}
