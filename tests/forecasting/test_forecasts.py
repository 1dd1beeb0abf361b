import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minerisk
from minerisk.cli.main import main
from minerisk.config.locations import SAMPLES
from minerisk.errors import InputError
from minerisk.evaluation.checks import Aim, own_merit
from minerisk.evaluation.early_warning import warning_bounds, warning_scores
from minerisk.evaluation.held_out import HeldOut
from minerisk.persistence.model_format import load_model, save_model
from minerisk.tables.verdicts import ALARM
from tests.forecasting.conftest import CHEAP, FILES
from tests.test_manual import blocks


def to_persistence(result, metric="rmse"):
    return result.estimates[metric].mean / result.references["persistence"][metric].mean


@pytest.fixture(scope="module")
def fitted():
    limits = SAMPLES / "self_heating_limits.csv"
    model = minerisk.HazardRegressor("linear", optimizer="none", ahead="6h", limits=limits)
    return model.fit(pd.read_csv(SAMPLES / "self_heating.csv"), "co", time="time")


def test_a_model_sees_its_targets_own_past_and_never_the_row_itself(case):
    job = case("own_history.csv", "data.window=6")
    result = job.evaluate()
    assert to_persistence(result) < 1.02
    log = pd.read_csv(FILES / "own_history.csv")
    asked = log.assign(co=log["co"].mask(log.index == len(log) - 1))
    answers = [result.final.model.predict_table(rows).iloc[-1] for rows in (log, asked)]
    pd.testing.assert_series_equal(*answers)


def test_a_log_of_one_column_is_forecast(case):
    result = case("one_series.csv", "data.ahead=3").evaluate()
    assert to_persistence(result) < 1.02
    last = result.final.model.predict_table(pd.read_csv(FILES / "one_series.csv")).iloc[-1]
    assert last["forecast_for"] == "2025-01-13 14:00:00"
    assert last["lower"] < 14.44 < last["upper"]


def test_a_reading_from_before_an_outage_does_not_pass_for_current(case):
    model = case("outage.csv", "data.danger=high", target="co_next").evaluate().final.model
    today = pd.read_csv(FILES / "outage_today.csv")
    answers = model.predict_table(today)
    widths = answers["upper"] - answers["lower"]
    assert (answers["verdict"][2], widths[2] > 3 * widths[4]) == ("check", True)
    assert "no current reading" in answers["reason"][2]
    pd.testing.assert_frame_equal(answers[2:], model.predict_table(today[2:]))


def test_the_band_widens_while_a_sensor_is_dead(fitted, heating):
    log = heating[:640]
    answers = fitted.predict_table(log.assign(co=log["co"].mask(log.index >= 630)))[629:]
    widths = (answers["upper"] - answers["lower"]).to_numpy()
    assert widths[0] < widths[1] < widths[5] < widths[10]
    assert "clear" not in set(answers["verdict"][1:])


@given(
    st.integers(1, 79),
    st.sampled_from(["co", "temperature"]),
    st.sampled_from([np.nan, -999, 0, 500]),
)
def test_changing_a_later_row_changes_no_earlier_forecast(fitted, row, column, value):
    log = pd.read_csv(SAMPLES / "self_heating.csv", nrows=80)
    log.loc[[7, 30], column] = np.nan
    before = fitted.predict_table(log)
    log.loc[row:, column] = value
    pd.testing.assert_frame_equal(fitted.predict_table(log)[:row], before[:row])


def test_a_level_never_seen_is_followed_and_a_fault_is_not_cleared(fitted, heating):
    calm = heating[:20]
    high = fitted.predict_table(calm.assign(co=calm["co"] + 400)).iloc[-1]
    assert 380 < high["prediction"] < 430
    assert (high["verdict"], np.isfinite(high["upper"])) == ("alarm", True)
    for fault in (0, -999, ">20"):
        log = heating[:640].astype({"co": object})
        log.loc[639, "co"] = fault
        assert fitted.predict_table(log)["verdict"].iloc[-1] != "clear"


def test_a_stored_forecaster_answers_as_it_did(fitted, heating, tmp_path):
    save_model(fitted.model_, tmp_path)
    log = heating[:100].assign(co=lambda rows: rows["co"].mask(rows.index % 9 == 0))
    pd.testing.assert_frame_equal(
        load_model(tmp_path).predict_table(log), fitted.predict_table(log)
    )


def test_warnings_come_earlier_than_a_thresholds_and_from_the_chance_of_crossing(job_for, heating):
    keys = ("data.time=time", "data.ahead=6h", "data.limits=limits.csv", *CHEAP)
    Path("limits.csv").write_text("indicator,at_or_above\ny,24\n")
    held = job_for(*keys, frame=heating.rename(columns={"co": "y"})).evaluate().held_out
    ours, threshold = warning_scores(held), warning_scores(held.reference("persistence"))
    assert ours["crossings_caught"] == 1
    assert ours["warning_minutes"] > threshold["warning_minutes"]
    assert (held.predicted[held.below_limit & (held.verdict == ALARM)] < 24).any()
    assert held.verdict[held.hazardous].min() > 0


