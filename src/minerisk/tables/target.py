"""The column to predict: its task, its classes and their order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.prose import listed, quoted
from minerisk.tables.cells.labels import code_labels
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.cells.text import arrow_column, cell_text
from minerisk.tables.names import label_key
from minerisk.tables.schema import Task
from minerisk.tables.spec import DataSpec
from minerisk.tables.table import Table

MAX_CLASSES = 50
_MOST_GRADES = 10
"""Whole numbers with no more values than this are taken for classes."""


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    values: Floats
    """For each row of the table, its value or class code, or NaN."""
    levels: tuple[str, ...] = ()
    ordered: bool = False
    notices: tuple[str, ...] = ()


def read_target(table: Table, name: str, spec: DataSpec) -> Target:
    """The column `name` as numbers or class codes, by `spec.task` and `spec.levels` if given."""
    column, where = table.frame[name], f"{table.source.path}: the target '{name}'"
    if column.nunique() < 2:
        state = "is empty" if column.isna().all() else "is the same in every row"
        raise InputError(f"{where} {state}, so there is nothing to learn. Check data.target.")
    if pd.api.types.is_datetime64_any_dtype(column):
        raise InputError(f"{where} holds dates. Set data.target to a class or a measurement.")
    numeric = pd.api.types.is_numeric_dtype(column)
    graded = spec.levels or not numeric or table.numerals(name) or are_grades(column)
    task = spec.task or ("classification" if graded else "regression")
    if task == "classification":
        return _classes(table, name, spec, numeric)
    numbers = read_numbers(arrow_column(column))
    if numbers.unreadable.size:
        first = numbers.unreadable[0]
        raise InputError(
            f"{where} holds text, such as '{column[first]}' in row {table.row_numbers[first]}. "
            "Use data.task=classification."
        )
    said = Notice("columns.regression" if spec.task else "columns.taken_for_numbers", target=name)
    return Target(name, task, numbers.values, notices=(said,))


def are_grades(column: pd.Series) -> bool:
    """Whether a column of numbers looks like classes: a few whole values that repeat."""
    values = column.dropna().unique()
    return len(values) <= min(_MOST_GRADES, column.count() / 2) and not (values % 1).any()


def _classes(table: Table, name: str, spec: DataSpec, numeric: bool) -> Target:
    column, where = table.frame[name], f"{table.source.path}: the target '{name}'"
    if column.nunique() > MAX_CLASSES:
        raise InputError(
            f"{where} has {column.nunique():,} different values, and the limit is {MAX_CLASSES} "
            "classes. Check data.target, or use data.task=regression for a measurement."
        )
    if len({label_key(level) for level in spec.levels}) < len(spec.levels):
        raise InputError(f"data.levels names a class twice: {quoted(spec.levels)}.")
    ascending = tuple(map(cell_text, sorted(column.dropna().unique())))
    levels = spec.levels or table.numerals(name) or ascending
    codes, unseen = code_labels(arrow_column(column), levels)
    if unseen.any():
        raise InputError(
            f"{where} has {quoted(map(cell_text, column[unseen].unique()))} "
            f"(row {listed(table.row_numbers[unseen])}), but data.levels has {quoted(levels)}. "
            "Correct the cells, or list every class from safest to most dangerous."
        )
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    if spec.levels and not counts[0]:
        raise InputError(
            f"{where} has no row of '{levels[0]}', the safest class in data.levels, so the next "
            "class would pass for safe. Add such rows, or take it out of data.levels if the next "
            "class really is safe."
        )
    if lone := [
        f"'{levels[c]}' (row {table.row_numbers[codes == c][0]})"
        for c in np.flatnonzero(counts == 1)
    ]:
        raise InputError(
            f"{where} has only one row of class {listed(lone)}, and a class needs one row to learn "
            "from and one to test on. Correct the cell, add rows, or merge it with its neighbour."
            + (" If these are measurements, set data.task=regression." if numeric else "")
        )

    present = tuple(level for level, count in zip(levels, counts, strict=True) if count)
    ordered = bool(spec.levels) or numeric
    sizes = [
        Notice("columns.class_size", level=level, rows=int(count))
        for level, count in zip(levels, counts, strict=True)
        if count
    ]
    classes = (" < " if ordered else ", ").join(sizes)
    notices = [Notice(f"columns.{_how_known(spec, numeric)}", target=name, classes=classes)]
    if absent := [level for level in levels if level not in present]:
        notices.append(Notice("columns.absent_classes", levels=absent))
    values = np.where(codes >= 0, (np.cumsum(counts > 0) - 1)[codes], np.nan)
    return Target(name, "classification", values, present, ordered, tuple(notices))


def _how_known(spec: DataSpec, numeric: bool) -> str:
    if spec.levels:
        return "listed_classes"
    if not numeric:
        return "unordered_classes"
    return "ascending_classes" if spec.task else "taken_for_classes"
