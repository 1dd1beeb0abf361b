"""`minerisk template`: a blank standards table and judgement workbook for a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from minerisk.errors import InputError
from minerisk.language import tr
from minerisk.reports.score.workbooks import write_judgements, write_standards
from minerisk.results import Destination
from minerisk.risk.standards import Standards, known_order, read_standards
from minerisk.tables import Table, match_columns, read_table
from minerisk.tables.identifiers import is_counter, is_id_name
from minerisk.tables.leaks.vocabulary import date_part, names_sites

STANDARDS, JUDGEMENTS = "standards.xlsx", "judgements.xlsx"
_MOST_WORDS = 7


@dataclass(frozen=True)
class Templates:
    files: list[Path]
    indicators: list[str]
    roles: dict[str, str]
    """The columns that look like `data.id` and `data.time`, by those keys."""


def write_templates(
    path: str,
    folder: str,
    *,
    standards: str | None = None,
    ignore: Sequence[str] = (),
    overwrite: bool = False,
    **reading: Any,
) -> Templates:
    """Write both workbooks; or, given filled-in `standards`, the judgements for their groups.

    `reading` is passed to `read_table`.
    """
    names = [JUDGEMENTS] if standards else [STANDARDS, JUDGEMENTS]
    inputs = [path, standards] if standards else [path]
    output = Destination(folder, names, inputs=inputs, overwrite=overwrite)
    table = read_table(path, unused=ignore, **reading)
    ignored = match_columns(ignore, table.frame, f"--ignore: {path}")
    filled = read_standards(standards, table, {}) if standards else None
    if filled:
        found = [name for name, row in filled.rows.items() if row.weight is None]
    else:
        found = _indicators(table)
    indicators = [name for name in found if name not in ignored]
    if len(indicators) < 2:
        raise InputError(f"{standards or path} has fewer than two indicators to weigh.")
    with output.writing() as draft:
        write_judgements(draft / JUDGEMENTS, _matrices(indicators, filled))
        if not filled:
            notes = {name: _seen(table.frame[name]) for name in indicators}
            write_standards(draft / STANDARDS, notes)
    return Templates([output.folder / name for name in names], indicators, _roles(table))


def _roles(table: Table) -> dict[str, str]:
    frame = table.frame
    times = [name for name in frame if frame[name].dtype.kind == "M" or date_part(name)]
    texts = [name for name in frame if frame[name].dtype == "str" and not known_order(frame[name])]
    labels = [name for name in (*filter(names_sites, frame), *texts) if name not in times]
    found = {"data.id": labels, "data.time": times}
    return {key: names[0] for key, names in found.items() if names}


def _indicators(table: Table) -> list[str]:
    """Columns of numbers or of a few words, less those that name, date or count the rows."""
    frame, roles = table.frame, _roles(table).values()
    words = [
        name
        for name in frame
        if frame[name].dtype == "str" and frame[name].nunique() <= _MOST_WORDS
    ]
    numbers = [
        name
        for name in frame.select_dtypes("number")
        if not (is_counter(frame[name].to_numpy()) and frame[name].min() == 1)
    ]
    labels = {*roles, *filter(is_id_name, frame), *filter(names_sites, frame)}
    return [name for name in frame if name in {*words, *numbers} - labels]


def _seen(column: pd.Series) -> str:
    if column.isna().all():
        return tr("no values in your table")
    if column.dtype == "str":
        return tr("in your table: {words:listed}", words=column.dropna().unique())
    return tr("in your table: {low:g} to {high:g}", low=column.min(), high=column.max())


def _matrices(indicators: list[str], standards: Standards | None) -> list[tuple[str, list[str]]]:
    """Those that an expert must fill in. An indicator without a group stands beside the groups."""
    groups: dict[str, list[str]] = {}
    for name in indicators:
        groups.setdefault((standards.rows[name].group if standards else "") or name, []).append(
            name
        )
    if len(groups) in (1, len(indicators)):
        return [("indicators", indicators)]
    within = [(group, members) for group, members in groups.items() if len(members) > 1]
    return [("groups", list(groups)), *within]
