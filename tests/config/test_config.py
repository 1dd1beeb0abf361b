import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import hydra
import numpy as np
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import example, given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from minerisk.config.compose import BUILT_IN, load_config, option
from minerisk.config.overrides import quote_overrides, quote_text
from minerisk.config.schema import ImputersConfig, ScoreConfig, TrainConfig
from minerisk.errors import InputError
from minerisk.keys import checked
from minerisk.tables import DataSpec

OPTIONS = [
    f"{group}={path.stem}"
    for group in ("data", "imputer", "features", "optimizer", "model")
    for path in sorted((BUILT_IN / group).glob("[!_]*.yaml"))
    if path.stem != "table"
]


def as_hydra_reads(override):
    value = OverridesParser.create().parse_override(override).value()
    return OmegaConf.to_container(OmegaConf.create({"key": value}), resolve=True)["key"]


@pytest.mark.parametrize("override", OPTIONS)
def test_every_option_builds(job_for, override):
    group, choice = override.split("=")
    job = job_for(override, *([] if group == "model" else ["model=svm"]))
    assert job.config["choices"][group] == choice
    assert job.recipe.members


@given(st.text(st.sampled_from("a\\'\"${}瓦 ,[]=:#"), max_size=8))
@example("\\\\server\\share\\")
def test_quoted_text_stands_for_itself(text):
    assert as_hydra_reads(f"key={quote_text(text)}") == text


@pytest.mark.parametrize(
    ("override", "value"),
    [
        ("data.path=C:\\矿 数据\\a(1),b.csv", "C:\\矿 数据\\a(1),b.csv"),
        ("data.target=瓦斯含量（m3/t）", "瓦斯含量（m3/t）"),
        ("data.target=1.10", "1.10"),
        ("data.target=${oc.env:HOME}", "${oc.env:HOME}"),
        ("data.levels=[None, true,001]", ["None", "true", "001"]),
        ("data.levels=无，小，大", ["无", "小", "大"]),
        ("data.ignore=[K1 (mL,g),'a,b']", ["K1 (mL,g)", "a,b"]),
        ("data.window=12", 12),
        ("data.id=null", None),
    ],
)
def test_names_in_any_script_need_no_quoting(override, value):
    assert as_hydra_reads(*quote_overrides([override])) == value


def test_numbers_stay_numbers_however_they_are_typed(workspace):
    risk = load_config("score", ["risk.cuts=[0.40,.6]", "risk.spread=0.30", "risk.sheets=甲,乙"])[
        "risk"
    ]
    assert (risk["cuts"], risk["spread"], risk["sheets"]) == ([0.4, 0.6], 0.3, ["甲", "乙"])


def test_a_measured_target_that_is_also_the_id_is_named_as_such(job_for):
    with pytest.raises(InputError, match=r"data\.target and data\.id both name 'air_leakage'"):
        job_for(
            "data=combustion", "data.task=null", "data.target=air_leakage", "data.id=air_leakage"
        )


