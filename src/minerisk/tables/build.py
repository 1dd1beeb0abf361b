"""From a table and its `data.*` keys to the Dataset that training reads."""

from dataclasses import replace

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.errors import InputError
from minerisk.prose import counted, listed, quoted
from minerisk.tables.cells.labels import code_labels
from minerisk.tables.checks import describe_twins, extreme_cells, find_twins, target_copies
from minerisk.tables.dataset import Dataset
from minerisk.tables.drift import describe_drift
from minerisk.tables.indicators import choose_indicators, column_for, column_roles, row_ids
from minerisk.tables.inputs import encode, to_groups
from minerisk.tables.limits_file import LimitsSource, with_limits
from minerisk.tables.schema import Schema
from minerisk.tables.series import MAX_FILL_ROWS, Timeline, runs_backwards
from minerisk.tables.spec import DataSpec, load_table
from minerisk.tables.table import Table, arrow_column
from minerisk.tables.target import Target, read_target

_LONGEST_HORIZON = 120
"""How far ahead a target is looked for among the other columns."""


def load_dataset(spec: DataSpec) -> Dataset:
    return build_dataset(load_table(spec), spec)


def build_dataset(table: Table, spec: DataSpec, limits: LimitsSource | None = None) -> Dataset:
    """`limits` stands in for `spec.limits`. The Dataset's notices begin with the table's own."""
    roles = column_roles(table, spec)
    if (name := roles["target"]) is None:
        raise InputError(
            f"No column to predict is named. Set data.target to one of {quoted(table.frame, 60)}."
        )
    target = read_target(table, name, spec)
    unlabelled = np.isnan(target.values)
    rows = np.flatnonzero(~unlabelled)
    indicators = choose_indicators(table, spec, rows if unlabelled.any() else None)
    schema = Schema(
        columns=indicators.columns,
        target=name,
        task=target.task,
        categories=indicators.categories,
        levels=target.levels,
        ordered=target.ordered,
        id=indicators.id,
        group=roles["group"],
        time=roles["time"] or ("row" if spec.ordered else None),
        window=spec.window,
        danger=spec.danger,
    )
    if spec.danger and target.levels:
        raise InputError(
            f"data.danger is for a numeric target, and '{name}' is read as classes. Order them "
            "with data.levels, or set data.task=regression."
        )
    if (source := spec.limits if limits is None else limits) is not None:
        schema = with_limits(schema, source, table.frame.columns)
    inputs = encode(schema, table.frame, table.row_numbers)
    times = None if inputs.timeline is None else inputs.timeline.times[inputs.timeline.place]
    if times is not None:
        rows = rows[::-1] if runs_backwards(times) else rows
        rows = rows[np.argsort(times[rows], kind="stable")]

    notices = [*table.notices, *target.notices, *indicators.notices]
    if unlabelled.any():
        notices.append(
            f"Left out {counted(int(unlabelled.sum()), 'row')} without a target "
            f"(row {listed(table.row_numbers[unlabelled])})."
        )
    notices += extreme_cells(table, [*schema.columns, *[name] * (target.task == "regression")])
    if filled := int(inputs.gaps.sum() - np.isnan(inputs.X[:, -len(schema.columns) :]).sum()):
        notices.append(f"Filled {counted(filled, 'gap')} from up to {MAX_FILL_ROWS} rows earlier.")
    ids = row_ids(table, schema.id)
    dataset = Dataset(
        name=spec.name or "table",
        source=table.source,
        schema=schema,
        X=inputs.X[rows],
        y=target.values[rows].astype(np.intp if target.levels else np.float64),
        rows=rows,
        limits=inputs.limits.take(rows) if schema.indicator_limits else None,
        ids=None if ids is None else tuple(ids[row] for row in rows.tolist()),
        groups=_groups(table, schema, rows),
        times=None if times is None else times[rows],
        notices=tuple(notices),
    )
    if inputs.timeline is None:
        return _as_unordered(dataset, table, spec)
    return _as_series(dataset, table, spec, target, inputs.timeline)


def _noting(dataset: Dataset, *notices: str) -> Dataset:
    return replace(dataset, notices=dataset.notices + notices)


