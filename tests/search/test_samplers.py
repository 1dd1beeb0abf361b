import math
import pickle
from functools import partial

import numpy as np
import optuna
import pytest
from optuna.distributions import FloatDistribution
from optuna.testing import pytest_samplers as conformance
from optuna.trial import TrialState

from minerisk.errors import InputError
from minerisk.search import GASampler, ISSASampler, PSOSampler, SSASampler

PLANE = {"x": FloatDistribution(-5, 5), "y": FloatDistribution(-5, 5)}


@pytest.fixture(autouse=True)
def quiet_optuna(caplog):
    caplog.set_level("ERROR", logger="optuna")


@pytest.fixture(params=[ISSASampler, SSASampler, GASampler, PSOSampler])
def kind(request):
    return request.param


@pytest.fixture
def small(kind):
    return partial(kind, population_size=6, generations=9, seed=0)


class TestConformance(
    conformance.BasicSamplerTestCase,
    conformance.RelativeSamplerTestCase,
    conformance.SingleOnlySamplerTestCase,
):
    @pytest.fixture
    def sampler(self, kind):
        # So small a population takes the cases past the first, random generation.
        return partial(kind, population_size=2, seed=0)


def bowl(trial):
    return (trial.suggest_float("x", -5, 5) - 3) ** 2 + (trial.suggest_float("y", -5, 5) + 2) ** 2


def mixed(trial):
    loss = (math.log10(trial.suggest_float("rate", 1e-6, 1, log=True)) + 5) ** 2
    loss += abs(trial.suggest_int("depth", 1, 9, step=2) - 7)
    loss += abs(trial.suggest_float("share", 0, 1, step=0.1) - 0.2)
    if trial.suggest_categorical("kernel", ["rbf", "poly", None]) == "poly":
        return loss + trial.suggest_int("degree", 1, 64, log=True) / 64
    return loss + 1


def run(sampler, objective, trials, **options):
    study = optuna.create_study(sampler=sampler, **options)
    study.optimize(objective, n_trials=trials, catch=ArithmeticError)
    return study


def tried(study):
    return [trial.params for trial in study.get_trials(deepcopy=False)]


def test_a_shifted_optimum_is_found_far_better_than_by_chance(kind):
    # The best of 600 random points has a median loss of 100·ln 2 / (600π) = 0.037.
    best = [run(kind(generations=30, seed=seed), bowl, 600).best_value for seed in range(3)]
    assert np.median(best) < 0.0037


def test_maximising_the_negative_tries_the_same_points(small):
    mirrored = run(small(), lambda trial: -mixed(trial), 40, direction="maximize")
    assert tried(mirrored) == tried(run(small(), mixed, 40))


def test_a_log_range_is_searched_as_its_exponent(small):
    def loss(exponent):
        return abs(exponent + 5)

    logged = run(small(), lambda t: loss(math.log10(t.suggest_float("x", 1e-6, 1, log=True))), 30)
    plain = run(small(), lambda t: loss(t.suggest_float("x", -6, 0)), 30)
    assert [math.log10(p["x"]) for p in tried(logged)] == pytest.approx(
        [p["x"] for p in tried(plain)], abs=1e-6
    )


def test_seed_zero_is_a_seed_and_none_is_not(small):
    assert tried(run(small(), bowl, 20)) == tried(run(small(), bowl, 20))
    assert tried(run(small(seed=None), bowl, 2)) != tried(run(small(seed=None), bowl, 2))


def test_a_new_sampler_resumes_one_of_two_stored_studies_exactly(small):
    storage = optuna.storages.RDBStorage("sqlite:///:memory:")
    other = run(small(), bowl, 8, storage=storage, study_name="other")
    for _ in range(2):
        study = run(small(), mixed, 25, storage=storage, study_name="ours", load_if_exists=True)
    assert tried(study) == tried(run(small(), mixed, 50))
    assert tried(other) == tried(run(small(), bowl, 8))