def test_a_sweep_keeps_its_commas():
    [quoted] = quote_overrides(["data.path=甲.csv,乙.csv"], sweep=True)
    assert quoted == "data.path='甲.csv','乙.csv'"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model=svn", "model=svn is not an option. Choose from: auto, bp"),
        ("optimiser=ga", "optimiser is not a config key.*optimizer"),
        ("eval.repeat=3", "eval.repeat is not a config key.*repeats"),
        ("+eval.repeat=3", "eval.repeat is not a config key.*repeats"),
        ("+data.lable=x", "data.lable is not a config key.*levels"),
        (
            "+model.members.forest.space.tree={low:1,high:2}",
            "space.tree is not a config key.*trees",
        ),
        ("+imputer.chain=3", "imputer.*chain"),
        ("metric=rmse", "Choose from: balanced_accuracy, accuracy, brier"),
        ("eval.test_size=30", "eval.test_size must be a share"),
        ("~eval", "eval is needed"),
        ("seed=-1", "seed must be a whole number"),
        ("data=table", "data.path is not set"),
        ("features.k=0", "^features.k must be a whole number"),
        ("features.rho=2", "^features.rho must be above 0"),
        ("imputer.ridge=-1", "^imputer.ridge must be auto"),
        ("imputer.bounds=[1,0]", "^imputer.bounds must be"),
        ("jobs=0", "^jobs must be a number of cores"),
        ("studies=1", "^studies must be true or false, not 1"),
        ("eval.folds=1", "^eval.folds must be a whole number from 2 up, not 1"),
        ("data.task=classes", "^data.task must be 'classification' or 'regression'"),
        ("data.orders=[a,b]", r"Write .data.orders=\{COLUMN"),
        ("+model.max_rows=20", "^model.max_rows is not a config key. Choose from: members.$"),
        ("+model.members.forest.budget.row=1", "^model.members.forest.budget.row is not.*rows"),
        (
            "+model.members.forest.budget.power=0",
            "^model.members.forest.budget.power must be a number",
        ),
        ("eval=3", "^eval holds keys of its own"),
        ("model.members=[svm]", "model.members.NAME=null"),
        ("+model.members.forest.space=3", "^model.members.forest.space holds keys"),
    ],
)
def test_a_mistake_is_named_with_the_valid_choices(job_for, override, message):
    with pytest.raises(InputError, match=message):
        job_for(override)


def test_a_workspaces_own_option_is_found_and_a_clash_is_refused(workspace):
    (workspace / "conf" / "model").mkdir(parents=True)
    own = workspace / "conf" / "model" / "bayes.yaml"
    own.write_text("classifier: {_target_: sklearn.naive_bayes.GaussianNB}")
    assert "GaussianNB" in load_config("train", ["model=bayes"])["model"]["classifier"]["_target_"]
    own.rename(own.with_stem("svm"))
    with pytest.raises(InputError, match=r"svm\.yaml has the name of a built-in"):
        load_config("train")


def test_default_budgets_shrink_with_the_table(job_for):
    from tests import synthetic

    small, large = (
        job_for("model=svm", frame=synthetic.values(rows)).recipe.members[0].tuning
        for rows in (50, 5000)
    )
    assert large.population * large.generations < small.population * small.generations / 5


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding)


