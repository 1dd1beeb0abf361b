import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import example, given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from minerisk.config.compose import BUILT_IN, load_config
from minerisk.config.overrides import quote_overrides, quote_text
from minerisk.errors import InputError

OPTIONS = [
    f"{group}={path.stem}"
    for group in ("data", "imputer", "features", "optimizer", "model")
    for path in sorted((BUILT_IN / group).glob("[!_]*.yaml"))
    if path.stem != "table"
]


def as_hydra_reads(override):
    value = OverridesParser.create().parse_override(override).value()
    return OmegaConf.to_container(OmegaConf.create({"key": value}), resolve=True)["key"]


@pytest.mark.parametrize("option", OPTIONS)
def test_every_option_builds(job_for, option):
    group, choice = option.split("=")
    job = job_for(option, *([] if group == "model" else ["model=svm"]))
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
        ("+model.members.svm.space.c={low:1,high:2}", "space.c is not a config key.*gamma"),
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
        ("eval=3", "^eval holds keys of its own"),
        ("model.members=[svm]", "model.members.NAME=null"),
        ("model.members.svm.space=3", "^model.members.svm.space holds keys"),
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
