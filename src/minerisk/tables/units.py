"""Holding each column to one unit, from training through its limits to today's cells."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from minerisk.arrays import Ints
from minerisk.errors import InputError
from minerisk.tables.cells.notation import stated_unit, unit_key
from minerisk.tables.cells.readings import Readings
from minerisk.tables.limits import Limit

STATED_UNITS = "minerisk.units"
"""The key of `DataFrame.attrs` under which a table's stated units travel to a model."""


class StatedUnit(NamedTuple):
    unit: str
    by: Literal["cell", "row", "name"]
    """A cell's suffix, a row of units, or the name that a renamed column had."""
    place: str


def units_in_cells(readings: Readings, row_numbers: Ints | None) -> list[StatedUnit]:
    if "unit" not in readings.notations:
        return []
    first = readings.notations["unit"][0]
    row = first + 1 if row_numbers is None else row_numbers[first]
    return [StatedUnit(readings.unit, "cell", f"the cell in row {row}")]


def known_units(units: Mapping[str, str], limits: Iterable[Limit]) -> dict[str, str]:
    """`units`, and the limits' own for the columns that have none. They must not disagree."""
    known = dict(units)
    for name, unit in ((limit.indicator, limit.unit) for limit in limits if limit.unit):
        known[name] = known.get(name) or stated_unit(name) or unit
        if unit_key(known[name]) != unit_key(unit):
            raise InputError(
                f"The limit on '{name}' is in {unit}, but the column is in {known[name]}. "
                f"Convert the limit to {known[name]}."
            )
    return known


def check_units(name: str, statements: Iterable[StatedUnit], units: Mapping[str, str]) -> None:
    """Refuse a unit that is not the column's, or that nothing shows to be. None is converted.

    In `units`, "" says that training stated none. A column that is absent was never asked: its
    model is older than this check, or it has only a limit.
    """
    for unit, by, place in statements:
        expected = units.get(name) or stated_unit(name)
        if expected and unit_key(unit) != unit_key(expected):
            raise InputError(
                f"Column '{name}' must be in {expected}, but {place} says {unit}. Convert the "
                f"values to {expected}, or correct the unit."
            )
        if not expected and (by == "cell" or (by == "row" and name in units)):
            raise InputError(
                f"Column '{name}': {place} says {unit}, and neither the training table nor the "
                f"limits state a unit for it. If they are in {unit} too, remove it here, or add it "
                "to the limits' 'unit' column. If not, convert the values."
            )
