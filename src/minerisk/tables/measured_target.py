"""A numeric target that comes measured with new rows, and may already be past its limit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from minerisk.arrays import Bools
from minerisk.tables.cells.notation import stated_unit, without_unit
from minerisk.tables.cells.numbers import read_numbers
from minerisk.tables.cells.readings import Readings
from minerisk.tables.cells.text import arrow_column, as_text, matches
from minerisk.tables.inputs import required_columns, stated_units
from minerisk.tables.names import find_column, name_key
from minerisk.tables.schema import Schema
from minerisk.tables.units import StatedUnit, check_units, known_units


def target_column(schema: Schema, names: Sequence[str]) -> str | None:
    """The one with the target's name, or else with that name and a unit more or less."""
    if name := find_column(schema.target, names):
        return name
    target, inputs = name_key(schema.target), set(map(name_key, required_columns(schema)))
    bare = name_key(without_unit(schema.target))
    for name in names:
        matches_but_for_unit = name_key(name) == bare or name_key(without_unit(name)) == target
        if matches_but_for_unit and name_key(name) not in inputs:
            return name
    return None


def read_measured(schema: Schema, column: pd.Series) -> tuple[Readings, Bools]:
    """Its readings, and the filled cells that give no sure value."""
    cells, name = arrow_column(column), str(column.name)
    readings = read_numbers(cells, name=name)
    stated = stated_units(column, readings)
    if unit := stated_unit(name):
        stated.append(StatedUnit(unit, "name", f"its name '{name}'"))
    check_units(schema.target, stated, known_units(schema.units, schema.limits))
    unread = np.zeros(len(column), bool)
    unread[readings.unreadable] = True
    if readings.ambiguous is not None:
        unread |= matches(as_text(cells), ",")
    return readings, unread
