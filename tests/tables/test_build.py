import numpy as np
import pandas as pd
import pytest

from minerisk.errors import InputError
from minerisk.tables import DataSpec, build_dataset, choose_indicators, load_dataset, load_table


@pytest.fixture
def load(saved):
    return lambda frame, **keys: load_dataset(DataSpec(path=saved(frame), **{"target": "y"} | keys))


def sites(rows=30, **columns):
    random = np.random.default_rng(0)
    gas, depth = random.normal(10, 1, (2, rows)).round(3)
    return pd.DataFrame({"gas": gas, "depth": depth, "y": random.integers(1, 4, rows)} | columns)


def said(dataset):
    return "\n".join(dataset.notices)


def test_a_path_and_a_target_are_enough(files):
    dataset = load_dataset(DataSpec(path=files / "log_clean.csv", target="Hazard"))
    assert (dataset.name, dataset.X.shape, dataset.ids[0]) == ("log_clean", (22, 4), "001")
    assert (dataset.schema.task, dataset.schema.ordered) == ("classification", False)
    assert "data.levels" in said(dataset)


def test_levels_order_text_classes(files):
    spec = DataSpec(
        path=files / "log_clean.csv", target="hazard", levels=["none", "slight", "INTENSE"]
    )
    dataset = load_dataset(spec)
    assert dataset.schema.ordered
    assert np.bincount(dataset.y).tolist() == [10, 9, 3]


def test_numeric_classes_ascend_unless_levels_say_otherwise(load):
    frame = sites(y=[10, 2, 1] * 10)
    assert load(frame).schema.levels == ("1", "2", "10")
    assert load(frame, levels=[10, 5, 2, 1]).y[:3].tolist() == [0, 1, 2]
    assert load(frame, task="regression").y[:3].tolist() == [10, 2, 1]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"target": None}, "Set data.target to one of 'gas'"),
        ({"target": "z"}, r"data\.target: .* no column 'z'"),
        ({"ignore": "z"}, r"data\.ignore: .* no column 'z'"),
        ({"levels": [1, 2]}, r"has '3' \(row"),
        ({"levels": [0, 1, 2, 3]}, "no row of '0', the safest class"),
        ({"levels": [1, 1, 2, 3]}, "twice"),
        ({"columns": ["gas", "y"]}, "take it out of data.columns"),
        ({"ignore": ["gas", "depth"]}, "no column to learn from"),
        ({"task": "ranking"}, r"data\.task"),
        ({"window": 3}, r"data\.window needs rows in time order"),
        ({"window": 3, "time": "none"}, r"data\.window needs"),
        ({"window": "3", "time": "row"}, r"data\.window must be"),
        ({"horizon": 0}, r"data\.horizon"),
        ({"id": ["a", "b"]}, r"data\.id must be one name"),
        ({"bad_cells": "skip"}, r"data\.bad_cells"),
        ({"time": "row", "persistence": "y"}, "cannot be the target"),
    ],
)
def test_a_wrong_key_is_named(load, keys, cause):
    with pytest.raises(InputError, match=cause):
        load(sites(), **keys)


def test_a_class_of_one_row_is_refused_by_name(load):
    with pytest.raises(InputError, match=r"class 'hihg' \(row 31\)"):
        load(sites(y=["low", "high"] * 14 + ["low", "hihg"]))


def test_rows_without_a_target_and_useless_columns_are_left_out_by_name(load):
    frame = sites(seam=3, blank=np.nan, day=pd.date_range("2024-01-01", periods=30))
    frame.loc[[0, 4], "y"] = np.nan
    dataset = load(frame)
    assert dataset.schema.columns == ("gas", "depth")
    assert dataset.rows[:4].tolist() == [1, 2, 3, 5]
    for words in ("2 rows without a target (row 2, 6)", "'seam'", "'blank'", "'day'"):
        assert words in said(dataset)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("k", np.arange(30)),
        ("k", np.arange(30)[::-1]),
        ("k", np.random.default_rng(0).permutation(30) + 100),
        ("k", np.delete(np.arange(40), np.arange(0, 40, 4))),
        ("k", np.tile(np.arange(10), 3)),
        ("k", ["1#", *range(2, 31)]),
        ("k", [f"ZK-{n * 7}" for n in range(30)]),
        ("序号", np.arange(30) * 7),
        ("sample_id", np.arange(30) // 2 * 13),
    ],
)
def test_counters_and_ids_do_not_become_indicators(load, name, values):
    frame = sites(**{name: values})
    dataset = load(frame)
    assert (dataset.schema.columns, dataset.schema.id) == (("gas", "depth"), name)
    assert name in said(dataset)


def test_a_counter_can_be_asked_for_and_nitric_oxide_is_no_id(load):
    assert load(sites(k=range(30)), columns=["K", "gas"]).schema.columns == ("k", "gas")
    assert "NO" in load(sites(NO=[3, 9, 4] * 10)).schema.columns


def test_bad_cells_stop_a_run_only_in_columns_that_it_uses(load):
    frame = sites(odd=["4 wet?", *np.linspace(1, 2, 29) ** 2])
    with pytest.raises(InputError, match="column 'odd'"):
        load(frame)
    assert load(frame, ignore="odd").X.shape == load(frame, columns=["gas", "depth"]).X.shape


