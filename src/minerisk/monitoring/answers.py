"""What a model said of a log's rows at the time, beside their outcomes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from minerisk.arrays import Bools, Floats, Ints
from minerisk.evaluation.held_out import HeldOut
from minerisk.monitoring.record import Entry, Record
from minerisk.tables import Schema
from minerisk.tables.cells.dates import read_dates
from minerisk.tables.cells.text import arrow_column
from minerisk.tables.verdicts import VERDICTS


def recorded_as(
    record: Record, entries: list[Entry], inputs: pd.DataFrame, ids: pd.Series, when: pd.Series
) -> Ints:
    """For each row of a log, its place among the entries' rows, or -1 if it was never predicted.

    That is the first with its inputs. If one cell has been corrected since, it is one with its id
    and date that no other row of the log accounts for.
    """
    recorded, rows = record.read(entries, "inputs"), record.read(entries, "rows")
    own, theirs = _hashes(inputs), _hashes(recorded)
    firsts = theirs.drop_duplicates()
    found = np.append(firsts.index, -1)[pd.Index(firsts).get_indexer(own)]
    unmatched = (found < 0) & ids.notna()
    spare = firsts.index[~firsts.isin(own) & rows["row_id"][firsts.index].isin(ids[unmatched])]
    if inputs.shape[1] < 3 or spare.empty:
        return found
    now = inputs[unmatched].assign(**{" id": ids})
    then = recorded.loc[spare].assign(**{" id": rows["row_id"]})
    pairs = pd.concat(
        pd.merge(
            _hashes(now.drop(columns=column)).rename("key").rename_axis("row").reset_index(),
            _hashes(then.drop(columns=column)).rename("key").rename_axis("place").reset_index(),
        )
        for column in inputs
    )
    if when.name is not None and len(pairs):
        dates = _dates(record, entries, rows, pairs["place"].to_numpy(), str(when.name))
        pairs = pairs[np.isnat(dates) | (dates == when[pairs["row"]].to_numpy("M8[D]"))]
    pairs = pairs.sort_values(["row", "place"]).drop_duplicates("row").drop_duplicates("place")
    found[pairs["row"]] = pairs["place"]
    return found


def served(schema: Schema, answers: pd.DataFrame, y: Floats, crossed: Bools) -> HeldOut | None:
    """The rows that have both an answer and an outcome, so that they score as held-out ones do.

    `crossed` marks a forecast whose reading was past its limit at any time up to its outcome.
    """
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
        hazardous=crossed[rows]
        | (held.actual >= limit.at_or_above)
        | (held.actual <= limit.at_or_below),
    )


def _hashes(frame: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(frame, index=False)


def _dates(
    record: Record, entries: list[Entry], rows: pd.DataFrame, places: Ints, column: str
) -> np.ndarray:
    """The days that were typed in these recorded rows, or NaT."""
    numbers = set(rows["entry"][places])
    cells = record.read([each for each in entries if each.number in numbers], "cells")
    typed = cells.reindex(columns=[column])[column].set_axis(
        rows.index[rows["entry"].isin(numbers)]
    )
    return read_dates(arrow_column(typed[places].astype("str"))).values.astype("M8[D]")
