from functools import partial

import pytest
from optuna.samplers import RandomSampler

from minerisk.search import ISSASampler, PSOSampler, SSASampler
from minerisk.search.benchmark import benchmark

pytest.importorskip("ioh")
SMALL = {"dimensions": 2, "instances": 1, "population": 6, "generations": 12}


def test_a_swarm_beats_random_search_on_most_functions():
    errors = benchmark(
        {"pso": PSOSampler, "random": RandomSampler()}, **SMALL | {"generations": 40}
    )
    assert (errors > 0).all(axis=None)
    assert (errors["pso"] < errors["random"]).mean() > 0.6


def test_each_of_issas_improvements_acts_and_with_neither_it_is_ssa():
    neither = partial(ISSASampler, scout_leap=False, mutation=False)
    samplers = {name: partial(neither, **{name: True}) for name in ("scout_leap", "mutation")}
    errors = benchmark(samplers | {"neither": neither, "ssa": SSASampler}, **SMALL)
    assert errors.eq(errors["ssa"], axis="index").all().tolist() == [False, False, True, True]
