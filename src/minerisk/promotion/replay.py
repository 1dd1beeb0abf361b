"""Puts the champion to the challenger's table: its stored model, and its recipe."""

import logging
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from minerisk.api.jobs import RECIPE_KEYS, Job, prepare
from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.nested import honest_splits
from minerisk.evaluation.training_rows import TrainingRows
from minerisk.promotion.entrant import Entrant
from minerisk.recipes.model import HazardModel
from minerisk.tables import DataSpec, encode, load_table
from minerisk.tables.names import find_column

_SPLIT_BY = ("groups", "places", "series", "twins", "times")

logger = logging.getLogger(__name__)


def job_of(challenger: Entrant) -> Job:
    """The challenger's own job, on its honest split. Its file must be as it was."""
    job = prepare(challenger.config)
    if job.data.source.md5 != challenger.data_md5:
        raise InputError(
            f"{job.data.source.path} has changed since this run read it. Train again, or restore "
            f"the file whose MD5 is {challenger.data_md5}."
        )
    return replace(job, splitter=honest_splits(job.splitter)[0])


def read_as(model: HazardModel, job: Job) -> tuple[pd.DataFrame, TrainingRows]:
    """The job's table, and its labelled rows, as the model reads them. A lost column is gaps."""
    table = load_table(DataSpec(**job.config["data"]))
    frame = pd.DataFrame(np.nan, table.frame.index, list(model.inputs))
    for name in model.inputs:
        if column := find_column(name, list(table.frame)):
            frame[name] = (table.cells if name in model.text_inputs else table.with_ranges)[column]
    X = encode(model.schema, frame, table.row_numbers).X[:, -len(model.schema.columns) :]
    return frame, TrainingRows(X[job.data.rows], job.data.y, job.data.rows)


def stored_predictions(model: HazardModel, frame: pd.DataFrame, job: Job) -> Floats:
    """For each of the job's rows, in its class codes. NaN where the model gives none."""
    predicted = model.predict_table(frame)["prediction"].iloc[job.data.rows]
    if levels := job.data.schema.levels:
        predicted = predicted.map({level: code for code, level in enumerate(levels)})
    return predicted.to_numpy(float, na_value=np.nan)


def recipe_predictions(champion: Entrant, job: Job, without: Collection[str]) -> HeldOut:
    """The champion's recipe, with its own columns and window, on the job's splits."""
    assert champion.evaluated is not None
    logger.info("Evaluating the champion's recipe on this run's splits.")
    # On the challenger's choice of inputs, the champion would be a weaker model than it is.
    schema = champion.evaluated.model.schema
    inputs = {
        "columns": [name for name in schema.columns if name not in without],
        "ignore": [],
        "window": schema.history,
        "orders": (job.config["data"].get("orders") or {})
        | (champion.config["data"].get("orders") or {}),
    }
    recipe = {key: champion.config[key] for key in (*RECIPE_KEYS, "choices")}
    theirs = prepare(job.config | recipe | {"data": job.config["data"] | inputs})
    # Other columns can make other rows copies of each other, and so lead to other splits.
    ours = job.data
    order = pd.Index(theirs.data.rows).get_indexer(ours.rows)
    if (order < 0).any():
        raise InputError("the champion's recipe cannot use all the rows that this run tests.")
    data = replace(theirs.data.take(order), **{name: getattr(ours, name) for name in _SPLIT_BY})
    return replace(theirs, splitter=replace(job.splitter, data=data)).evaluate().held_out
