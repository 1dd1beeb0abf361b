"""A researcher's fixed test file, on which the final model is scored once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from minerisk.arrays import Bools
from minerisk.errors import InputError
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import Estimate, estimates
from minerisk.evaluation.metrics import describe
from minerisk.evaluation.one_split import predict_rows
from minerisk.notices import Notice
from minerisk.recipes.model import HazardModel
from minerisk.tables import Dataset, DataSpec, load_table, required_columns
from minerisk.tables.cells.no_data import no_data_cells
from minerisk.tables.checks import find_twins
from minerisk.tables.labelled import labelled_dataset
from minerisk.tables.leaks.column import Column
from minerisk.tables.leaks.copies import near_copies

MANY_ROWS = 0.2


@dataclass(frozen=True)
class ExternalScores:
    data: Dataset
    held_out: HeldOut
    estimates: dict[str, Estimate]
    far_columns: tuple[str, ...]
    """Those in which many of the rows lie far outside the training range."""

    @classmethod
    def of(cls, model: HazardModel, data: Dataset) -> Self:
        held = predict_rows(model, data, np.arange(len(data.y)), 0)
        far = model.seen.far(data.newest).mean(axis=0) > MANY_ROWS
        return cls(data, held, estimates(held), tuple(compress(data.schema.columns, far)))

    def notices(self, metric: str, held_out: Estimate | None) -> Iterator[str]:
        """`held_out` is the run's own score, which the file may belie."""
        found, path = self.estimates.get(metric), self.data.source.path
        yield self.summary(metric)
        if found and held_out:
            is_lower, is_higher = found.high < held_out.mean, found.low > held_out.mean
            if is_lower if describe(metric).higher_is_better else is_higher:
                yield Notice("external.worse", path=path, found=found.mean, promised=held_out.mean)
        if self.far_columns:
            yield Notice("external.far", path=path, columns=self.far_columns)
        yield from self.data.notices

    def summary(self, metric: str) -> Notice:
        facts = {"rows": len(self.data.y), "path": self.data.source.path}
        facts["metric"] = describe(metric).label
        if (found := self.estimates.get(metric)) is None:
            return Notice("external.no_score", **facts)
        return Notice("external.score", **facts, **vars(found))


def load_test_rows(path: str, spec: DataSpec, training: Dataset) -> Dataset:
    """The file's labelled rows, less those that the model has learned from."""
    schema = training.schema
    # It is read as the training file is, but may lay its table out in another place.
    own = replace(spec, path=path, sheet=None, columns=required_columns(schema), ignore=())
    own = replace(own, header_row=spec.header_row if spec.header_row == "none" else None)
    data = labelled_dataset(schema, load_table(own, keep_codes=True))
    learned, coded = _copies_of(training, data), np.zeros(len(data.y), bool)
    if not schema.levels:
        coded = no_data_cells(data.y, training.y.min(), training.y.max())
    if (kept := np.flatnonzero(~learned & ~coded)).size < 2:
        raise InputError(
            f"eval.test_path: {path} has no two labelled rows that are not in the training table."
        )
    notices = [
        Notice(f"external.{kind}", rows=int(rows.sum()), path=path)
        for kind, rows in (("copies", learned), ("no_data", coded))
        if rows.any()
    ]
    return replace(data.take(kept), notices=tuple(notices))


def _copies_of(training: Dataset, test: Dataset) -> Bools:
    """In a log, rows resemble each other without being copies, so they are known by their time."""
    n_training, schema = len(training.y), training.schema
    both = np.vstack([training.newest, test.newest])
    if schema.time not in (None, "row") and training.times is not None and test.times is not None:
        both = np.column_stack([both, np.concatenate([training.times, test.times])])
    copies = np.zeros(len(both), bool)
    if (twins := find_twins(both)) is not None:
        copies = np.isin(twins, twins[:n_training])
    if schema.time is None:
        measured = [
            Column(name, values)
            for name, values in zip(schema.columns, both.T, strict=True)
            if name not in schema.categories
        ]
        pairs = near_copies(measured, len(both))
        copies[pairs[pairs.min(axis=1) < n_training].ravel()] = True
    return copies[n_training:]
