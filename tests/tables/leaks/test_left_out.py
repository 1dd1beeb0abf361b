import numpy as np
import pandas as pd
import pytest

from minerisk.errors import InputError
from minerisk.tables import DataSpec, table_of
from minerisk.tables.roles import column_uses
from tests import leaky

INDICATORS = tuple(leaky.NAMES)


def test_a_quantity_that_is_zero_for_safe_rows_is_left_out_by_name(case):
    data = case("after_the_event.csv")
    assert data.left_out == {"coal_ejected_t": "after_event"}
    assert "Left out 'coal_ejected_t'" in "".join(data.notices)


def test_a_face_log_loses_its_remarks_and_chainage_and_keeps_its_failure_type(case):
    data = case("../../../safety/files/face_log_2025.xlsx", target="突出危险", levels=["无", "有"])
    assert data.leaks == ("工作面", "里程(m)", "备注")
    assert (len(data.schema.columns), data.schema.columns[-1]) == (6, "破坏类型")
    assert data.split == "shuffled"


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("zero unless the event happened", "after_event"),
        ("the same, with 5 slips", "after_event"),
        ("blank unless the event happened", "after_event"),
        ("injuries, after some events", "after_event"),
        ("remarks, with 4 slips", "recode"),
        ("recode, with 3 slips", "recode"),
        ("sources, numbered", "recode"),
        ("chainage, sorted by class", "grows"),
        ("the target in another unit", "recode"),
        ("the target's logarithm", "recode"),
        ("the target's grade", "recode"),
    ],
)
def test_a_giveaway_is_known_by_its_values_whatever_its_name(build, rng, kind, cause):
    data = build(leaky.LEAKS[kind](rng))
    assert (data.left_out, data.schema.columns) == ({"extra": cause}, INDICATORS)


def test_a_chainage_is_known_by_growing_at_each_face_or_with_the_date(build, rng):
    frame = leaky.noise(rng)
    face = rng.choice(["A1", "A2", "B1"], 80)
    steady = pd.Series(rng.uniform(4, 7, 80)).groupby(face).cumsum()
    assert build(frame.assign(face=face, x=steady)).left_out["x"] == "grows"
    uneven = frame.assign(x=rng.exponential(5, 80).cumsum())
    dated = uneven.assign(day=pd.date_range("2025-01-01", periods=80))
    assert build(dated.sample(frac=1, random_state=0)).left_out["x"] == "grows"
    assert "The file is sorted by 'x'" in "".join(build(uneven).notices)


@pytest.mark.parametrize(
    "make",
    [
        lambda y, rng: 5 * y + rng.uniform(3, 6, len(y)).round(2),
        lambda y, rng: 3 * y + rng.integers(1, 3 + (y == 0), len(y)),
        lambda y, rng: (y == 1) ^ (rng.random(len(y)) < 0.15),
        lambda y, rng: np.where(
            y & (rng.random(len(y)) < 0.6), "soft", rng.choice([*"abc"], len(y))
        ),
    ],
    ids=["a perfect measurement", "a perfect grade", "a good flag", "a telling rock type"],
)
@pytest.mark.parametrize("key", [[], ["y"], ["x"]])
def test_a_strong_indicator_stays_however_the_file_is_sorted(build, rng, make, key):
    frame = leaky.noise(rng)
    data = build(frame.assign(x=make(frame["y"].to_numpy(), rng)).sort_values(key))
    assert (data.left_out, data.split) == ({}, "shuffled")


def test_a_scale_whose_commonest_value_is_a_class_of_its_own_stays(build, rng):
    x = np.r_[rng.uniform(1, 3, 40).round(1), [3.1] * 15, rng.uniform(3.2, 5, 25).round(1)]
    assert not build(leaky.noise(rng).assign(x=x, y=np.digitize(x, [3.05, 3.15]))).left_out


def test_an_index_gas_and_the_setting_of_an_experiment_stay(build, rng):
    heating = leaky.LEAKS["zero unless the event happened"](rng).rename(columns={"extra": "C₂H₄"})
    assert not build(heating).left_out
    distance = np.arange(300, 4300, 50)
    blasts = leaky.noise(rng).assign(x=distance, y=9000 / distance * rng.lognormal(0, 0.1, 80))
    assert not build(blasts).left_out


def test_a_listed_leak_is_used_with_a_warning(case):
    data = case("after_the_event.csv", columns=["gas", "coal_ejected_t"])
    assert (data.schema.columns, data.leaks) == (("gas", "coal_ejected_t"), ("coal_ejected_t",))
    assert "'coal_ejected_t' is used, though" in data.notices[-1]


def test_a_column_with_a_limit_is_never_a_leak(build, rng):
    limits = pd.DataFrame({"indicator": ["extra"], "at_or_above": [10]})
    data = build(leaky.LEAKS["zero unless the event happened"](rng), limits)
    assert (data.schema.columns[-1], data.leaks) == ("extra", ())


