"""`--lang CODE`, which every command takes, and `lang=CODE` among a command's overrides."""

import argparse

_WITH_OVERRIDES = ("train", "score", "imputers")


def split_language(command: str, words: list[str]) -> tuple[str | None, list[str]]:
    """The language that was asked for, if any, and the command's other words."""
    if command in _WITH_OVERRIDES:
        words = [f"--{word}" if word.startswith("lang=") else word for word in words]
    parser = argparse.ArgumentParser(f"minerisk {command}", add_help=False, allow_abbrev=False)
    parser.add_argument("--lang")
    asked, others = parser.parse_known_args(words)
    return asked.lang, others
