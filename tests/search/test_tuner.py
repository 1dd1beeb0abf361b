import logging
import math
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf
from optuna.trial import TrialState

from minerisk.errors import InputError
from minerisk.search import ISSASampler, SSASampler, Swarm, SwarmSampler
from minerisk.search.tuner import make_sampler, own_budget, parse_space, save_study, tune

CONF = Path(__file__).parents[2] / "conf" / "optimizer"
OPTIMISERS = sorted(path.stem for path in CONF.glob("*.yaml") if path.stem != "none")
LINE = parse_space({"x": {"low": -5.0, "high": 5.0}})
WHOLE = parse_space({"x": {"low": 0, "high": 4}})
CHOICE = parse_space({"x": {"choices": [0, 3, 9]}})
MIXED = LINE | parse_space(
    {
        "n": {"low": 1, "high": 64, "log": True},
        "k": {"choices": ["a", None]},
        "one": {"choices": [1]},
    }
)


def distance(batch):
    return np.array([abs(params.get("x", 0) - 3) for params in batch], dtype=float)


def half_failing(batch):
    return np.where([params["x"] < 0 for params in batch], np.nan, distance(batch))


def search(name="issa", score=distance, space=LINE, population=7, generations=5, seed=0):
    factory = instantiate(OmegaConf.load(CONF / f"{name}.yaml").sampler, _partial_=True)
    budget = {"population": population, "generations": generations}
    return tune(score, space, make_sampler(factory, seed=seed, **budget), **budget)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", OPTIMISERS)
@pytest.mark.parametrize("space", [LINE, WHOLE, CHOICE, MIXED, {}], ids=lambda s: str(len(s)))
@pytest.mark.parametrize(("population", "generations"), [(7, 5), (2, 4), (3, 1)])
def test_every_optimiser_spends_exactly_the_budget(name, space, population, generations):
    scored = []

    def score(batch):
        scored.extend(batch)
        return distance(batch)

    found = search(name, score, space, population, generations)
    assert len(scored) == population * generations
    assert found.params == scored
    assert found.losses.tolist() == distance(scored).tolist()
    assert found.best_loss == found.losses.min() == distance([found.best_params])[0]


@pytest.mark.parametrize("name", OPTIMISERS)
def test_the_seed_decides_the_search(name):
    assert search(name).params == search(name).params != search(name, seed=1).params


@pytest.mark.parametrize("name", OPTIMISERS)
def test_a_nan_loss_counts_as_worst(name):
    found = search(name, half_failing)
    assert found.best_params["x"] >= 0
    assert np.isinf(found.losses).tolist() == [params["x"] < 0 for params in found.params]
    assert search(name, lambda batch: np.full(len(batch), np.nan)).best_loss == math.inf


def test_cmaes_learns_from_batches():
    assert search("cmaes", population=10, generations=25).best_loss < 1e-4


def test_batches_follow_the_sparrows_stages():
    sizes = []

    def score(batch):
        sizes.append(len(batch))
        return distance(batch)

    search("ssa", score, population=20, generations=3)
    assert sizes == [20, 14, 6, 4, 14, 2]


def test_the_tuner_tries_what_an_ordinary_study_would():
    study = optuna.create_study(sampler=ISSASampler(population_size=7, generations=5, seed=0))
    study.optimize(lambda trial: abs(trial.suggest_float("x", -5, 5) - 3), n_trials=35)
    assert search().params == [trial.params for trial in study.trials]


def tried(spec, seed=0):
    budget = {"population": 6, "generations": 4}
    return tune(distance, MIXED, make_sampler(spec, seed=seed, **budget), **budget).params


@pytest.mark.parametrize(
    "kind",
    [
        ISSASampler,
        optuna.samplers.TPESampler,
        optuna.samplers.RandomSampler,
        optuna.samplers.CmaEsSampler,
    ],
)
def test_an_instance_is_copied_for_each_search_and_seeded_unless_it_has_a_seed(kind):
    instance = kind()
    assert tried(instance) == tried(instance) == tried(kind()) != tried(instance, seed=1)
    assert tried(kind(seed=5), seed=0) == tried(kind(seed=5), seed=1) == tried(kind(), seed=5)


