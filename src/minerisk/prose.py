"""Lists and counts, as they are written in messages."""

from collections.abc import Iterable, Sequence

_MORE = " and {n:,} more"


def listed(items: Iterable[object], limit: int = 8, *, more: str = _MORE) -> str:
    """The first few items, and how many `more` there are."""
    items = list(items)
    rest = more.format(n=len(items) - limit) if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + rest


def in_lines(first: Sequence[str], total: int) -> str:
    """The first few of `total` items, each indented on a new line, and how many more there are."""
    more = [f"and {total - len(first):,} more"] if total > len(first) else []
    return "".join(f"\n  {line}" for line in (*first, *more))


def quoted(names: Iterable[object], limit: int = 12, *, more: str = _MORE) -> str:
    return listed((f"'{name}'" for name in names), limit, more=more)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