@pytest.mark.parametrize(
    ("text", "orders"),
    [
        ("{破坏类型:[轻微,中等,严重]}", {"破坏类型": ["轻微", "中等", "严重"]}),
        (
            "｛类型（甲，乙）：【轻微、严重】；色：［浅，深］｝",
            {"类型（甲，乙）": ["轻微", "严重"], "色": ["浅", "深"]},
        ),
        (
            "{seam [m]: [No, 01], a:b:['x,y',null]}",
            {"seam [m]": ["No", "01"], "a:b": ["x,y", "null"]},
        ),
        ("{${seed}:[it's,a\\b]}", {"${seed}": ["it's", "a\\b"]}),
        ("null", None),
    ],
)
def test_orders_are_read_as_typed_and_replace_a_files(workspace, text, orders):
    write(workspace / "conf/data/mine.yaml", "defaults: [outburst]\norders: {old: [a, b]}")
    assert load_config("train", ["data=mine", f"data.orders={text}"])["data"]["orders"] == orders


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_orders_survive_the_shells_brace_expansion(workspace):
    line = "printf '%s\\n' data.orders={破坏类型:[轻微,中等,严重],色:[浅,深]}"
    words = subprocess.check_output([shutil.which("bash"), "-c", line], encoding="utf-8").split()
    assert len(words) == 5
    orders = load_config("train", words)["data"]["orders"]
    assert orders == {"破坏类型": ["轻微", "中等", "严重"], "色": ["浅", "深"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_yaml_keeps_users_words_and_its_own_switches(workspace, encoding):
    data = "defaults: [outburst]\ntarget: NO\nlevels: [No, Yes]\norders: {ON: [off, on]}\nid: ~"
    write(workspace / "conf/data/mine.yaml", data, encoding)
    preset = "# @package _global_\nstudies: yes\nmiss_cost: 1e1\n"
    preset += "data: {ignore: [010, 1.10, 1e3, 12:30, true], time: row, window: 3}"
    write(workspace / "conf/experiment/mine.yaml", preset, encoding)
    keys = checked(TrainConfig, load_config("train", ["data=mine", "+experiment=mine"]))
    assert (keys.data.target, keys.data.levels, keys.data.id) == ("NO", ("No", "Yes"), None)
    assert keys.data.orders == {"ON": ("off", "on")}
    assert keys.data.ignore == ("010", "1.10", "1e3", "12:30", "true")
    assert (keys.data.window, keys.studies, keys.miss_cost) == (3, True, 10)


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [("target: 瓦斯", "gbk", "UTF-8"), ("levels: [a", "utf-8", "valid YAML")],
)
def test_an_unreadable_yaml_file_is_named(workspace, text, encoding, cause):
    write(workspace / "conf/data/mine.yaml", text, encoding)
    with pytest.raises(InputError, match=rf"mine\.yaml is not {cause}"):
        load_config("train", ["data=mine"])


@pytest.mark.parametrize(
    ("name", "schema"),
    [("train", TrainConfig), ("score", ScoreConfig), ("imputers", ImputersConfig)],
)
def test_the_schema_and_the_yaml_files_have_the_same_keys(workspace, name, schema):
    config = load_config(name, ["data=combustion"])
    keys = checked(schema, config)
    assert vars(keys).keys() == config.keys()
    for section in {"data", "risk", "eval", "optimizer"} & config.keys():
        assert vars(getattr(keys, section)).keys() == config[section].keys()


def test_a_config_stored_before_the_newer_keys_is_valid(workspace):
    config = load_config("train")
    del config["overwrite"]
    for key in ("limits", "danger", "orders"):
        del config["data"][key]
    keys = checked(TrainConfig, config)
    assert (keys.overwrite, keys.data.limits, keys.data.orders) == (False, None, {})


def test_a_spec_made_in_python_is_tidied_and_checked(tmp_path):
    spec = DataSpec(path=tmp_path / "a.csv", levels=np.arange(2), horizon=np.int64(1), group="None")
    assert (spec.name, spec.levels, spec.horizon, spec.group_column) == ("a", ("0", "1"), 1, None)
    with pytest.raises(InputError, match=r"^data\.horizon must be a whole number from 1 up"):
        DataSpec(horizon=True)


def test_an_option_resolves_in_threads_inside_another_hydra_app(workspace):
    write(workspace / "app/main.yaml", "theirs: 1")
    with hydra.initialize_config_dir(str(workspace / "app"), version_base="1.3"):
        with ThreadPoolExecutor(3) as pool:
            found = pool.map(lambda n: option("model", "lstm", data={"window": n}), [1, 2, 3])
        assert [model["regressor"]["window"] for model in found] == [1, 2, 3]
        assert hydra.compose("main") == {"theirs": 1}


def test_an_option_follows_its_files_edits_but_not_a_callers(workspace):
    for rho in (0.25, 0.75):
        write(workspace / "conf/features/own.yaml", f"defaults: [group4]\nrho: {rho}")
        option("features", "own").clear()
        assert option("features", "own").items() >= {"k": 4, "rho": rho}.items()
    with pytest.raises(InputError, match=r"Choose from: all, .*own"):
        option("features", "absent")


def test_a_config_that_is_composed_again_shows_its_edits_and_nothing_of_the_last_time(workspace):
    outputs, output = set(), "output: own/${now:%Y-%m-%d_%H-%M-%S_%f}"
    for folds in (3, 4, 4):
        text = f"# @package _global_\neval: {{folds: {folds}}}\n{output}"
        write(workspace / "conf/experiment/own.yaml", text)
        assert load_config("train", ["experiment=own", "seed=7"])["seed"] == 7
        config = load_config("train", ["experiment=own"])
        assert (config["eval"]["folds"], config["seed"]) == (folds, 0)
        outputs.add(config["output"])
    assert len(outputs) == 3
