"""`minerisk template`: a blank standards table and judgement workbook for a table's columns."""

from collections.abc import Sequence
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

STANDARDS, JUDGEMENTS = "standards.xlsx", "judgements.xlsx"
_MOST_WORDS = 7


def write_templates(
    path: str,
    folder: str,
    *,
    standards: str | None = None,
    ignore: Sequence[str] = (),
    overwrite: bool = False,
    **reading: Any,
) -> tuple[list[Path], list[str]]:
    """Write both workbooks; or, given filled-in `standards`, the judgements for their groups.

    Returns the files, and the indicators in them. `reading` is passed to `read_table`.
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
    return [output.folder / name for name in names], indicators


def _indicators(table: Table) -> list[str]:
    """Columns of numbers or of a few words, less those that name or count the rows."""
    frame = table.frame
    texts = [name for name in frame if frame[name].dtype == "str"]
    label = next((name for name in texts if not known_order(frame[name])), None)
    words = [name for name in texts if name != label and frame[name].nunique() <= _MOST_WORDS]
    numbers = [
        name
        for name in frame.select_dtypes("number")
        if not (is_counter(frame[name].to_numpy()) and frame[name].min() == 1)
    ]
    return [name for name in frame if name in {*words, *numbers} and not is_id_name(name)]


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
