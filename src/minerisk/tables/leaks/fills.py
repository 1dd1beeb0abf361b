"""Gaps that someone filled with their class's mean before saving, and that now tell the class."""

from dataclasses import replace

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.notices import Notice
from minerisk.tables.dataset import Dataset

_FEWEST_FILLS = 5


def without_class_fills(data: Dataset) -> Dataset:
    """`data`, in which such cells are gaps again."""
    schema = data.schema
    if not schema.levels or data.gaps is None:
        return data
    filled = np.column_stack([_fills(values, data.y) for values in data.X.T])
    filled[:, list(schema.coded)] = False
    if not filled.any():
        return data
    names = [name for name, cells in zip(schema.columns, filled.T, strict=True) if cells.any()]
    data = replace(data, X=np.where(filled, np.nan, data.X), gaps=data.gaps | filled)
    return data.noting(Notice("columns.class_fills", count=int(filled.sum()), columns=names))


def _fills(values: Floats, classes: Ints) -> Bools:
    """In a column whose values seldom repeat, one that a class has often, and is its average."""
    found = np.zeros(len(values), bool)
    for code in range(classes.max() + 1):
        own = (classes == code) & ~np.isnan(values)
        distinct, counts = np.unique(values[own], return_counts=True)
        if len(counts) < 8 or counts.max() < max(_FEWEST_FILLS, 3 * np.sort(counts)[-2]):
            continue
        value = distinct[counts.argmax()]
        rest = values[own & (values != value)]
        is_average = min(abs(value - rest.mean()), abs(value - np.median(rest))) < rest.std() / 20
        # A fill with the whole column's mean is in every class, and tells nothing.
        if is_average and own[values == value].mean() >= 0.9:
            found |= own & (values == value)
    return found