def test_the_only_column_is_never_left_out_as_a_leak(build):
    data = build(pd.DataFrame({"x": [5, 7] * 15, "y": [0, 1] * 15}))
    assert data.schema.columns == data.leaks == ("x",)


def test_clean_tables_lose_no_indicator_and_keep_their_split(build, rng):
    built = [build(leaky.clean(rng)) for _ in range(40)]
    assert {cause for data in built for cause in data.left_out.values()} == {"dates"}
    assert sum(data.split != "shuffled" for data in built) <= 2


def test_text_with_too_many_labels_is_left_out_for_that(build, rng):
    data = build(leaky.noise(rng, 402).assign(rock=[f"r{i % 201}" for i in range(402)]))
    assert "'rock': text with more than 200 different labels" in "".join(data.notices)
    assert data.schema.id is None


def test_ordered_words_are_numbers_and_any_other_word_is_refused(build, rng):
    frame = leaky.noise(rng).assign(roof=["软", "硬", "中", "软"] * 20)
    data = build(frame, orders={"Roof": ["软", "中", "硬"]})
    assert (data.schema.orders, data.schema.categories) == ({"roof": ("软", "中", "硬")}, {})
    assert data.X[:3, -1].tolist() == [1, 3, 2]
    with pytest.raises(InputError, match=r"'中' in row 3, but data\.orders"):
        build(frame, orders={"roof": ["软", "硬"]})


@pytest.mark.parametrize("limit", [2, "硬"])
def test_a_limit_on_words_without_an_order_names_the_remedy(build, rng, limit):
    frame = leaky.noise(rng).assign(roof=["软", "硬"] * 40)
    with pytest.raises(InputError, match=r"data\.orders"):
        build(frame, pd.DataFrame({"indicator": ["roof"], "at_or_above": [limit]}))


def test_a_target_of_roman_numerals_is_ordered(build, rng):
    schema = build(leaky.noise(rng).assign(y=["IX", "II", "V", "IV"] * 20)).schema
    assert (schema.levels, schema.ordered) == (("II", "IV", "V", "IX"), True)


def test_each_columns_role_is_known_with_or_without_a_target(rng):
    frame = leaky.mines(rng).assign(no=range(84), seam=3, note=["ok", "wet"] * 42)

    def roles(**keys):
        uses = column_uses(table_of(frame), DataSpec(ignore="k1", **keys))
        return [uses[name].role for name in ("gas", "k1", "mine", "y", "no", "seam", "note")]

    out = "left out"
    assert roles(target="y") == ["indicator", out, "group", "target", "id", out, out]
    assert roles() == ["indicator", out, out, "indicator", "id", out, out]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("巷道类型", ["煤巷", "半煤岩巷", "岩巷"]),
        ("method", ["longwall caving", "conventional longwall", "open pit mine"]),
        ("顶板岩性说明", ["泥岩", "砂质泥岩", "砂岩"]),
    ],
)
def test_kinds_of_roadway_or_rock_are_neither_places_nor_remarks(build, rng, name, labels):
    kind = rng.integers(0, 3, 80)
    y = (rng.random(80) < np.array([0.85, 0.4, 0.05])[kind]).astype(int)
    assert not build(leaky.noise(rng).assign(**{name: np.array(labels)[kind]}, y=y)).left_out


def test_a_header_settles_whether_a_mostly_zero_column_is_cause_or_effect(build, rng):
    frame = leaky.LEAKS["the same, with 5 slips"](rng)
    assert not build(frame.rename(columns={"extra": "fault throw (m)"})).left_out
    called = np.where(frame["y"] & (rng.random(80) < 0.5), "yes", "no")
    data = build(frame.drop(columns="extra").assign(rescue_team=called))
    assert data.left_out == {"rescue_team": "after_event"}


def test_a_distance_that_falls_at_every_face_stays(build, rng):
    x = np.tile(np.arange(20)[::-1] * 4.0, 4) + rng.uniform(0, 2, 80)
    frame = leaky.noise(rng).assign(face=np.repeat([*"ABCD"], 20), x=x, y=(x < 30).astype(int))
    assert "x" in build(frame).schema.columns


def test_cells_filled_with_their_classs_mean_are_gaps_again(build, rng):
    frame = leaky.noise(rng)
    lost = rng.random(80) < 0.3
    gas = frame["gas"].mask(lost)
    by_class = frame.assign(gas=gas.fillna(gas.groupby(frame["y"]).transform("mean")).round(3))
    assert np.isnan(build(by_class).X[:, 0]).tolist() == lost.tolist()
    assert not np.isnan(build(frame.assign(gas=gas.fillna(gas.mean()))).X).any()
