"""Finding predictions in the record, and laying them out a row each."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from minerisk.arrays import Bools
from minerisk.errors import InputError
from minerisk.monitoring.record import Entry, Record
from minerisk.tables.cells.dates import read_dates
from minerisk.tables.identifiers import is_id_name
from minerisk.tables.leaks.vocabulary import names_sites
from minerisk.tables.names import out_of_the_way
from minerisk.tables.writing import TableFile

_ROWS_AT_A_TIME = 50_000


def find_entries(
    record: Record, since: str | None = None, until: str | None = None, model: str | None = None
) -> list[Entry]:
    """The entries between two dates or times as a user types them, both included."""
    if not record.path.parent.is_dir():
        raise InputError(
            f"{record.path.parent.parent} is no workspace, so it has no record. Change to the "
            "folder that holds mlruns/."
        )
    if model and "@" in model:
        raise InputError(f"--model {model}: an alias moves. Give NAME, NAME/VERSION or a run id.")
    end = None
    if until:
        end = _moment("--until", until)
        end += timedelta(seconds=1) if ":" in until or "时" in until else timedelta(days=1)
    return record.entries(_moment("--since", since) if since else None, end, model)


def recorded_rows(
    record: Record, entries: Sequence[Entry], row_id: str | None = None
) -> Iterator[pd.DataFrame]:
    """Each row with its entry's facts, its cells as they were typed and its answer, in batches."""
    blocks, facts = record.blocks(entries), _facts(entries)
    batch_of = np.cumsum([block.n_rows for block in blocks]) // _ROWS_AT_A_TIME
    for places in pd.Series(batch_of).groupby(batch_of).indices.values():
        batch = [blocks[place] for place in places]
        rows, cells = record.read_blocks(batch, "rows"), record.read_blocks(batch, "cells")
        wanted = np.ones(len(rows), bool) if row_id is None else _named(row_id, rows, cells)
        if wanted.any():
            own = facts.loc[rows["entry"]].reset_index(drop=True)
            yield _joined(own, rows, cells, record.read_blocks(batch, "answers"))[wanted]


def export_rows(
    record: Record, entries: Sequence[Entry], row_id: str | None, output: TableFile
) -> int:
    """Gives the number of rows. With none, nothing is written."""
    # The header must name the columns of every batch, so they are read twice.
    shapes = [(len(own), list(own)) for own in recorded_rows(record, entries, row_id)]
    if shapes:
        columns = list(dict.fromkeys(name for _, names in shapes for name in names))
        batches = recorded_rows(record, entries, row_id)
        output.write_batches(batch.reindex(columns=columns) for batch in batches)
    return sum(length for length, _ in shapes)


def _named(wanted: str, rows: pd.DataFrame, cells: pd.DataFrame) -> Bools:
    """The rows with this id, or this site's name. A spreadsheet may have turned 007 into 7."""
    names = [name for name in map(str, cells) if is_id_name(name) or names_sites(name)]
    columns = [rows["row_id"], *(cells[name] for name in names)]
    keys = (own.astype("str").str.strip().str.lstrip("0") for own in columns)
    return np.any([own == wanted.strip().lstrip("0") for own in keys], axis=0)


def _facts(entries: Sequence[Entry]) -> pd.DataFrame:
    facts = [
        {
            "time": entry.time.isoformat(" "),
            "user": entry.user,
            "model": entry.model,
            "run_id": entry.run_id,
            "file": entry.file,
            "md5": entry.md5,
            "limits": "; ".join(map(_limit, entry.limits)),
        }
        for entry in entries
    ]
    return pd.DataFrame(facts, [entry.number for entry in entries], dtype="str")


def _limit(limit: dict[str, object]) -> str:
    sides = {"at_or_above": "≥", "at_or_below": "≤"}
    ends = (f"{sign} {limit[side]:.12g}" for side, sign in sides.items() if side in limit)
    return f"{limit['indicator']} {' or '.join(ends)}"


def _joined(
    facts: pd.DataFrame, rows: pd.DataFrame, cells: pd.DataFrame, answers: pd.DataFrame
) -> pd.DataFrame:
    names = out_of_the_way(cells.columns, {*facts, *rows, *answers})
    parts = [rows[["entry"]], facts, rows.drop(columns="entry"), cells.rename(columns=names)]
    return pd.concat([*parts, answers], axis="columns")


def _moment(flag: str, text: str) -> datetime:
    dates = read_dates(pa.array([text]))
    if dates.ambiguous or np.isnat(dates.values[0]):
        raise InputError(
            f"{flag} takes a date such as 2026-01-31 or '2026-01-31 08:30'; got {text!r}."
        )
    return pd.Timestamp(dates.values[0]).to_pydatetime()
