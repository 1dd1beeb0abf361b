"""Sets optimisers side by side on the 24 BBOB test functions, whose optima are shifted at random.

A function whose optimum lies at the origin would flatter sparrow search, which is drawn there.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from optuna.distributions import FloatDistribution

from minerisk.arrays import Floats
from minerisk.errors import InputError
from minerisk.estimators import require_count
from minerisk.search.tuner import SamplerSpec, make_sampler, tune

BOUND = 5.0
SOLVED = 1e-8
"""BBOB's final target. Smaller errors count as equal."""


def benchmark(
    samplers: Mapping[str, SamplerSpec],
    *,
    dimensions: int = 5,
    instances: int = 2,
    population: int = 20,
    generations: int = 50,
) -> pd.DataFrame:
    """How close each sampler gets to each function's optimum, in equal numbers of evaluations.

    Parameters
    ----------
    samplers : dict of str to sampler
        Optuna samplers or their classes, by name.
    dimensions : int, default=5
        The number of variables, from 2 up.
    instances : int, default=2
        How many shifts of each function.
    population, generations : int
        Each search makes population × generations evaluations.

    Returns
    -------
    DataFrame
        The best value found less the optimum: a row for each function and instance, and a column
        for each sampler.

    Examples
    --------
    >>> from minerisk.search import PSOSampler
    >>> benchmark({"pso": PSOSampler}, instances=1, population=4, generations=2).shape
    (24, 1)
    """
    budget = {"population": population, "generations": generations}
    space = {f"x{i}": FloatDistribution(-BOUND, BOUND) for i in range(dimensions)}
    errors: dict[tuple[str, int], dict[str, float]] = {}
    for name, spec in samplers.items():
        for seed, problem in enumerate(problems(dimensions, instances)):
            sampler = make_sampler(spec, seed=seed, **budget)
            best = tune(_batch_scorer(problem), space, sampler, **budget).best_loss
            row = errors.setdefault((problem.meta_data.name, problem.meta_data.instance), {})
            row[name] = max(best - problem.optimum.y, SOLVED)
    return pd.DataFrame.from_dict(errors, orient="index").rename_axis(["function", "instance"])


def problems(dimensions: int, instances: int) -> Iterator[Any]:
    """Each instance of each function, as a problem of the `ioh` package."""
    try:
        import ioh
    except ImportError:
        raise InputError("the test functions need the ioh package: pip install ioh") from None
    require_count("dimensions", dimensions, least=2)
    require_count("instances", instances)
    for function, instance in product(range(1, 25), range(1, instances + 1)):
        yield ioh.get_problem(function, instance, dimensions, ioh.ProblemClass.BBOB)


def _batch_scorer(problem: Any) -> Callable[..., Floats]:
    return lambda batch: np.array([problem(list(point.values())) for point in batch])