def test_one_sampler_keeps_two_studies_apart(small):
    sampler = small()
    first, second = (optuna.create_study(sampler=sampler, study_name="same") for _ in range(2))
    for _ in range(20):
        first.optimize(bowl, n_trials=1)
        second.optimize(mixed, n_trials=1)
    assert tried(first) == tried(run(small(), bowl, 20))
    assert tried(second) == tried(run(small(), mixed, 20))


def test_a_pickled_study_goes_on_as_the_original_does(small):
    study = run(small(seed=None), mixed, 17)
    restored = pickle.loads(pickle.dumps(study))
    for each in study, restored:
        each.optimize(mixed, n_trials=20)
    assert tried(restored) == tried(study)


@pytest.mark.parametrize("error", [optuna.TrialPruned, ArithmeticError])
def test_failed_and_pruned_trials_count_as_worst(small, error):
    def raising(trial):
        loss = bowl(trial)
        if trial.params["x"] > 0:
            trial.report(-100.0, step=0)
            raise error
        return loss

    def infinite(trial):
        loss = bowl(trial)
        return math.inf if trial.params["x"] > 0 else loss

    study = run(small(), raising, 40)
    assert any(trial.state != TrialState.COMPLETE for trial in study.trials)
    assert tried(study) == tried(run(small(), infinite, 40))


def test_scores_match_by_trial_number_and_not_by_finishing_order(small):
    study = optuna.create_study(sampler=small())
    while len(study.trials) < 40:
        stage = [study.ask(PLANE) for _ in range(study.sampler.stage_size(study))]
        for trial in reversed(stage):
            study.tell(trial, bowl(trial))
    assert tried(study)[:40] == tried(run(small(), bowl, 40))


def test_asks_beyond_a_stage_are_served_and_late_scores_still_count(kind):
    study = optuna.create_study(sampler=kind(population_size=10, generations=60, seed=0))
    running = [study.ask(PLANE) for _ in range(12)]
    for _ in range(600):
        oldest = running.pop(0)
        study.tell(oldest, bowl(oldest))
        running.append(study.ask(PLANE))
    assert study.best_value < 0.01


def test_threads_share_one_swarm(kind):
    study = optuna.create_study(sampler=kind(generations=20, seed=0))
    study.optimize(bowl, n_trials=400, n_jobs=4)
    losses = [trial.value for trial in study.get_trials(deepcopy=False)]
    assert len(losses) == 400
    assert np.quantile(losses[200:], 0.1) < np.quantile(losses[:20], 0.1)


def test_an_enqueued_point_is_credited_where_it_was_scored():
    study = optuna.create_study(sampler=GASampler(population_size=4, seed=0))
    for _ in range(4):
        study.enqueue_trial({"x": 3.0, "y": -2.0})
    study.optimize(bowl, n_trials=20)
    assert np.median([trial.value for trial in study.trials[4:]]) < 0.5


def test_a_parameter_that_appears_late_is_optimised_too():
    study = run(PSOSampler(population_size=10, seed=0), lambda t: t.suggest_float("x", -5, 5), 10)
    study.optimize(lambda trial: bowl(trial) - 100, n_trials=400)
    assert study.best_params == pytest.approx({"x": 3, "y": -2}, abs=0.05)


def test_hyperbands_brackets_share_one_swarm(small):
    study = run(small(), bowl, 30, pruner=optuna.pruners.HyperbandPruner(max_resource=9))
    assert tried(study) == tried(run(small(), bowl, 30))


def test_a_budget_below_two_generations_is_called_random_search(kind, caplog):
    caplog.set_level("WARNING", logger="minerisk")
    kind(generations=2)
    assert not caplog.text
    kind(generations=1)
    assert "random search" in caplog.text


@pytest.mark.parametrize(
    ("sampler", "key", "value"),
    [
        (ISSASampler, "producers", 70),
        (ISSASampler, "generations", 0),
        (ISSASampler, "generations", 2.5),
        (SSASampler, "safety", "high"),
        (GASampler, "mutation_eta", -1),
        (PSOSampler, "social", 1.0),
    ],
)
def test_a_bad_setting_is_named(sampler, key, value):
    with pytest.raises(InputError, match=key):
        sampler(**{key: value})
