"""Predicting the rows of a user's file with a stored model."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from minerisk.errors import InputError
from minerisk.persistence.model_format import Model, holds_model, load_model
from minerisk.prose import counted
from minerisk.tables import Table, match_columns, read_table
from minerisk.tables.cells.dates import looks_like_dates
from minerisk.tracking import Store
from minerisk.tracking.catalogue import only_champion

logger = logging.getLogger(__name__)


def open_model(reference: str | None = None) -> Model:
    """A model by URI, registered name, run id or folder; by default, the only champion."""
    if reference and holds_model(folder := Path(reference).expanduser()):
        return load_model(folder)
    store = Store.open(create=False)
    if reference is None:
        reference = only_champion(store)
        logger.info("Using %s.", reference)
    return store.load_model(reference)


def predict_file(
    model: Model, path: str | Path, *, explain: bool = False, **reading: Any
) -> pd.DataFrame:
    """The file's columns as they were typed, followed by the model's. See `read_table`."""
    table = _read_inputs(model, path, reading)
    for notice in table.notices:
        logger.info(notice)
    answers = model.predict_table(table.with_ranges, explain=explain)
    if skipped := int(answers["prediction"].isna().sum()):
        logger.warning(
            "No prediction for %s; the output gives the reason.", counted(skipped, "row")
        )
    return pd.concat([_out_of_the_way(table.cells, answers.columns), answers], axis="columns")


def check_output(output: str | Path, path: str | Path) -> None:
    """Refuses to write over the input, by whatever spelling or link."""
    output, path = Path(output).expanduser(), Path(path).expanduser()
    # Resolving first sees through `new/../rows.csv`, whose folder the writer would create.
    if output.resolve().exists() and path.exists() and output.resolve().samefile(path):
        raise InputError(f"{output} is the input file. Give -o another name.")


def _read_inputs(model: Model, path: str | Path, reading: dict[str, Any]) -> Table:
    read = partial(
        read_table, path, text=model.text_inputs, used=model.inputs, keep_codes=True, **reading
    )
    table = read()
    found = match_columns(model.inputs, table.frame.columns, str(path))
    # An input that is not text holds numbers or dates. A few rows with a typing error can pass for
    # text, so those columns are read again as numbers, which names the cell and its row.
    mistyped = [
        column
        for name, column in zip(model.inputs, found, strict=True)
        if name not in model.text_inputs
        and table.frame[column].dtype == "str"
        and table.frame[column].notna().any()
        and not looks_like_dates(table.raw[column])
    ]
    return read(numeric=mistyped) if mistyped else table


def _out_of_the_way(cells: pd.DataFrame, outputs: pd.Index) -> pd.DataFrame:
    """The input's columns, with any that is named like an output renamed."""
    names: dict[str, str] = {}
    for name in cells.columns.intersection(outputs):
        names[name] = name
        while names[name] in cells.columns or names[name] in outputs:
            names[name] += " (input)"
        logger.info("The file's own column '%s' appears as '%s'.", name, names[name])
    return cells.rename(columns=names)
