import numpy as np
import pandas as pd
import pytest

from minerisk.evaluation.protocol import Protocol
from minerisk.evaluation.splits import Splitter
from minerisk.tables import encode, required_columns
from scripts.leaks import dataset, shows_skill
from tests import leaky


def outer_and_inner(data):
    splitter = Splitter(data, Protocol(repeats=None if data.split == "time" else 5), seed=0)
    for train, test in splitter.outer():
        yield train, test
        inner = splitter.inner(train, 0)
        yield from ((train[own], train[held]) for own, held in (*inner.tuning, *inner.calibration))


def keeps_apart(data, codes):
    return not any(set(codes[train]) & set(codes[test]) for train, test in outer_and_inner(data))


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("copies_rounded.csv", "shuffled"),
        ("copies_with_a_blank.csv", "shuffled"),
        ("mines_undeclared.csv", "groups"),
        ("after_the_event.csv", "shuffled"),
        ("dated_90_days.csv", "time"),
    ],
)
def test_leaky_noise_shows_no_skill(case, name, split):
    data = case(name)
    assert data.split == split
    assert not shows_skill(data)


def test_where_a_row_was_published_is_no_indicator(case):
    data = case("source_leak.csv")
    assert (data.schema.columns, data.group_column) == (("span", "rating"), "Source")


def test_the_same_model_shows_skill_on_an_unchecked_leak_and_on_a_true_signal(rng):
    assert shows_skill(dataset(leaky.mines(rng), unchecked=True))
    frame = leaky.log(rng, 200).assign(gas=rng.normal(0, 8, 200).round(2))
    data = dataset(frame.assign(y=frame["gas"] + frame["y"]))
    assert data.split == "time"
    assert shows_skill(data)


@pytest.mark.parametrize("kind", [kind for kind in leaky.LEAKS if kind.startswith("copies")])
def test_near_copies_stay_on_one_side(build, rng, kind):
    data = build(leaky.LEAKS[kind](rng))
    assert set(np.bincount(data.twins)) == {2}
    assert (pd.Series(data.y).groupby(data.twins).nunique() == 1).all()
    assert keeps_apart(data, data.twins)


def test_a_few_copies_are_found_among_thousands_of_rows(build, rng):
    frame = leaky.noise(rng, 5000)
    twins = build(pd.concat([frame, frame.head(5).assign(k1=np.nan)])).twins
    assert twins[-5:].tolist() == twins[:5].tolist()
    assert len(set(twins)) == 5000


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("Mine No", range(1, 13)),
        ("矿井名称", None),
        ("sample_id", range(0, 1200, 100)),
        ("uzem", None),
        ("uzem", range(101, 113)),
        ("uzem", [f"{letter}矿" for letter in "abcdefghijkl"]),
    ],
)
def test_a_column_of_mines_is_the_group(build, rng, name, codes):
    frame = leaky.mines(rng, name, codes).sample(frac=1, random_state=0)
    data = build(frame)
    assert (data.group_column, data.schema.id, data.schema.group) == (name, None, None)
    assert data.schema.columns == tuple(leaky.NAMES)
    assert keeps_apart(data, frame[name].to_numpy())


def test_what_a_mine_has_throughout_stays_an_indicator(build, rng):
    frame = leaky.mines(rng).assign(face_length=np.repeat(rng.choice(200, 12) + 100, 7))
    assert build(frame).left_out == {"mine": "group"}


def test_two_mines_are_left_out_with_a_warning(build, rng):
    data = build(leaky.mines(rng, count=2, each=20).sample(frac=1, random_state=0))
    assert (data.split, data.left_out) == ("shuffled", {"mine": "site"})
    assert "do not hold for a new mine" in data.notices[-1]


def test_a_mine_that_alone_has_a_class_is_always_trained_on(build, rng):
    frame = leaky.mines(rng)
    frame.loc[:3, "y"] = 2
    splits = Splitter(build(frame), Protocol(), seed=0).outer()
    assert all(test.min() >= 7 and train.min() == 0 for train, test in splits)


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1), np.arange(90) * 7 % 90])
def test_a_dated_log_is_tested_on_its_latest_rows_in_any_file_order(build, rng, rows):
    frame = leaky.log(rng).iloc[rows]
    data = build(frame)
    days = frame["date"].to_numpy()[data.rows]
    assert (data.split, data.time_column) == ("time", "date")
    np.testing.assert_array_equal(data.X, frame[leaky.NAMES].to_numpy()[data.rows])
    assert all(days[train].max() < days[test].min() for train, test in outer_and_inner(data))


