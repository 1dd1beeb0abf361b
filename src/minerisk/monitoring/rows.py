"""Which rows a model has met in service, and in what order."""

from dataclasses import replace

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.training_rows import TrainingRows
from minerisk.tables import Schema, Table, encode
from minerisk.tables.matching import equally_rounded, match_rows, row_hashes
from minerisk.tables.names import find_column

# With more duplicates than this in training, equal readings need not be the same row.
_COARSE = 0.02
_MOST_SEARCHED = 100_000


def readings(schema: Schema, frame: pd.DataFrame) -> Floats:
    """Rows × indicators as they were measured, with no gap filled from the past."""
    return encode(replace(schema, time=None, window=1, limits=(), series=None), frame).X


def is_coarse(trained: TrainingRows | None) -> bool:
    return trained is not None and pd.Index(row_hashes(trained.X)).duplicated().mean() > _COARSE


def first_sightings(inputs: pd.DataFrame, rows: pd.DataFrame, coarse: bool) -> Bools:
    """A file may have been predicted twice, or a log again each time that it grew."""
    keys = pd.DataFrame({"cells": pd.util.hash_pandas_object(inputs, index=False)})
    if coarse:
        keys[["row", "row_id"]] = rows[["row", "row_id"]]
    else:
        keys["turn"] = keys.groupby([rows["entry"], "cells"]).cumcount()
    return ~keys.duplicated().to_numpy()


def learned_from(trained: TrainingRows, X: Floats, files: Ints) -> Bools:
    """The training rows among these, which come file by file, each in its own order.

    In a file that has grown from the training table, they are known by their places, whatever has
    been corrected since. Elsewhere they are known by their readings.
    """
    hashes, known = row_hashes(X), row_hashes(trained.X)
    there = pd.Index(trained.rows).get_indexer(pd.Series(files).groupby(files).cumcount())
    in_place = np.bincount(files, (there >= 0) & (known[there] == hashes)) > len(known) / 2
    found = in_place[files] & (there >= 0)
    if is_coarse(trained):
        return found
    equal = pd.Index(hashes).isin(known)
    if not found.any() and len(X) <= _MOST_SEARCHED:
        near = match_rows(*equally_rounded(trained.X, X)[:2]) >= 0
        # Some rows differ in only one reading by chance, as the training rows themselves show.
        by_chance = 2 * np.mean(match_rows(trained.X[::2], trained.X[1::2]) >= 0) + 1 / len(known)
        if near.sum() > 2 + 3 * by_chance * len(X) or equal.sum() > len(known) / 2:
            found = near
    return found | equal


def learned_from_by_labels(held: HeldOut, y: Floats) -> Bools:
    """For a run that kept no rows: the start of a log, if it has the held-out rows' outcomes."""
    last = held.row.max()
    same = last < len(y) and np.isclose(y[held.row], held.actual).mean() > 0.97
    return (np.arange(len(y)) <= last) & same


def moments(table: Table, schema: Schema) -> pd.Series:
    """Each row's date, or its neighbour's if it has none. Without dates, its number in the file."""
    dates = table.frame.select_dtypes("datetime")
    dates = dates.loc[:, dates.notna().mean() > 0.5].ffill().bfill()
    if dates.empty:
        return pd.Series(table.row_numbers)
    return dates[find_column(schema.time, list(dates)) or dates.columns[0]]


def sorted_by(columns: dict[str, Floats]) -> str | None:
    """A column whose values only rise, or only fall."""
    for name, values in columns.items():
        steps = np.sign(np.diff(values[~np.isnan(values)]))
        if len(steps) >= 20 and steps.any() and not (steps.min() < 0 < steps.max()):
            return name
    return None
