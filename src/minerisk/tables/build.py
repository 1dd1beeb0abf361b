"""From a table and its `data.*` keys to the Dataset that training reads."""

from dataclasses import replace

import numpy as np

from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.prose import quoted
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.cells.text import arrow_column
from minerisk.tables.checks import extreme_cells
from minerisk.tables.dataset import Dataset
from minerisk.tables.forecasts import Plan, plan_forecast, with_window
from minerisk.tables.indicators import (
    Indicators,
    choose_indicators,
    column_orders,
    column_roles,
    unusable_columns,
    with_ranks,
)
from minerisk.tables.inputs import encode, required_columns, to_groups
from minerisk.tables.labelled import dataset_of
from minerisk.tables.leaks.column import Column
from minerisk.tables.leaks.copies import with_twins
from minerisk.tables.leaks.fills import without_class_fills
from minerisk.tables.leaks.screening import Screening, screen
from minerisk.tables.leaks.split import with_split
from minerisk.tables.limits_file import LimitsSource, read_limits, with_limits
from minerisk.tables.schema import Schema
from minerisk.tables.series import MAX_FILL_ROWS
from minerisk.tables.spec import DataSpec, load_table
from minerisk.tables.table import Table
from minerisk.tables.target import Target, read_target


def load_dataset(spec: DataSpec) -> Dataset:
    """Read the file that `spec` names, and build its Dataset.

    Parameters
    ----------
    spec : DataSpec
        The file, how to read it, and its columns' roles.

    Examples
    --------
    >>> from importlib.resources import files
    >>> path = files("minerisk") / "samples" / "outburst.csv"
    >>> data = load_dataset(DataSpec(path=str(path), target="hazard"))
    >>> data.X.shape, data.split
    ((50, 9), 'shuffled')
    """
    return build_dataset(load_table(spec), spec)


def build_dataset(table: Table, spec: DataSpec, limits: LimitsSource | None = None) -> Dataset:
    """Choose the indicators, leave out leaks, and settle how rows will be held out.

    Parameters
    ----------
    table : Table
    spec : DataSpec
    limits : path or DataFrame, optional
        Stands in for `spec.limits`.

    Returns
    -------
    Dataset
        Its notices begin with the table's own, and give every choice that was made unasked.

    Examples
    --------
    >>> import pandas as pd
    >>> from minerisk.tables import table_of
    >>> frame = pd.DataFrame({"gas": np.sin(np.arange(30)), "y": [0, 1, 0] * 10})
    >>> table = table_of(frame.assign(tonnes=frame["y"] * np.linspace(50, 400, 30)))
    >>> build_dataset(table, DataSpec(target="y")).left_out
    {'tonnes': 'after_event'}
    """
    roles = column_roles(table, spec)
    if (name := roles["target"]) is None:
        raise InputError(
            f"No column to predict is named. Set data.target to one of {quoted(table.frame, 60)}."
        )
    target = read_target(table, name, spec)
    if spec.danger and target.levels:
        raise InputError(
            f"data.danger is for a numeric target, and '{name}' is read as classes. Order them "
            "with data.levels, or set data.task=regression."
        )
    schema = Schema(
        columns=(),
        target=name,
        task=target.task,
        levels=target.levels,
        ordered=target.ordered,
        group=roles["group"],
        time=roles["time"] or ("row" if spec.ordered else None),
        danger=spec.danger,
        units=table.units,
    )
    # What the mine has a limit for is an indicator, and a forecast may know the latest reading.
    limits = spec.limits if limits is None else limits
    trusted = [] if limits is None else _limited_columns(table, spec, limits, name)
    rows = np.flatnonzero(~np.isnan(target.values))
    plan = plan_forecast(table, spec, schema, target) if spec.ordered else None
    found = _screen(table, spec, target, rows)
    leaks = found.leaks
    if plan:
        trusted.append(plan.persistence.column)
        leaks = {name: leaks[name] for name in leaks.keys() - plan.series.more_groups} | plan.leaks
    leaks = {name: leaks[name] for name in table.frame if name in leaks and name not in trusted}
    indicators = choose_indicators(table, spec, rows, leaks, trusted, bool(plan and plan.own_past))
    schema = _with_columns(schema, table, spec, indicators, limits)
    if plan:
        schema = _with_series(schema, spec, plan, len(rows))
    data = replace(_encoded(table, spec, schema, target, indicators), leaks=tuple(leaks))
    if plan:
        return _as_series(data, plan)
    data = replace(data, groups=_groups(table, schema, rows))
    data = with_twins(without_class_fills(data), found.indicators, table.row_numbers[rows])
    return with_split(data, found, may_group=spec.group != "none", may_order=spec.time != "none")


