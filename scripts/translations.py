"""Brings the Chinese catalogue up to date with the source, and lists what is left to translate.

Run `python -m scripts.translations`, fill in each empty msgstr in the .po file, and run it again.
"""

import ast
import sys
import tomllib
from collections.abc import Iterator

import polib

from minerisk.evaluation.metrics import METRICS
from minerisk.language import LOCALES
from minerisk.notices import ENGLISH_ONLY, WORDING

CATALOGUE = LOCALES / "zh/LC_MESSAGES/minerisk.po"
PACKAGE = LOCALES.parents[1]


def messages() -> dict[str, str]:
    """Each message, with the first file that has it."""
    labels = [text for metric in METRICS.values() for text in (metric.label, metric.direction)]
    found = dict.fromkeys(labels, "evaluation/metrics.py")
    for file in sorted([*PACKAGE.rglob("*.py"), *WORDING.glob("*.toml")]):
        text = file.read_text("utf-8")
        if file.suffix == ".py":
            own = list(_marked(text, file.name))
        else:
            own = [] if file.stem in ENGLISH_ONLY else list(tomllib.loads(text).values())
        for message in own:
            found.setdefault(message, file.relative_to(PACKAGE).as_posix())
    return found


def updated() -> polib.POFile:
    """The catalogue with the source's messages and no others, each as it was translated."""
    old, new = polib.pofile(CATALOGUE), polib.POFile(wrapwidth=0)
    new.header, new.metadata = old.header, old.metadata
    known = {entry.msgid: entry.msgstr for entry in old.translated_entries()}
    for message, file in messages().items():
        entry = polib.POEntry(msgid=message, msgstr=known.get(message, ""))
        entry.occurrences = [(file, "")]
        new.append(entry)
    return new


def _marked(source: str, name: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("tr", "translatable"):
            message = node.args[0]
            choices = (
                [message.body, message.orelse] if isinstance(message, ast.IfExp) else [message]
            )
            for choice in choices:
                if isinstance(choice, ast.JoinedStr | ast.BinOp):
                    raise SystemExit(f"{name}:{node.lineno}: give tr one literal, and its facts.")
                if isinstance(choice, ast.Constant):
                    yield str(choice.value)


if __name__ == "__main__":
    catalogue = updated()
    catalogue.save(CATALOGUE, newline="\n")
    catalogue.save_as_mofile(CATALOGUE.with_suffix(".mo"))
    for entry in (missing := catalogue.untranslated_entries()):
        print(f"{entry.occurrences[0][0]}: {entry.msgid}")
    sys.exit(f"{len(missing)} to translate in {CATALOGUE}" if missing else 0)