def test_a_found_order_asks_nothing_of_new_rows_and_fills_no_gap_from_another(build, rng):
    schema = build(leaky.log(rng)).schema
    assert required_columns(schema) == tuple(leaky.NAMES)
    today = pd.DataFrame([[30.0] * 5, [np.nan] * 5], columns=leaky.NAMES)
    assert np.isnan(encode(schema, today).X[1]).all()


@pytest.mark.parametrize("rows", [20, 90, 2000])
def test_an_undated_log_is_held_out_in_blocks(build, rng, rows):
    data = build(leaky.log(rng, rows, dated=False))
    assert data.split == "blocks"
    assert (np.diff(data.groups) >= 0).all()
    assert keeps_apart(data, data.groups)


def test_persistence_in_a_found_order_repeats_only_training_rows(build, rng):
    frame = leaky.log(rng)
    train, test = np.r_[0:10, 30:40], np.array([12, 28, 50])
    blocks = build(frame.drop(columns="date"))
    assert blocks.latest_known(train, test).tolist() == frame["y"][[9, 30, 39]].tolist()
    assert build(frame).latest_known(train, test[2:]).tolist() == [frame["y"][39]]


def test_a_rare_hazard_that_grows_rarer_gets_blocks(build, rng):
    y = (rng.random(2500) < np.linspace(0.13, 0.02, 2500)).astype(int)
    assert build(leaky.noise(rng, 2500).assign(y=y)).split == "blocks"


def test_a_log_whose_latest_rows_are_all_safe_falls_back_to_blocks(build, rng):
    y = np.repeat([0, 1, 0, 1, 0, 0, 0, 0, 0], 10)
    assert build(leaky.log(rng).assign(y=y)).split == "blocks"


@pytest.mark.parametrize(("kind", "key"), [("log, dated", "time"), ("mines, named", "group")])
def test_none_still_shuffles_and_keeps_the_honest_split_at_hand(build, rng, kind, key):
    frame = leaky.LEAKS[kind](rng)
    honest, data = build(frame), build(frame, **{key: "none"})
    assert (data.split, data.honest.split, honest.honest) == ("shuffled", honest.split, None)
    assert data.honest.schema == data.schema == honest.schema
    assert f"data.{key}=none" in data.notices[-1]


def test_no_groups_is_not_undone_by_a_file_kept_mine_by_mine(build, rng):
    assert build(leaky.mines(rng), group="none").split == "shuffled"


@pytest.mark.parametrize("kind", ["copies, rounded", "mines, numbered", "log, undated"])
def test_splits_do_not_change_with_the_columns_that_are_used(build, rng, kind):
    frame = leaky.LEAKS[kind](rng)
    every, *fewer = (
        [test.tolist() for _, test in Splitter(build(frame, **keys), Protocol(), 0).outer()]
        for keys in ({}, {"columns": ["gas"]}, {"ignore": frame.columns[2:-1].tolist()})
    )
    assert fewer == [every, every]


def test_the_bundled_table_keeps_its_columns_and_its_shuffled_splits(job_for):
    data = job_for("model=dummy").data
    assert (data.split, data.twins, data.left_out) == ("shuffled", None, {})


@pytest.mark.parametrize("kind", ["mines, beside a laboratory", "mines, in the ids"])
def test_mines_are_found_where_no_header_names_them(build, rng, kind):
    data = build(leaky.LEAKS[kind](rng))
    assert (data.split, len(set(data.groups))) == ("groups", 12)


def test_the_date_that_matters_may_be_the_second_or_come_in_parts(build, rng):
    frame = leaky.log(rng).sort_values("y")
    days = frame.pop("date")
    two = frame.assign(calibrated=rng.permutation(days), measured=days)
    assert build(two).time_column == "measured"
    data = build(frame.assign(Year=days.dt.year, Month=days.dt.month, Day=days.dt.day))
    assert (data.split, data.schema.columns) == ("time", tuple(leaky.NAMES))


def test_a_dozen_readings_of_one_record_stay_together(build, rng):
    frame = pd.concat([leaky.noise(rng, 20)] * 12, ignore_index=True)
    frame[leaky.NAMES] += rng.normal(0, 0.004, (240, 5)).round(3)
    assert len(set(build(frame).twins)) == 20