def _groups(table: Table, schema: Schema, rows: Ints) -> Ints | None:
    if schema.group is None:
        return None
    groups = to_groups(table.frame[schema.group].iloc[rows], table.row_numbers[rows])
    if schema.time is None and not groups.any():
        raise InputError(
            f"data.group: every row has the same '{schema.group}', so no group is left to test on. "
            "Leave data.group out."
        )
    return groups


def _leak_notices(dataset: Dataset, expected: str | None = None) -> list[str]:
    schema = dataset.schema
    return [
        f"'{name}' almost equals the target. Unless it is known before '{schema.target}' is, the "
        "scores will be false: put it in data.ignore."
        for name in target_copies(dataset.newest, dataset.y, schema.columns, bool(schema.levels))
        if name != expected
    ]


def _as_unordered(dataset: Dataset, table: Table, spec: DataSpec) -> Dataset:
    schema = dataset.schema
    if spec.time is None and (
        drift := describe_drift(dataset.y, bool(schema.levels), dataset.groups)
    ):
        raise InputError(
            f"{table.source.path}: the order of the rows matters to '{schema.target}': {drift}. "
            "Testing on shuffled rows would flatter the model. Say what the order means:\n"
            "  data.time=COLUMN  that column holds the time; test on the latest rows\n"
            "  data.time=row     the file is in time order; test on its last rows\n"
            "  data.time=none    the order is not time; shuffle"
            + ("" if schema.group else " (add data.group=COLUMN if it is mine by mine)")
        )
    dataset = _noting(dataset, *_leak_notices(dataset))
    if (twins := find_twins(dataset.X)) is None:
        return dataset
    named = describe_twins(twins, table.row_numbers[dataset.rows])
    return _noting(
        replace(dataset, twins=twins), f"{named} Equal rows stay on one side of each split."
    )


def _as_series(
    dataset: Dataset, table: Table, spec: DataSpec, target: Target, timeline: Timeline
) -> Dataset:
    if np.ptp(timeline.times) == 0:
        raise InputError(f"data.time: '{spec.time}' is the same in every row. Name another column.")
    column, horizon, known = _persistence(table, spec, target, timeline)
    lead = counted(horizon, "row")
    said = "Persistence, the baseline to beat, repeats " + (
        f"'{column}' from {lead} earlier (data.horizon and data.persistence change that)."
        if column == target.name
        else f"'{column}', of which '{target.name}' looks {lead} ahead."
    )
    dataset = replace(dataset, horizon=horizon, persistence=known[dataset.rows])
    dataset = _noting(dataset, said, *_leak_notices(dataset, expected=column))
    if spec.group or len(np.unique(timeline.times)) > len(timeline.times) / 2:
        return dataset
    return _noting(
        dataset,
        f"Most rows share their '{spec.time}' with others, and all are read as one series. If they "
        "come from several faces or sensors, set data.group.",
    )


def _persistence(
    table: Table, spec: DataSpec, target: Target, timeline: Timeline
) -> tuple[str, int, Floats]:
    """The column that holds the target's latest known value, the horizon, and that value by row."""
    given = column_for(table, "persistence", spec.persistence)
    if given == target.name:
        raise InputError(
            "data.persistence cannot be the target, which is unknown when the forecast is made. "
            "Leave it out, and the target of data.horizon rows earlier is used."
        )
    horizons = range(spec.horizon or 1, (spec.horizon or _LONGEST_HORIZON) + 1)
    for name in [given] if given else table.frame.columns.drop(target.name):
        values = _on_target_scale(table, name, target)
        if values is not None:
            horizon = timeline.lead(target.values, values, horizons)
            if horizon or given:
                return name, horizon or horizons.start, timeline.latest(values, 0)
    if given:
        raise InputError(
            f"data.persistence: '{given}' does not hold values of '{target.name}'. Name the column "
            "with the latest reading of the same quantity."
        )
    return target.name, horizons.start, timeline.latest(target.values, horizons.start)


def _on_target_scale(table: Table, name: str, target: Target) -> Floats | None:
    """The column as values or class codes of the target; None if it holds anything else."""
    values = table.frame[name]
    if not target.levels:
        return values.to_numpy() if values.dtype == np.float64 else None
    if values.nunique() > len(target.levels):
        return None
    codes, unseen = code_labels(arrow_column(values), target.levels)
    return None if unseen.any() else np.where(codes < 0, np.nan, codes)
