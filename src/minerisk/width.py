"""How wide text is in a terminal or a spreadsheet."""

from unicodedata import east_asian_width


def text_width(text: str) -> int:
    """In columns, of which a Chinese character takes two."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
