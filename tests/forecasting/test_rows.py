"""Which rows a log gives, and what each of them may know."""

import numpy as np
import pandas as pd
import pytest

from minerisk.errors import InputError
from minerisk.evaluation.protocol import Protocol
from minerisk.evaluation.splits import Splitter
from minerisk.tables import DataSpec, build_dataset, encode, table_of
from minerisk.tables.labelled import labelled_dataset


def log(minutes, **columns):
    times = pd.Timestamp("2025-01-01") + pd.to_timedelta(minutes, "min")
    return pd.DataFrame({"time": times, "co": np.sin(np.arange(len(times))) + 5} | columns)


def build(frame, **keys):
    spec = DataSpec(**{"target": "co", "time": "time"} | keys)
    return build_dataset(table_of(frame, **spec.typing), spec)


def said(data):
    return "\n".join(data.notices)


@pytest.mark.parametrize("ahead", [3, "30min", "0.5h", "30分钟"])
def test_the_target_is_the_reading_that_much_later(ahead):
    frame = log(np.arange(100) * 10)
    data = build(frame, ahead=ahead)
    assert data.y.tolist() == frame["co"][3:].tolist()
    assert data.persistence.tolist() == data.newest[:, 0].tolist() == frame["co"][:-3].tolist()
    assert data.extremes[:, 1].tolist() == frame["co"].rolling(3).max()[3:].tolist()
    assert labelled_dataset(data.schema, table_of(frame)).y.tolist() == data.y.tolist()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"ahead": "soon"}, "such as 30min"),
        ({"ahead": "2min"}, "less than the 10 minutes"),
        ({"ahead": "1h", "time": "row"}, "needs dates"),
        ({"ahead": 500}, "lower data.ahead"),
    ],
)
def test_a_horizon_that_cannot_be_met_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        build(log(np.arange(100) * 10), **keys)


def test_a_missing_row_gives_no_outcome_in_a_regular_log_and_is_a_step_in_an_irregular_one():
    assert 48 not in build(log(np.delete(np.arange(100), 50) * 10), ahead=2).rows
    uneven = log(np.random.default_rng(0).integers(5, 40, 100).cumsum())
    assert build(uneven, ahead=2).y.tolist() == uneven["co"][2:].tolist()
    data = build(uneven, ahead="2h")
    assert np.abs(data.due - data.times - 7200).max() <= 1800


def test_no_window_outcome_or_reading_crosses_an_outage():
    frame = log(np.r_[0:50, 5000:5050] * 10)
    frame.loc[50, "co"] = np.nan
    data = build(frame, ahead=1, window=3)
    assert data.rows.tolist() == [*range(49), *range(51, 99)]
    inputs = encode(data.schema, frame)
    assert np.isnan(inputs.X[50]).all()
    assert np.flatnonzero(inputs.short_history).tolist() == [0, 1, 50, 51]


def test_a_log_read_at_a_much_finer_pace_lacks_history():
    schema = build(log(np.arange(200) * 60), ahead=1).schema
    assert encode(schema, log(np.arange(30))).short_history.all()


def test_repeated_times_are_named_and_the_last_row_counts(case):
    data = case("overlap.csv", target="co_next").data
    assert "Left out 40 rows whose time a later row repeats" in said(data)
    assert len(set(data.times)) == len(data.y) == 140
    frame = log(np.r_[0:40, 20] * 10)
    assert build(frame, ahead=1).y[19] == frame["co"][40]


def test_24_o_clock_is_the_next_midnight(case):
    assert set(np.diff(case("hour24.csv", "data.ahead=1").data.times)) == {3600}


def test_sensors_named_by_two_columns_keep_their_own_past_and_are_tested_on_later_rows():
    frame = log(np.repeat(np.arange(50), 4) * 10, shield=[1, 1, 2, 2] * 50, leg=["a", "b"] * 100)
    with pytest.raises(InputError, match=r"data\.group"):
        build(frame, ahead=1)
    data = build(frame[::-1], ahead=2, group=["shield", "leg"])
    assert data.schema.columns == ("co",)
    assert sorted(data.y) == sorted(frame["co"][8:])
    assert data.y.tolist() == frame["co"].to_numpy()[199 - data.rows + 8].tolist()
    [(train, test)] = Splitter(data, Protocol(), 0).outer()
    assert data.due[train].max() < data.times[test].min()
    assert len(set(data.series[test])) == 4


def test_a_long_window_is_thinned():
    schema = build(log(np.arange(200) * 10), ahead=1, window=60).schema
    assert (schema.history, schema.window, schema.series.lags[-3:]) == (60, 10, (2, 1, 0))


def test_a_column_made_from_later_readings_is_left_out(case):
    assert case("outage.csv", "data.ahead=1").data.left_out == {"co_next": "looks_ahead"}


def test_a_horizon_on_a_column_that_does_not_look_ahead_handicaps_nothing(case):
    data = case("horizon.csv", "data.horizon=24").data
    assert "set data.ahead=24" in said(data)
    assert data.persistence[1:].tolist() == data.y[:-1].tolist()


@pytest.mark.parametrize("first", [0, 1])
def test_persistence_does_not_repeat_an_alarm_label_before_it_is_known(heating, first):
    peak = heating["co"].rolling(21 - first).max().shift(-20)
    frame = heating.assign(soon=(peak >= 24).astype(int))[:-20]
    data = build(frame, target="soon")
    assert data.horizon == 20
    assert data.persistence[20:].tolist() == frame["soon"][:-20].tolist()
    assert build(heating.assign(now=(heating["co"] >= 24) * 1), target="now").horizon == 1
    assert build(frame, ahead=3).left_out == {"soon": "looks_ahead"}