def test_warnings_are_scored_by_crossing_and_by_unbroken_alarm():
    def flags(text):
        return np.array([mark != "." for mark in text])

    rows = np.arange(24)
    held = HeldOut(
        *(0 * rows, rows, rows, rows),
        below_limit=~flags("......xx..........x....."),
        hazardous=flags("...xxxxx.......xxxx....."),
        verdict=ALARM * flags("....xxxx..xx......x...x."),
        series=0 * rows,
        minutes=60.0 * rows,
        horizon=3,
    )
    expected = {"crossings_caught": 0.5, "warning_minutes": 120, "false_alarms_a_day": 2}
    assert warning_scores(held) == expected
    assert warning_bounds(held)["crossings_caught"] == pytest.approx((0.0126, 0.9874), abs=1e-4)
    always = replace(held, verdict=np.full(24, ALARM))
    assert warning_scores(always)["false_alarms_a_day"] == 4


@pytest.mark.parametrize("seed", range(4))
def test_a_random_walk_is_forecast_by_persistence_and_refused(job_for, seed):
    walk = 100 + np.random.default_rng(seed).normal(size=500).cumsum()
    result = job_for(
        "data.time=row", "data.ahead=2", *CHEAP, frame=pd.DataFrame({"y": walk})
    ).evaluate()
    assert to_persistence(result) <= 1.02
    assert False in [each.passed for each in own_merit(result.held_out, Aim("rmse"))]


def test_under_mae_coarse_readings_are_forecast_no_worse_than_by_persistence(job_for):
    rng = np.random.default_rng(0)
    co = pd.Series(rng.normal(0, 0.03, 3000)).ewm(alpha=0.05).mean().mul(20).round(1) + 2
    frame = pd.DataFrame({"co": co, "y": co.rolling(3).max().shift(-3)})
    result = job_for("data.time=row", "metric=mae", *CHEAP, frame=frame).evaluate()
    assert to_persistence(result, "mae") <= 1.01


def test_a_class_is_forecast_too(heating):
    log = heating.assign(state=np.where(heating["co"] >= 18, "hot", "cool"))
    model = minerisk.HazardClassifier("linear", optimizer="none", levels=["cool", "hot"], ahead=3)
    predicted = model.fit(log[:800], "state", time="time").predict(log[800:])
    later = log["state"][803:].to_numpy()
    assert np.mean(predicted[:-3] == later) > np.mean(log["state"][800:-3] == later)


def test_the_walk_through_ends_in_a_warning(workspace, monkeypatch):
    for line in "".join(blocks("docs/forecasting.md", "sh")).splitlines():
        program, *words = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(*words)
        else:
            assert main([*words, "jobs=1"] if words[0] == "train" else words) == 0, line
    last = pd.read_csv("forecast.csv").iloc[-1]
    assert (last["co"], last["verdict"]) == (19.2, "alarm")


@pytest.fixture
def calm():
    rng, times = np.random.default_rng(0), pd.date_range("2025-08-01", periods=80, freq="h")
    temperature, airflow, co = rng.normal([26.5, 12, 6.5], [0.15, 0.3, 0.2], (80, 3)).T.round(1)
    return pd.DataFrame({"time": times, "temperature": temperature, "airflow": airflow, "co": co})


def test_gas_that_rises_without_its_usual_heat_is_not_expected_to_fall_back(fitted, calm):
    assert set(fitted.predict_table(calm)["verdict"][24:]) == {"clear"}
    rising = calm.assign(co=calm["co"] + np.r_[[0] * 40, np.linspace(0, 17, 40)])
    last = fitted.predict_table(rising).tail(5)
    assert "clear" not in set(last["verdict"])


def test_a_stuck_sensor_blank_rows_and_another_pace_are_not_cleared(fitted, calm):
    for log, reason in (
        (calm.assign(co=6.5), "co has not changed for 24 rows"),
        (calm.assign(co=calm["co"].mask(calm.index.isin(range(55, 79)))), "rows of history"),
        (calm[::3], "at the usual pace"),
    ):
        assert reason in fitted.predict_table(log)["reason"].iloc[-1]


def test_times_that_were_given_apart_are_not_dropped_in_silence(heating, calm):
    rows, times = heating.drop(columns="time"), heating["time"]
    model = minerisk.HazardRegressor("linear", optimizer="none", ahead=6, danger="high")
    calm.loc[79, "time"] += pd.Timedelta(days=90)
    assert "history" in model.fit(rows, "co", time=times).predict_table(calm)["note"][79]
    with pytest.warns(UserWarning, match="'time' is not read"):
        model.set_params(ahead=None).fit(rows, "co", time=times).predict(calm)


def test_two_sensors_are_not_taken_for_one(fitted, calm):
    with pytest.raises(InputError, match="several sensors"):
        fitted.predict_table(pd.concat([calm.assign(co=calm["co"] + 9), calm]))


def test_the_time_forecast_for_keeps_its_offset_and_is_never_1970(fitted, calm):
    def last_time(times):
        return fitted.predict_table(calm.assign(time=times))["forecast_for"].iloc[-1]

    local = calm["time"].dt.tz_localize("Etc/GMT-8")
    assert last_time(local) == last_time(local.astype(str)) == "2025-08-04 13:00:00+08:00"
    assert last_time(45870 + np.arange(80) / 24) == "2025-08-04 13:00:00"
    assert last_time(calm["time"].astype(str) + "+08 ") == "2025-08-04 13:00:00+08"
    with pytest.raises(InputError, match="trained on dates"):
        last_time(np.arange(80) * 3600)


def test_a_reading_typed_as_a_bound_alarms_at_its_limit(fitted, calm):
    log = calm.assign(co=[*calm["co"][:-1], ">24"])
    assert fitted.predict_table(log)["over_limit"].iloc[-1] == "co"
