"""Predicting the rows of a user's file with a stored model."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import pandas as pd

from minerisk.api.locating import NamedModel
from minerisk.api.locating import open_model as open_model
from minerisk.errors import InputError
from minerisk.monitoring.record import Entry, Part, Record
from minerisk.notices import Notice
from minerisk.persistence.model_format import Model
from minerisk.reports.shift import ShiftSheet
from minerisk.tables import Table, match_columns, select_columns
from minerisk.tables.cells.dates import looks_like_dates
from minerisk.tables.cells.notation import stated_unit
from minerisk.tables.identifiers import is_id_name
from minerisk.tables.limits import Limit
from minerisk.tables.names import find_column, out_of_the_way
from minerisk.tables.reading.layout import Layout
from minerisk.tables.table import read_layout, type_table
from minerisk.tables.units import StatedUnit
from minerisk.tables.verdicts import VERDICTS

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Predictions:
    model: Model
    """With any limits that were added."""
    table: Table
    cells: pd.DataFrame
    """The file's columns as they were typed, under names that the answers do not have."""
    answers: pd.DataFrame

    @property
    def frame(self) -> pd.DataFrame:
        return pd.concat([self.cells, self.answers], axis="columns")

    @property
    def numeric(self) -> list[str]:
        """Those of `cells` that were read as numbers."""
        names = zip(self.cells, self.table.frame, strict=True)
        return [str(shown) for shown, name in names if name in self.table.readings]

    @property
    def verdicts(self) -> dict[str, int] | None:
        """The number of rows with each verdict, if the model gives them."""
        if "verdict" not in self.answers:
            return None
        counts = self.answers["verdict"].value_counts()
        return {name: int(counts.get(name, 0)) for name in VERDICTS}

    def newest_forecasts(self, most: int = 5) -> list[Notice]:
        """The last forecast of each series, the gravest first. Empty if nothing is forecast."""
        if "forecast_for" not in self.answers:
            return []
        schema = getattr(self.model, "schema", None)
        groups = match_columns(schema.groups if schema else (), self.table.frame)
        series = [self.table.cells[name].fillna("").astype("str") for name in groups]
        newest = self.answers.assign(
            series=[" ".join(own) for own in zip(*series, strict=True)] or ""
        )
        newest = newest.sort_values("forecast_for", kind="stable").groupby("series").tail(1)
        rows = newest.to_dict("records")
        rows.sort(key=lambda row: -VERDICTS.index(row.get("verdict", "clear")))
        more = [Notice("reading.more_forecasts", n=len(rows) - most)] if len(rows) > most else []
        return [*map(_forecast_notice, rows[:most]), *more]

    @property
    def id_column(self) -> str | None:
        """The model's id column among `cells`, or else the first that is named like one."""
        columns = list(map(str, self.cells))
        trained = getattr(getattr(self.model, "schema", None), "id", None)
        return (trained and find_column(trained, columns)) or next(
            filter(is_id_name, columns), None
        )

    def shift_sheet(self, entry: Entry) -> ShiftSheet:
        read = match_columns(self.model.inputs, self.table.frame)
        shown = dict(zip(self.table.frame, map(str, self.cells), strict=True))
        name, _, version = entry.model.removeprefix("models:/").rpartition("/")
        is_registered = entry.model.startswith("models:/") and name
        return ShiftSheet(
            rows=self.cells,
            answers=self.answers,
            inputs=[shown[column] for column in read],
            model=f"{name} v{version}" if is_registered else entry.run_id or entry.model,
            source=Path(entry.file).name,
            time=entry.time,
            site=self.id_column,
        )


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
    table = read_inputs(model, layout, decimal=reading.get("decimal"), bad_cells=bad_cells)
    for notice in table.notices:
        logger.info(notice)
    answers = model.predict_table(table.with_ranges, explain=explain)
    if skipped := int(answers["prediction"].isna().sum()):
        logger.warning(Notice("reading.no_prediction", n=skipped))
    clashes = out_of_the_way(typed_names, answers.columns)
    for name, shown in clashes.items():
        logger.info(Notice("reading.clash", column=name, shown=shown))
    cells = table.cells.set_axis(typed_names, axis="columns").rename(columns=clashes)
    return Predictions(model, table, cells, answers)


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
    ids = result.cells[result.id_column] if result.id_column else None
    parts: dict[Part, pd.DataFrame] = {
        "rows": pd.DataFrame({"row": table.row_numbers, "row_id": ids}).astype({"row_id": "str"}),
        "cells": result.cells,
        "inputs": select_columns(model.inputs, table.frame),
        "answers": result.answers,
    }
    try:
        return record.append(entry, parts)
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


def _forecast_notice(row: Mapping[Any, Any]) -> Notice:
    def shown(value: Any, digits: int = 4) -> str:
        return value if isinstance(value, str) else f"{float(f'{value:.{digits}g}'):.12g}"

    answer: str = Notice("reading.no_forecast")
    if pd.notna(row["prediction"]):
        answer = shown(row["prediction"])
    if pd.notna(row.get("lower")) and pd.notna(row.get("upper")):
        answer = Notice(
            "reading.interval", value=answer, lower=shown(row["lower"]), upper=shown(row["upper"])
        )
    return Notice(
        "reading.forecast",
        when=", ".join(filter(None, [row["series"], shown(row["forecast_for"], 12)])),
        answer=", ".join(filter(None, [answer, row.get("verdict")])),
    )


def _printable(name: str) -> str:
    """A file's name may not be UTF-8."""
    return name.encode(errors="backslashreplace").decode()
