"""A unit that is not the column's is refused, wherever either is stated."""

from dataclasses import replace

import pandas as pd
import pytest

from minerisk.errors import InputError
from minerisk.tables import DataSpec, Schema, build_dataset, encode, read_table
from minerisk.tables.limits_file import with_limits

SCHEMA = Schema(("P (MPa)", "co"), "y", "regression", units={"P (MPa)": "MPa", "co": ""})
IN_PPM = replace(SCHEMA, units={"P (MPa)": "MPa", "co": "ppm"})


def limits(*rows):
    return pd.DataFrame(rows, columns=["indicator", "at_or_above", "unit"])


@pytest.fixture
def encoded(saved):
    def run(schema, rows):
        table = read_table(saved("P (MPa),co\n" + rows))
        return encode(schema, table.with_ranges, table.row_numbers).X.tolist()

    return run


@pytest.mark.parametrize(
    "rows",
    [
        [("P (MPa)", 740, "kPa")],
        [("co", 24, "ppm"), ("co", 0.0024, "%")],
    ],
)
def test_a_limit_in_another_unit_is_refused(rows, saved):
    for source in (limits(*rows), saved(limits(*rows))):
        with pytest.raises(InputError, match=f"limit on .* is in {rows[-1][2]}"):
            with_limits(SCHEMA, source, ())


def test_a_limit_is_held_to_the_unit_that_training_or_an_earlier_limit_stated():
    limited = with_limits(SCHEMA, limits(("co", 24, "ppm"), ("P (MPa)", 0.74, None)), ())
    for schema in (IN_PPM, limited):
        with pytest.raises(InputError, match="is in %, but the column is in ppm"):
            with_limits(schema, limits(("co", 0.002, "%")), ())


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("0.3,0.005%\n0.3,0.01%\n", "'co' must be in ppm, but the cell in row 2 says %"),
        ("MPa,%\n0.3,0.005\n", "'co' must be in ppm, but row 2 says %"),
        ("kPa,ppm\n300,5\n", "must be in MPa, but row 2 says kPa"),
        ("(psi),(ppm)\n44,5\n", "must be in MPa, but row 2 says psi"),
    ],
)
def test_todays_unit_must_be_the_models_or_its_limits(encoded, rows, named):
    for schema in (IN_PPM, with_limits(SCHEMA, limits(("co", 24, "ppm")), ())):
        with pytest.raises(InputError, match=named):
            encoded(schema, rows)


@pytest.mark.parametrize("rows", ["0.3,5\n", "0.3 MPa,5 PPM\n", "（ＭＰａ）,ppm\n0.3,5\n"])
def test_the_same_unit_or_none_is_read(encoded, rows):
    assert encoded(IN_PPM, rows) == [[0.3, 5]]


def test_a_dataframe_of_text_is_held_to_the_unit_too():
    with pytest.raises(InputError, match="must be in ppm, but the cell in row 2 says %"):
        encode(IN_PPM, pd.DataFrame({"P (MPa)": 0.3, "CO": [None, "0.005%"]}))


@pytest.mark.parametrize("rows", ["0.3,0.005%\n", "MPa,%\n0.3,0.005\n"])
def test_a_unit_that_nothing_confirms_is_refused(encoded, rows):
    with pytest.raises(InputError, match="says %, and neither the training table nor the limits"):
        encoded(SCHEMA, rows)


def test_a_model_stored_without_units_still_reads_a_row_of_them(encoded):
    older = replace(SCHEMA, units={})
    assert encoded(older, "MPa,ppm\n0.3,5\n") == [[0.3, 5]]
    with pytest.raises(InputError, match="says %"):
        encoded(older, "0.3,0.005%\n")


def test_training_remembers_the_unit_from_the_name_the_row_or_the_cells(saved):
    rows = "".join(f"{n * 7 % 5}.5,{n * 3 % 7}.5,{n * 5 % 11}.5ppm,{n % 4}.2\n" for n in range(12))
    table = read_table(saved("P (MPa),depth (H),co,y\nMPa,m,,\n" + rows))
    schema = build_dataset(table, DataSpec(target="y", time="none")).schema
    assert schema.units == {"P (MPa)": "MPa", "depth (H)": "m", "co": "ppm", "y": ""}


def test_limits_of_another_type_are_refused_with_the_right_form():
    with pytest.raises(InputError, match=r"pd\.DataFrame"):
        with_limits(SCHEMA, {"co": 24}, ())
