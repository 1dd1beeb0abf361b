"""The prediction record: what was predicted, when, by whom and by which model.

It is one SQLite file, so an entry is there whole or not at all, whatever is killed or runs beside
it. Format 1 (`PRAGMA user_version`) has two tables, which every later release must read:

- `entries(number, facts)`: an `Entry` as JSON. Unknown facts are ignored.
- `parts(entry, part, start, data)`: an entry's rows from `start`, as an Arrow IPC stream.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from minerisk.errors import InputError
from minerisk.monitoring.packed import PackedRows, unpacked
from minerisk.user import current_user
from minerisk.workspace import find_workspace, lasting

FORMAT_VERSION = 1
Part = Literal["rows", "cells", "inputs", "answers"]
"""Each row's number and id; its cells as typed; the model's inputs as read; and its answer."""

_WAIT_SECONDS = 30
_TABLES = {
    "entries": "number INTEGER PRIMARY KEY, facts TEXT NOT NULL",
    "parts": "entry INTEGER, part TEXT, start INTEGER, data BLOB, PRIMARY KEY (entry, part, start)",
}


@dataclass(frozen=True)
class Entry:
    """One run of `predict`."""

    time: datetime
    """On the clock of the machine that predicted, with its offset from UTC."""
    user: str
    model: str
    """`models:/NAME/VERSION`, or else the run or the folder as it was named."""
    file: str
    md5: str
    n_rows: int
    run_id: str | None = None
    model_hash: str = ""
    """The same for every copy of the model, wherever it is kept."""
    verdicts: dict[str, int] | None = None
    limits: list[dict[str, Any]] = field(default_factory=list)
    """Those in force: the model's own, and any that were added for this run."""
    number: int = 0
    """Its place in the record, from 1; 0 until it is recorded."""

    @classmethod
    def now(cls, **facts: Any) -> Self:
        return cls(datetime.now().astimezone().replace(microsecond=0), current_user(), **facts)

    def is_by(self, model: str) -> bool:
        """Whether `model` is its name, its NAME/VERSION, or the start of its run's id."""
        wanted, own = (name.removeprefix("models:/") for name in (model, self.model))
        return wanted in (own, own.rpartition("/")[0]) or (self.run_id or "").startswith(wanted)


class RowBlock(NamedTuple):
    entry: int
    start: int
    n_rows: int


@dataclass(frozen=True)
class Record:
    """An append-only file of entries. One that does not exist yet is empty.

    Parameters
    ----------
    path : Path
    """

    path: Path

    @classmethod
    def of_workspace(cls) -> Self:
        return cls(Path(lasting(str(find_workspace()))) / "mlruns" / "records.db")

    def append(self, entry: Entry, parts: Mapping[Part, PackedRows]) -> Entry:
        """Gives the entry with its number. InputError, and no change, if it cannot be written."""
        facts = asdict(entry) | {"time": entry.time.isoformat()}
        del facts["number"]
        with self._connected() as database:
            database.execute("BEGIN IMMEDIATE")
            if not self._version(database):
                _create(database)
            added = database.execute("INSERT INTO entries (facts) VALUES (?)", [json.dumps(facts)])
            rows = [
                (added.lastrowid, part, start, block)
                for part, packed in parts.items()
                for start, block in packed.blocks.items()
            ]
            database.executemany("INSERT INTO parts VALUES (?, ?, ?, ?)", rows)
            database.execute("COMMIT")
        return replace(entry, number=added.lastrowid or 0)

    def entries(
        self, since: datetime | None = None, until: datetime | None = None, model: str | None = None
    ) -> list[Entry]:
        """Oldest first.

        Parameters
        ----------
        since, until : datetime, optional
            The first moment, and the one after the last, on the clock that each entry was made by.
        model : str, optional
            See `Entry.is_by`.
        """
        if not self.path.exists():
            return []
        with self._connected() as database:
            query = "SELECT number, facts FROM entries ORDER BY number"
            found = database.execute(query).fetchall() if self._version(database) else []
        first, end = ((own and own.replace(tzinfo=None)) for own in (since, until))
        return [
            entry
            for entry in (_entry(*row) for row in found)
            if (first or datetime.min) <= entry.time.replace(tzinfo=None) < (end or datetime.max)
            and (not model or entry.is_by(model))
        ]

    def read(self, entries: Iterable[Entry], part: Part) -> pd.DataFrame:
        """One part of these entries' rows, in the same order for each. "rows" also has `entry`."""
        return self.read_blocks(self.blocks(entries), part)

    def blocks(self, entries: Iterable[Entry]) -> list[RowBlock]:
        """The pieces in which these entries are stored, for reading a long record bit by bit."""
        if not (wanted := {entry.number: entry.n_rows for entry in entries}):
            return []
        query = "SELECT start FROM parts WHERE entry = ? AND part = 'rows' ORDER BY start"
        with self._connected() as database:
            return [
                RowBlock(number, start, end - start)
                for number, n_rows in wanted.items()
                for start, end in pairwise([*chain(*database.execute(query, [number])), n_rows])
            ]

    def read_blocks(self, blocks: Sequence[RowBlock], part: Part) -> pd.DataFrame:
        if not blocks:
            return pd.DataFrame()
        # Arrow joins the many small tables of one model far faster than pandas does.
        alike = groupby(self._tables(blocks, part), lambda table: table.schema)
        frames = [pa.concat_tables(tables).combine_chunks().to_pandas() for _, tables in alike]
        frame = pd.concat(frames, ignore_index=True)
        if part == "rows":
            numbers, _, lengths = zip(*blocks, strict=True)
            frame.insert(0, "entry", np.repeat(numbers, lengths))
        return frame

    def _tables(self, blocks: Sequence[RowBlock], part: Part) -> Iterator[pa.Table]:
        query = "SELECT data FROM parts WHERE entry = ? AND part = ? AND start = ?"
        with self._connected() as database:
            # A query for each block holds the lock briefly, so a long read delays no `predict`.
            for block in blocks:
                for (data,) in database.execute(query, [block.entry, part, block.start]).fetchall():
                    yield unpacked(data)

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            opened = sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)
            with closing(opened) as database:
                yield database
        except (sqlite3.Error, pa.ArrowException, OSError) as error:
            raise InputError(
                f"the prediction record {self.path} cannot be used: {error}."
            ) from None

    def _version(self, database: sqlite3.Connection) -> int:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise InputError(
                f"the prediction record {self.path} has format {version}, and this release knows "
                f"formats up to {FORMAT_VERSION}. Upgrade minerisk."
            )
        return int(version)


def _create(database: sqlite3.Connection) -> None:
    for table, columns in _TABLES.items():
        database.execute(f"CREATE TABLE {table} ({columns})")
        for change in ("UPDATE", "DELETE"):
            database.execute(
                f"CREATE TRIGGER no_{change}_{table} BEFORE {change} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'the prediction record is append-only'); END"
            )
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _entry(number: int, text: str) -> Entry:
    facts = json.loads(text)
    known = {own.name: facts[own.name] for own in fields(Entry) if own.name in facts}
    known["time"] = datetime.fromisoformat(known["time"])
    return Entry(**known, number=number)