def test_a_class_a_partial_and_an_instance_search_alike():
    assert tried(SSASampler) == tried(SSASampler()) != tried(SSASampler(scouts=0.5))
    settings = {"scouts": 0.5, "population_size": 8, "seed": 3}
    assert tried(partial(SSASampler, **settings)) == tried(SSASampler(**settings))
    assert own_budget(SSASampler(**settings)) == own_budget(partial(SSASampler, **settings))
    assert own_budget(SSASampler(**settings)) == (8, None)
    assert own_budget(optuna.samplers.RandomSampler()) == (None, None)


def test_a_users_swarm_gets_its_settings_and_knows_how_much_budget_is_spent():
    spent = []

    @dataclass
    class Stayers(Swarm):
        at: float = 0.0

        def generation(self):
            spent.append(self.progress)
            yield np.arange(self.size), np.full_like(self.points, self.at)

    class StayerSampler(SwarmSampler):
        swarm_type = Stayers

    assert tried(StayerSampler(at=7.0))[-1]["x"] == 5
    assert spent == [0.25, 0.5, 0.75]


def test_tuning_is_silent_and_restores_optunas_verbosity(caplog, monkeypatch):
    caplog.set_level("INFO", logger="optuna")
    monkeypatch.setattr(logging.getLogger("optuna"), "propagate", True)
    search("cmaes", space=MIXED)
    search("issa", generations=1)
    assert not caplog.records
    assert optuna.logging.get_verbosity() == logging.INFO


def test_a_misspelt_sampler_setting_lists_the_valid_ones():
    with pytest.raises(InputError, match=r"`scout`.*producers, scouts, safety"):
        make_sampler(partial(SSASampler, scout=0.1), population=5, generations=5, seed=0)


@pytest.mark.parametrize("key", ["population", "generations"])
def test_an_empty_budget_is_refused(key):
    with pytest.raises(InputError, match=key):
        search("random", **{key: 0})


def test_a_saved_study_loads_in_optuna_with_its_failures(tmp_path):
    found, url = search(score=half_failing, space=MIXED), f"sqlite:///{tmp_path}/新/optuna.db"
    save_study(found, MIXED, url, "瓦斯")
    study = optuna.load_study(study_name="瓦斯", storage=url)
    assert [trial.params for trial in study.trials] == found.params
    assert [t.state == TrialState.FAIL for t in study.trials] == np.isinf(found.losses).tolist()
    assert study.best_value == found.best_loss
    assert study.best_trial.distributions == MIXED
    assert study.best_trial.duration is not None
    assert study.ask().number == 35


@pytest.mark.parametrize("folder", ["what?", "a%20b"])
def test_a_path_is_not_read_as_a_url(folder, tmp_path):
    save_study(search(population=2, generations=2), LINE, tmp_path / folder / "optuna.db", "run")
    assert (tmp_path / folder / "optuna.db").exists()
    assert [path.name for path in tmp_path.iterdir()] == [folder]


def test_processes_racing_on_a_new_file_and_one_name_lose_nothing(tmp_path):
    url = f"sqlite:///{tmp_path / 'optuna.db'}"
    searches = [search(seed=seed) for seed in range(3)]
    with ProcessPoolExecutor(3) as pool:
        list(pool.map(partial(save_study, space=LINE, storage_url=url, name="run"), searches))
    saved = optuna.get_all_study_summaries(url)
    assert sorted(study.study_name for study in saved) == ["run", "run (2)", "run (3)"]
    assert {study.best_trial.value for study in saved} == {each.best_loss for each in searches}


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("optuna.db", "must be a URL"),
        ("sqlite://", "names no file"),
        ("sqlite:///notes.txt", "not a database"),
        ("nosuch://user:secret@/db?password=secret", "nosuch"),
    ],
)
def test_a_bad_storage_is_explained_without_its_password(url, cause, workspace):
    (workspace / "notes.txt").write_text("Roof fall at face 3. " * 20)
    with pytest.raises(InputError, match=cause) as caught:
        save_study(search(), LINE, url, "run")
    assert "secret" not in str(caught.value)
