"""A table's rows with their outcomes, as a model's schema reads them."""

import numpy as np

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.prose import listed, quoted
from minerisk.tables.cells.labels import code_labels
from minerisk.tables.cells.text import arrow_column, cell_text
from minerisk.tables.dataset import Dataset
from minerisk.tables.indicators import row_ids
from minerisk.tables.inputs import Inputs, encode, read_columns
from minerisk.tables.names import find_column, match_columns
from minerisk.tables.schema import Schema
from minerisk.tables.series import runs_backwards
from minerisk.tables.table import Table


def labelled_dataset(schema: Schema, table: Table) -> Dataset:
    """The rows of another file that have an outcome, for scoring a model that is already fitted.

    Parameters
    ----------
    schema : Schema
        The model's.
    table : Table
        With the model's columns and its target.

    Raises
    ------
    InputError
        For a missing column, a class that the model does not know, or an unreadable cell.

    Examples
    --------
    >>> import pandas as pd
    >>> from minerisk.tables import table_of
    >>> table = table_of(pd.DataFrame({"gas": [7.5, 9.1, 8.2], "y": ["low", None, "high"]}))
    >>> schema = Schema(("gas",), "y", "classification", levels=("low", "high"))
    >>> data = labelled_dataset(schema, table)
    >>> data.rows.tolist(), data.y.tolist()
    ([0, 2], [0, 1])
    """
    inputs = encode(schema, table.with_ranges, table.row_numbers)
    return dataset_of(schema, table, inputs, _target_values(schema, table))


def dataset_of(schema: Schema, table: Table, inputs: Inputs, values: Floats) -> Dataset:
    """The rows that have an outcome, in time order if there is one. `values` are the target's."""
    timeline, times, later = inputs.timeline, None, None
    if timeline is not None and schema.reading.ahead:
        later = timeline.outcomes(values, schema.reading)
        values = later[:, 0]
    kept = ~np.isnan(values)
    if timeline is not None:
        times, kept = timeline.times[timeline.place], kept & ~timeline.superseded
    if schema.anchor is not None:
        # With no recent reading there is no change to learn, or to score.
        kept &= ~np.isnan(inputs.X[:, schema.anchor - len(schema.columns)])
    rows = np.flatnonzero(kept)
    if times is not None:
        rows = rows[::-1] if runs_backwards(times) else rows
        rows = rows[np.argsort(times[rows], kind="stable")]
    every_row = Dataset(
        name="table",
        source=table.source,
        schema=schema,
        X=inputs.X,
        y=np.nan_to_num(values).astype(np.intp if schema.levels else np.float64),
        rows=np.arange(len(values)),
        limits=inputs.limits if schema.indicator_limits else None,
        ranges=inputs.ranges,
        gaps=inputs.gaps,
        ages=inputs.ages,
        short_history=None if timeline is None else inputs.short_history,
        series=None if timeline is None or schema.group is None else timeline.groups,
        extremes=None if later is None else later[:, 1:3],
        due=None if later is None else later[:, 3],
        ids=row_ids(table, schema.id and find_column(schema.id, list(table.frame))),
        times=times,
        time_column=schema.time,
        notices=table.notices,
    )
    return every_row.take(rows)


def _target_values(schema: Schema, table: Table) -> Floats:
    if not schema.levels:
        frame, name = table.with_ranges, schema.target
        match_columns([name], frame.columns, table.source.path)
        return read_columns(frame, [name], {}, schema.units, table.row_numbers)[name].values
    cells = table.frame[match_columns([schema.target], table.frame.columns, table.source.path)[0]]
    codes, unseen = code_labels(arrow_column(cells), schema.levels)
    if unseen.any():
        strangers = quoted(map(cell_text, cells[unseen].unique()))
        raise InputError(
            f"{table.source.path}: '{schema.target}' has {strangers} "
            f"(row {listed(table.row_numbers[unseen])}), but the model's classes are "
            f"{quoted(schema.levels)}. Correct the cells."
        )
    return np.where(codes < 0, np.nan, codes)
