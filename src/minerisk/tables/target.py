"""The column to predict: its task, its classes and their order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.prose import counted, listed, quoted
from minerisk.tables.cells.labels import code_labels
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.names import label_key
from minerisk.tables.reading.grid import cell_text
from minerisk.tables.schema import Task
from minerisk.tables.spec import DataSpec
from minerisk.tables.table import Table, arrow_column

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
    column, where = table.frame[name], f"{table.source.path}: the target '{name}'"
    if column.nunique() < 2:
        state = "is empty" if column.isna().all() else "is the same in every row"
        raise InputError(f"{where} {state}, so there is nothing to learn. Check data.target.")
    if pd.api.types.is_datetime64_any_dtype(column):
        raise InputError(f"{where} holds dates. Set data.target to a class or a measurement.")
    numeric = pd.api.types.is_numeric_dtype(column)
    task = spec.task or (
        "classification" if spec.levels or not numeric or are_grades(column) else "regression"
    )
    if task == "classification":
        return _classes(table, name, spec, numeric)
    numbers = read_numbers(arrow_column(column))
    if numbers.unreadable.size:
        first = numbers.unreadable[0]
        raise InputError(
            f"{where} holds text, such as '{column[first]}' in row {table.row_numbers[first]}. "
            "Use data.task=classification."
        )
    said = f"Task: regression on '{name}'."
    hint = "" if spec.task else " If its values are classes, set data.task=classification."
    return Target(name, task, numbers.values, notices=(said + hint,))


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
    levels = spec.levels or tuple(map(cell_text, sorted(column.dropna().unique())))
    codes, unseen = code_labels(arrow_column(column), levels)
    if unseen.any():
        raise InputError(
            f"{where} has {quoted(map(cell_text, column[unseen].unique()))} "
            f"(row {listed(table.row_numbers[unseen])}), but data.levels has {quoted(levels)}. "
            "Correct the cells, or list every class from safest to most dangerous."
        )
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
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
        f"{level} ({counted(count, 'row')})"
        for level, count in zip(levels, counts, strict=True)
        if count
    ]
    notices = [f"Task: classification of '{name}'. " + _describe(sizes, spec, ordered)]
    if absent := [level for level in levels if level not in present]:
        notices.append(f"No row has class {quoted(absent)}, so the model can never predict it.")
    values = np.where(codes >= 0, (np.cumsum(counts > 0) - 1)[codes], np.nan)
    return Target(name, "classification", values, present, ordered, tuple(notices))


def _describe(sizes: list[str], spec: DataSpec, ordered: bool) -> str:
    if not ordered:
        return (
            f"Classes: {', '.join(sizes)}. Their order is unknown, so there is no missed-hazard "
            "rate: list them in data.levels=[SAFEST,...,MOST_DANGEROUS]."
        )
    hint = "" if spec.levels else " data.levels sets another order."
    if not (spec.levels or spec.task):
        hint += " If these are amounts, set data.task=regression."
    return f"From safest to most dangerous: {' < '.join(sizes)}.{hint}"
