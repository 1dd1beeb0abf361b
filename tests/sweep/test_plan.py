from pathlib import Path

import pytest
from joblib import cpu_count

from minerisk.api.jobs import prepare
from minerisk.config.compose import load_config
from minerisk.config.hydra_app import App
from minerisk.config.locations import SAMPLES
from minerisk.search.tuner import make_sampler
from minerisk.sweep.check import check_jobs
from minerisk.sweep.launch import Launcher
from minerisk.sweep.plan import plan
from minerisk.sweep.resume import fingerprint
from minerisk.workflows import ingredients

pytestmark = pytest.mark.usefixtures("workspace")


def planned(*words):
    app = App(words)
    return plan(app, app.sweep_config())


def test_each_jobs_config_is_the_one_that_hydra_composes(workspace):
    (workspace / "conf" / "imputer").mkdir(parents=True)
    (workspace / "conf" / "imputer" / "own.yaml").write_text("defaults: [knn]\nextra: ${seed}\n")
    words = ["data=outburst,combustion", "imputer=own,mean", "seed=3"]
    found = planned("-m", "experiment=outburst_paper", *words, "data.ignore=瓦斯(m³)")
    assert len(found) == 4
    for job in found:
        expected = load_config("train", job.overrides) | {"output": job.config["output"]}
        assert job.config == expected
        assert job.config["data"]["ignore"] == ["瓦斯(m³)"]


def test_a_key_of_a_swept_option_can_be_set():
    found = planned("-m", "model=svm,linear", "model.budget.population=4")
    assert [job.config["model"]["budget"]["population"] for job in found] == [4, 4]


def test_folders_are_named_by_the_swept_values_under_output(workspace):
    found = planned("model=svm,linear", "-m", "imputer=mean", "seed=1,2", "output=out")
    assert [Path(job.config["output"]) for job in found] == [
        workspace / "out" / f"model={model},seed={seed}"
        for model in ("svm", "linear")
        for seed in (1, 2)
    ]


def test_folders_are_legal_and_distinct_on_windows():
    found = planned("-m", "data.target=CO,co,a/b,a:b,CO?.,C:\\logs\\" + "x" * 300)
    names = [job.subdir for job in found]
    assert len({name.casefold() for name in names}) == 6
    assert not any({*name} & {*'<>:"/\\|?*'} or name.endswith(".") for name in names)
    assert max(map(len, names)) < 50
    assert found[-1].config["data"]["target"].startswith("C:\\logs\\x")


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("${hydra.runtime.choices.model}/${seed}", ["svm/0", "linear/0"]),
        ("${hydra:runtime.choices.model}", ["svm", "linear"]),
        ("${hydra.job.num}", ["0", "1"]),
        ("same", ["same", "same~1"]),
    ],
)
def test_a_user_names_the_folders(template, expected):
    found = planned("-m", "model=svm,linear", f"hydra.sweep.subdir='{template}'")
    assert [job.subdir for job in found] == expected


@pytest.mark.parametrize(
    ("question", "key"),
    [
        ("optimizer", "optimizer"),
        ("imputer", "imputer"),
        ("features", "features"),
        ("network", "model"),
    ],
)
def test_a_preset_sweeps_its_group_on_the_users_table_without_m(question, key):
    found = planned(f"experiment=which_{question}", "data=table", "data.path=mine.csv")
    assert len(found) >= 4
    for job in found:
        assert [*job.swept] == [key]
        assert job.config["data"]["path"] == "mine.csv"
        assert job.config["choices"]["model"] != "auto"


def test_the_command_line_narrows_a_preset_and_presets_can_be_swept():
    narrowed = planned("-m", "experiment=which_optimizer", "optimizer=ga,pso")
    assert [job.label for job in narrowed] == ["optimizer=ga", "optimizer=pso"]
    assert len(planned("-m", "experiment=which_imputer,which_network")) == 8


