"""Which rows a model has met in service, and what it said of them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.training_rows import TrainingRows
from minerisk.tables import Schema, encode
from minerisk.tables.matching import match_rows, row_hashes
from minerisk.tables.verdicts import VERDICTS

# With more duplicates than this in training, equal readings need not be the same row.
_COARSE = 0.02


def readings(schema: Schema, frame: pd.DataFrame) -> Floats:
    """Rows × indicators as they were measured, with no gap filled from the past."""
    return encode(replace(schema, time=None, window=1, limits=()), frame).X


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
    if not found.any() and equal.sum() > len(known) / 2:
        found = match_rows(trained.X, X) >= 0
    return found | equal


def learned_from_by_labels(held: HeldOut, y: Floats) -> Bools:
    """For a run that kept no rows: the start of a log, if it has the held-out rows' outcomes."""
    last = held.row.max()
    same = last < len(y) and np.isclose(y[held.row], held.actual).mean() > 0.97
    return (np.arange(len(y)) <= last) & same


def recorded_as(
    inputs: pd.DataFrame, ids: pd.Series, recorded: pd.DataFrame, recorded_ids: pd.Series
) -> Ints:
    """For each row, the first recorded row with its inputs, or with its id and all inputs but one.

    It is -1 for a row that was never predicted.
    """

    def first(wanted: pd.Series, among: pd.Series) -> Ints:
        among = among.dropna().drop_duplicates()
        return np.append(among.index, -1)[pd.Index(among).get_indexer(wanted)]

    hashes = [pd.util.hash_pandas_object(each, index=False) for each in (inputs, recorded)]
    found, named = first(*hashes), first(ids, recorded_ids)
    if inputs.shape[1] > 2 and len(rows := np.flatnonzero((found < 0) & (named >= 0))):
        now, then = inputs.iloc[rows].to_numpy(object), recorded.iloc[named[rows]].to_numpy(object)
        corrected = ((now != then) & ~(pd.isna(now) & pd.isna(then))).sum(axis=1) <= 1
        found[rows[corrected]] = named[rows[corrected]]
    return found


def served(schema: Schema, answers: pd.DataFrame, y: Floats) -> HeldOut | None:
    """The rows that have both an answer and an outcome, so that they score as held-out ones do."""
    rows = np.flatnonzero(answers["prediction"].notna().to_numpy() & ~np.isnan(y))
    if not len(rows):
        return None
    answers, levels = answers.iloc[rows], schema.levels
    held = HeldOut(0 * rows, rows, y[rows], answers["prediction"].to_numpy())
    if levels:
        which, texts = pd.factorize(answers["prediction_set"])
        sets = np.array([[f"; {name}; " in f"; {text}; " for name in levels] for text in texts])
        predicted = pd.Index(levels).get_indexer(answers["prediction"])
        held = HeldOut(0 * rows, rows, y[rows].astype(np.intp), predicted, levels, schema.ordered)
        return replace(held, sets=sets[which])
    bounds = answers[["lower", "upper"]].fillna({"lower": -np.inf, "upper": np.inf})
    held = replace(held, bounds=bounds.to_numpy(float))
    if (limit := schema.target_limit) is None:
        return held
    return replace(
        held,
        verdict=pd.Index(VERDICTS).get_indexer(answers["verdict"]),
        hazardous=(held.actual >= limit.at_or_above) | (held.actual <= limit.at_or_below),
    )