def _limited_columns(table: Table, spec: DataSpec, source: LimitsSource, target: str) -> list[str]:
    orders = column_orders(table, spec)
    names = [limit.indicator for limit in read_limits(source, table.frame.columns, orders)]
    for name in names:
        is_text = name != target and name not in orders and table.frame[name].dtype == "str"
        # A column of numbers that a bad cell left as text is refused later, by that cell.
        if is_text and not read_numbers(arrow_column(table.frame[name])).is_numeric:
            raise InputError(
                f"The limits name '{name}', which holds words without an order. List them "
                f"from the least to the most: data.orders={{{name}:[a,b,c]}}."
            )
    return names


def _screen(table: Table, spec: DataSpec, target: Target, rows: Ints) -> Screening:
    frame = with_ranks(table, spec)
    outcome = Column(target.name, target.values[rows], target.levels)
    if spec.ahead:
        # Whatever a row says of its own moment is known before the later value is.
        outcome = Column(target.name, np.zeros(len(rows)))
    unusable, roles = unusable_columns(frame, rows), column_roles(table, spec)
    may_group = spec.group is None and not spec.ordered
    return screen(frame.iloc[rows], outcome, unusable, roles, may_group)


def _with_series(schema: Schema, spec: DataSpec, plan: Plan, n_rows: int) -> Schema:
    series = plan.series
    if series.anchor not in schema.columns:
        series = replace(series, anchor=None)
    series = with_window(series, spec.window, plan.persistence.horizon, n_rows)
    return replace(schema, series=series, window=len(series.lags))


def _with_columns(
    schema: Schema, table: Table, spec: DataSpec, chosen: Indicators, limits: LimitsSource | None
) -> Schema:
    schema = replace(
        schema,
        columns=chosen.columns,
        categories=chosen.categories,
        id=chosen.id,
        orders=column_orders(table, spec),
    )
    if limits is not None:
        schema = with_limits(schema, limits, table.frame.columns)
    needed = required_columns(schema)
    return replace(schema, orders={n: words for n, words in schema.orders.items() if n in needed})


def _encoded(
    table: Table, spec: DataSpec, schema: Schema, target: Target, indicators: Indicators
) -> Dataset:
    """The rows that have a target, in the order of `data.time` if that is set."""
    inputs = encode(schema, table.with_ranges, table.row_numbers)
    unlabelled = np.isnan(target.values)
    notices = [*table.notices, *target.notices, *indicators.notices]
    if numbers := table.row_numbers[unlabelled].tolist():
        notices.append(Notice("columns.no_target", count=len(numbers), rows=numbers))
    measured = schema.columns if schema.levels else (*schema.columns, schema.target)
    notices += extreme_cells(table, list(dict.fromkeys(measured)))
    if filled := int(inputs.gaps.sum() - np.isnan(inputs.X[:, -len(schema.columns) :]).sum()):
        notices.append(Notice("columns.filled_forward", count=filled, most=MAX_FILL_ROWS))
    data = dataset_of(schema, table, inputs, target.values)
    return replace(
        data,
        name=spec.name or data.name,
        group_column=", ".join(schema.groups) or None,
        left_out=indicators.left_out,
        notices=tuple(notices),
    )


def _groups(table: Table, schema: Schema, rows: Ints) -> Ints | None:
    if schema.group is None:
        return None
    groups = to_groups(table.frame[schema.group].iloc[rows], table.row_numbers[rows])
    if not groups.any():
        raise InputError(
            f"data.group: every row has the same '{schema.group}', so no group is left to test on. "
            "Leave data.group out."
        )
    return groups


def _as_series(data: Dataset, plan: Plan) -> Dataset:
    series, persistence = data.schema.reading, plan.persistence
    if len(np.unique(data.y)) < 2:
        raise InputError(
            f"{data.source.path}: too few rows have a reading of '{data.schema.target}' to "
            "forecast from, and another at the time forecast. Add rows, or lower data.ahead."
        )
    data = replace(data, horizon=persistence.horizon, persistence=persistence.values[data.rows])
    data = data.noting(persistence.notice, *plan.notices)
    if series.anchor or series.ahead:
        data = data.noting(Notice("columns.window", rows=data.schema.history))
    # A forecast is for the sensors that are being read, so their later rows are the test.
    return data if series.ahead else replace(data, groups=data.series, series=None)