@pytest.mark.parametrize(
    ("words", "cores", "count", "workers", "each"),
    [
        ([], 8, 100, 8, 1),
        ([], 8, 2, 2, 4),
        ([], 8, 1, 2, 8),
        (["hydra.launcher.n_jobs=3"], 8, 100, 3, 2),
        ([], -1, 10_000, cpu_count(), 1),
    ],
)
def test_workers_and_their_splits_share_the_cores(words, cores, count, workers, each):
    app = App(["-m", "hydra/launcher=joblib", *words])
    first = app.sweep_config()
    with app.multirun(first) as context:
        assert Launcher(context, first).share_cores(cores, count) == each
    assert first.hydra.launcher.n_jobs == workers


def test_a_fingerprint_follows_config_contents_and_code_but_not_places(workspace, monkeypatch):
    def taken(folder, *words):
        (workspace / folder).mkdir(exist_ok=True)
        for name in ("combustion.csv", "combustion_judgements.csv"):
            if not (copy := workspace / folder / name).exists():
                copy.write_bytes((SAMPLES / name).read_bytes())
        files = [f"data.path={folder}/combustion.csv", f"risk.judgements={folder}/{name}"]
        return fingerprint(load_config("train", ["data=combustion", *files, *words]))

    seen = [taken("here")]
    assert taken("moved", "jobs=3", "output=elsewhere", "rerun=true") == seen[0]
    seen.append(taken("here", "seed=1"))
    for name in ("combustion.csv", "combustion_judgements.csv"):
        with (workspace / "here" / name).open("ab") as file:
            file.write(b"\n")
        seen.append(taken("here"))
    monkeypatch.setattr(ingredients, "code_version", lambda: "edited")
    assert len({*seen, taken("here")}) == 5


def test_an_uncommitted_edit_changes_the_code_version(workspace, monkeypatch):
    module = workspace / "workflows" / "ingredients.py"
    monkeypatch.setattr(ingredients, "__file__", str(module))
    versions = []
    for source in (b"a = 1\n", b"a = 1\r\n", b"a = 2\n"):
        (workspace / "errors.py").write_bytes(source)
        versions.append(ingredients.code_version.__wrapped__())
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize(
    "settings",
    [
        ["model=lstm", "data.time=row", "data.window=4"],
        ["model=linear", f"imputer.bounds=[{[0] * 9},1000]"],
    ],
)
def test_settings_that_suit_the_real_table_pass_the_check(workspace, settings):
    app = App(["-m", "seed=1,2", *settings])
    assert check_jobs(plan(app, app.sweep_config())) == ["outburst"] * 2


def test_orders_can_be_swept():
    found = planned("-m", "data.orders={色:[浅,深]},{色:[深,浅]},null")
    orders = [job.config["data"]["orders"] for job in found]
    assert orders == [{"色": ["浅", "深"]}, {"色": ["深", "浅"]}, None]
    assert found[0].label == "data.orders={色:[浅,深]}"


def test_a_fingerprint_follows_limits_and_the_users_own_code(workspace):
    built_in = load_config("train")
    own = load_config("train", ["data.limits=limits.csv", "imputer._target_=parts.Imputer"])
    seen, before = set(), fingerprint(built_in)
    for name in ("limits.csv", "parts.py", "helper.py"):
        for text in ("1", "2"):
            (workspace / name).write_text(text)
            seen.add(fingerprint(own))
    assert len(seen) == 6
    assert fingerprint(built_in) == before


def test_the_ablation_switches_each_improvement_off():
    samplers = [job.config["optimizer"]["sampler"] for job in planned("experiment=issa_ablation")]
    assert len({(sampler["scout_leap"], sampler["mutation"]) for sampler in samplers}) == 4


def test_a_samplers_own_seed_changes_its_search():
    jobs = planned("-m", "model=svm", "+optimizer.sampler.seed=1,2")
    samplers = [prepare(job.config).recipe.members[0].tuning.sampler for job in jobs]
    seeds = [make_sampler(each, population=4, generations=2, seed=0).seed for each in samplers]
    assert seeds == [1, 2]
