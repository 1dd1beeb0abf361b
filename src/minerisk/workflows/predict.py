"""Predicting the rows of a user's file with a stored model."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import pandas as pd

from minerisk.api.locating import NamedModel
from minerisk.api.locating import open_model as open_model
from minerisk.errors import InputError
from minerisk.monitoring.predictions import Predictions
from minerisk.monitoring.record import Entry, Record
from minerisk.notices import Notice
from minerisk.persistence.model_format import Model
from minerisk.tables import Table, match_columns
from minerisk.tables.cells.dates import looks_like_dates
from minerisk.tables.cells.notation import stated_unit
from minerisk.tables.limits import Limit
from minerisk.tables.reading.layout import Layout
from minerisk.tables.table import read_layout, type_table
from minerisk.tables.units import StatedUnit

logger = logging.getLogger(__name__)


def predict_file(model: Model, path: str | Path, **options: Any) -> pd.DataFrame:
    """The file's columns as they were typed, followed by the model's. See `predictions_for`."""
    return predictions_for(model, path, **options).frame


def predictions_for(
    model: Model,
    path: str | Path,
    *,
    explain: bool = False,
    limits: str | None = None,
    rename: Mapping[str, str] | None = None,
    bad_cells: str = "error",
    **reading: Any,
) -> Predictions:
    """Predict each row of a file.

    Parameters
    ----------
    explain : bool
        Add what drove each prediction.
    limits : path, optional
        Critical values, which add to the model's own or tighten them.
    rename : dict, optional
        From the file's name for a column to the model's.
    bad_cells, **reading
        As for `read_table`.
    """
    layout = read_layout(path, **reading)
    typed_names = list(layout.columns)
    layout = renamed(layout, rename or {})
    if limits is not None:
        model = model.with_limits(limits, list(layout.columns))
    _require_known(model, (rename or {}).values())
    table = read_inputs(model, layout, decimal=reading.get("decimal"), bad_cells=bad_cells)
    for notice in table.notices:
        logger.info(notice)
    result = Predictions(model, table, typed_names, explain)
    if result.n_unanswered:
        logger.warning(Notice("reading.no_prediction", n=result.n_unanswered))
    for name, shown in result.clashes.items():
        logger.info(Notice("reading.clash", column=name, shown=shown))
    return result


def keep_record(result: Predictions, named: NamedModel) -> Entry:
    """Add the predictions to the workspace's record. If that fails, say so and carry on."""
    table, model, record = result.table, result.model, Record.of_workspace()
    path, workspace = Path(table.source.path).expanduser().absolute(), record.path.parents[1]
    shown = path.relative_to(workspace) if path.is_relative_to(workspace) else path
    limits: Iterable[Limit] = getattr(getattr(model, "schema", model), "limits", ())
    entry = Entry.now(
        model=_printable(named.name),
        run_id=named.run_id,
        model_hash=named.hash,
        file=_printable(shown.as_posix()),
        md5=table.source.md5,
        n_rows=len(table.frame),
        verdicts=result.verdicts,
        limits=[
            {key: value for key, value in asdict(limit).items() if value not in (inf, -inf, "")}
            for limit in limits
        ],
    )
    if not record.path.parent.is_dir():
        logger.warning(Notice("records.no_workspace"))
        return entry
    try:
        return record.append(entry, result.parts())
    except InputError as error:
        logger.warning(Notice("records.not_recorded", cause=str(error)))
        return entry


def renamed(layout: Layout, rename: Mapping[str, str]) -> Layout:
    where = f"--rename: {layout.source.path}"
    new = dict(zip(match_columns(rename, layout.columns, where), rename.values(), strict=True))
    names = [new.get(name, name) for name in layout.columns]
    match_columns(names, names, f"With {where}")
    units = {new.get(name, name): own for name, own in layout.units.items()}
    for old, name in new.items():
        if unit := stated_unit(old):
            units[name] = [StatedUnit(unit, "name", f"its name '{old}'"), *units.get(name, [])]
    columns = dict(zip(names, layout.columns.values(), strict=True))
    return replace(layout, columns=columns, units=units)


def _require_known(model: Model, new_names: Iterable[str]) -> None:
    """A mistyped name for the measured target would leave its limit unchecked."""
    schema = getattr(model, "schema", None)
    known = dict.fromkeys([*model.inputs, *([schema.target] if schema else [])])
    match_columns(new_names, known, "--rename: the model")


def read_inputs(model: Model, layout: Layout, **typing: Any) -> Table:
    try:
        found = match_columns(model.inputs, layout.columns, layout.source.path)
    except InputError as error:
        raise InputError(
            f"{error} If it goes by another name there, add --rename 'ITS NAME=NAME IN THE MODEL'."
        ) from None
    columns = dict(zip(model.inputs, found, strict=True))
    text = [columns.pop(name) for name in model.text_inputs]
    # The model judges no-data codes, since a few rows do not show what is usual.
    read = partial(type_table, layout, text=text, used=found, keep_codes=True, **typing)
    table = read()
    # An input that is not text holds numbers or dates. A few rows with a typing error can pass for
    # text, so those columns are read again as numbers, which names the cell and its row.
    mistyped = [
        column
        for column in columns.values()
        if table.frame[column].dtype == "str" and not looks_like_dates(table.raw[column])
    ]
    return read(numeric=mistyped) if mistyped else table


def _printable(name: str) -> str:
    """A file's name may not be UTF-8."""
    return name.encode(errors="backslashreplace").decode()
