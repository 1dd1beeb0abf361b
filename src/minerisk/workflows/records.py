"""Finding predictions in the record, and laying them out a row each."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from minerisk.errors import InputError
from minerisk.monitoring.record import Entry, Record
from minerisk.tables.cells.dates import read_dates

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
    batch_of = np.cumsum([entry.n_rows for entry in entries]) // _ROWS_AT_A_TIME
    for places in pd.Series(batch_of).groupby(batch_of).indices.values():
        batch = [entries[place] for place in places]
        rows = record.read(batch, "rows")
        if row_id is not None:
            # A spreadsheet may have turned 007 into 7.
            ids = rows["row_id"].astype("str").str.strip().str.lstrip("0")
            wanted = ids == row_id.strip().lstrip("0")
            numbers = set(rows["entry"][wanted].tolist())
            if not (batch := [entry for entry in batch if entry.number in numbers]):
                continue
            kept = rows["entry"].isin(numbers)
            rows, wanted = (own[kept].reset_index(drop=True) for own in (rows, wanted))
        frame = _joined(_facts(batch), rows, *(record.read(batch, p) for p in ("cells", "answers")))
        yield frame if row_id is None else frame[wanted]


def _facts(entries: Sequence[Entry]) -> pd.DataFrame:
    """Categories, since each is repeated for every row of its entry."""
    facts = pd.DataFrame(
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
    ).astype("category")
    return facts.loc[facts.index.repeat([entry.n_rows for entry in entries])].reset_index(drop=True)


def _limit(limit: dict[str, object]) -> str:
    sides = {"at_or_above": "≥", "at_or_below": "≤"}
    ends = (f"{sign} {limit[side]:.12g}" for side, sign in sides.items() if side in limit)
    return f"{limit['indicator']} {' or '.join(ends)}"


def _joined(
    facts: pd.DataFrame, rows: pd.DataFrame, cells: pd.DataFrame, answers: pd.DataFrame
) -> pd.DataFrame:
    ours, names = {*facts, *rows, *answers}, {name: name for name in cells}
    for name in ours.intersection(names):
        while names[name] in ours or names[name] in cells:
            names[name] += " (input)"
    parts = [rows[["entry"]], facts, rows.drop(columns="entry"), cells.rename(columns=names)]
    return pd.concat([*parts, answers], axis="columns")


def _moment(flag: str, text: str) -> datetime:
    dates = read_dates(pa.array([text]))
    if dates.ambiguous or np.isnat(dates.values[0]):
        raise InputError(
            f"{flag} takes a date such as 2026-01-31 or '2026-01-31 08:30'; got {text!r}."
        )
    return pd.Timestamp(dates.values[0]).to_pydatetime()