def test_text_columns_are_coded_and_groups_are_not_indicators(load):
    dataset = load(sites(rock=["shale", "Sand", "-"] * 10, mine=["A", "b", "B"] * 10), group="mine")
    assert dataset.schema.categories == {"rock": ("Sand", "shale")}
    np.testing.assert_array_equal(dataset.X[:3, 2], [1, 0, np.nan])
    assert dataset.groups[:3].tolist() == [0, 1, 1]


def test_equal_rows_are_twins_even_with_gaps(load):
    frame = sites()
    assert load(frame).twins is None
    frame.loc[[3, 8], ["gas", "depth"]] = [9.0, np.nan]
    dataset = load(frame)
    assert dataset.twins[3] == dataset.twins[8]
    assert len(set(dataset.twins)) == 29
    assert "rows 5 = 10" in said(dataset)


def test_rows_that_must_coincide_are_not_twins(load):
    assert load(sites(gas=[0, 1] * 15, depth=[1, 1, 2] * 10)).twins is None


def test_an_extreme_cell_is_pointed_out_and_a_long_tail_is_not(load):
    frame = sites(tail=np.random.default_rng(0).permutation(1.3 ** np.arange(30)))
    assert "Check" not in said(load(frame))
    frame.loc[6, "gas"] = 101.5
    assert "Check 'gas': 101.5 in row 8" in said(load(frame))


def test_a_computed_target_can_be_added_between_reading_and_building(saved):
    path = saved(sites().drop(columns="y"))
    table = load_table(DataSpec(path=path))
    assert choose_indicators(table, DataSpec(path=path)).columns == ("gas", "depth")
    risk = np.linspace(0, 1, 30)
    dataset = build_dataset(table.with_column("risk", risk), DataSpec(path=path, target="risk"))
    np.testing.assert_array_equal(dataset.y, risk)


def test_a_series_is_sorted_by_time_and_windowed_before_unlabelled_rows_go(load):
    frame = pd.DataFrame(
        {"day": [30, 10, 20, 50], "gas": [3.5, 1.5, 2.5, 4.5], "y": [0.3, 0.1, None, 0.4]}
    )
    dataset = load(frame, time="day", window=2)
    assert dataset.rows.tolist() == [1, 0, 3]
    assert dataset.times.tolist() == [10, 30, 50]
    assert dataset.X.tolist() == [[1.5, 1.5], [2.5, 3.5], [3.5, 4.5]]
    np.testing.assert_array_equal(dataset.persistence, [np.nan, 0.1, 0.3])


def test_persistence_stays_in_its_group_and_never_sees_the_same_moment(load):
    frame = sites(6, face=list("ababab"), day=[1, 1, 2, 2, 3, 3], y=[0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    grouped = load(frame, time="day", group="face", horizon=2)
    np.testing.assert_array_equal(grouped.persistence, [np.nan] * 4 + [0.1, 0.2])
    np.testing.assert_array_equal(
        load(frame, time="day").persistence, [np.nan] * 2 + [0.2, 0.2, 0.4, 0.4]
    )


@pytest.mark.parametrize("ahead", ["value", "max", "mean"])
def test_a_target_that_looks_ahead_of_a_column_is_recognised(load, ahead):
    gas = pd.Series(np.random.default_rng(0).normal(0, 0.06, 400).cumsum().round(1) + 5)
    y = (gas if ahead == "value" else gas.rolling(6).agg(ahead)).shift(-6)
    dataset = load(sites(400, gas=gas, y=y), time="row")
    assert dataset.horizon == 6
    np.testing.assert_array_equal(dataset.persistence, gas[:-6])
    assert "repeats 'gas'" in said(dataset)


@pytest.mark.parametrize(
    ("days", "cause"),
    [
        (["01/02/2024", "01/03/2024"], "day or the month first"),
        (["2024-01-01", "2024-02-31"], "Row 3, column 'day': '2024-02-31' is not a time"),
        (["2024-01-01", None], "Row 3, column 'day': an empty cell"),
    ],
)
def test_a_time_that_cannot_be_placed_is_refused(load, days, cause):
    with pytest.raises(InputError, match=cause):
        load(sites(day=days * 15), time="day")


SERIAL = np.random.default_rng(0).integers(2, 30, 30).cumsum() + 20240000


@pytest.mark.parametrize(
    "serial",
    [
        np.arange(30) * 10,
        SERIAL,
        SERIAL[::-1],
        [*SERIAL[1:], SERIAL[0]],
        np.where(np.arange(30) % 3, np.arange(30), np.nan),
        np.repeat(np.arange(10) * 101 + 1101, 3),
        np.repeat([f"S{i}" for i in range(15)], 2),
    ],
)
def test_no_serial_number_gives_away_the_class_of_a_sorted_file(load, serial):
    dataset = load(sites(y=np.repeat(["low", "high"], 15), borehole=serial))
    assert dataset.schema.columns == ("gas", "depth")
    assert "'borehole'" in said(dataset)


def test_rows_without_measurements_are_not_duplicates(load):
    frame = sites()
    frame.loc[:4, ["gas", "depth"]] = np.nan
    assert load(frame).twins is None


def test_a_newest_first_log_is_never_read_as_oldest_first(load):
    frame = sites(day=np.repeat(pd.date_range("2024-01-01", periods=10), 3))
    with pytest.raises(InputError, match=r"newest rows come first.*data\.time=day"):
        load(frame[::-1], time="row")
    forward, backward = (load(rows, time="day", window=2) for rows in (frame, frame[::-1]))
    assert backward.X.tolist() == forward.X.tolist()
    assert "Most rows share their 'day'" in said(forward)
