"""How a report names the files behind it."""

from minerisk.language import tr
from minerisk.tables.dataset import Source


def label(source: Source) -> str:
    """As `Source.label`, in the current language."""
    if source.sheet is None:
        return source.path
    return tr("{file}, sheet '{sheet}'", file=source.path, sheet=source.sheet)
