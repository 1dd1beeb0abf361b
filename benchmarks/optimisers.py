"""How close each optimiser gets to the optimum of the shifted BBOB functions, at equal evaluations.

Needs two peers that minerisk does not depend on: `pip install --no-deps ioh mealpy`.
Run it as `python -m benchmarks.optimisers`; it takes a few minutes.
"""

import argparse
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import mealpy
import numpy as np
from optuna.samplers import CmaEsSampler, RandomSampler, TPESampler
from scipy.stats import rankdata

from minerisk.arrays import Floats
from minerisk.search import GASampler, ISSASampler, PSOSampler, SSASampler
from minerisk.search.benchmark import BOUND, SOLVED, benchmark, problems

POPULATION = 20

Objective = Callable[[Floats], float]


class BudgetSpentError(Exception):
    """Stops a peer in mid-generation, since mealpy checks its budget only between them."""


def with_mealpy(kind: type, f: Objective, size: int, generations: int, seed: int) -> None:
    left = POPULATION * generations

    def counted(x: Floats) -> float:
        nonlocal left
        if not left:
            raise BudgetSpentError
        left -= 1
        return f(x)

    bounds = mealpy.FloatVar(lb=[-BOUND] * size, ub=[BOUND] * size)
    problem = {"obj_func": counted, "bounds": bounds, "minmax": "min", "log_to": None}
    with suppress(BudgetSpentError), np.errstate(all="ignore"):
        kind(epoch=generations, pop_size=POPULATION).solve(problem, seed=seed)


RANDOM = "Optuna random"
SAMPLERS = {
    "ISSA": ISSASampler,
    "SSA": SSASampler,
    "GA": GASampler,
    "PSO": PSOSampler,
    "Optuna TPE": partial(TPESampler, constant_liar=False),
    "Optuna CMA-ES": CmaEsSampler,
    RANDOM: RandomSampler,
}
PEERS = {
    "mealpy OriginalSSA": mealpy.SSA.OriginalSSA,
    "mealpy DevSSA": mealpy.SSA.DevSSA,
    "mealpy BaseGA": mealpy.GA.BaseGA,
    "mealpy OriginalPSO": mealpy.PSO.OriginalPSO,
}
NAMESAKES = {
    "ISSA": ["mealpy OriginalSSA", "mealpy DevSSA"],
    "SSA": ["mealpy OriginalSSA", "mealpy DevSSA"],
    "GA": ["mealpy BaseGA"],
    "PSO": ["mealpy OriginalPSO"],
}


def peer_errors(name: str, size: int, instances: int, generations: int) -> Floats:
    """The best value found less the optimum, on each instance of each of the 24 functions."""
    found = []
    for seed, problem in enumerate(problems(size, instances)):
        with_mealpy(PEERS[name], problem, size, generations, seed)
        if problem.state.evaluations != POPULATION * generations:
            raise RuntimeError(f"{name} made {problem.state.evaluations} evaluations.")
        found.append(problem.state.current_best.y - problem.optimum.y)
    return np.maximum(found, SOLVED)


def record(ours: Floats, theirs: Floats) -> str:
    return f"{(ours < theirs).sum()}–{(ours > theirs).sum()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=2, help="shifts of each function")
    parser.add_argument("--generations", type=int, default=50)
    parser.add_argument("--dimensions", type=int, nargs="+", default=[2, 5])
    args = parser.parse_args()
    print(
        f"{24 * args.instances} problems a row, {POPULATION * args.generations} evaluations each."
    )
    print("\n| Dimensions | Optimiser | Median error | Mean rank ", end="")
    print("| Won–lost against random | Won–lost against mealpy's |\n|---|---|---|---|---|---|")
    for size in args.dimensions:
        found = dict(
            benchmark(
                SAMPLERS,
                dimensions=size,
                instances=args.instances,
                population=POPULATION,
                generations=args.generations,
            )
        )
        found |= {name: peer_errors(name, size, args.instances, args.generations) for name in PEERS}
        ranks = rankdata(list(found.values()), axis=0).mean(axis=1)
        for (name, ours), rank in zip(found.items(), ranks, strict=True):
            peers = [
                f"{record(ours, found[peer])} {peer.removeprefix('mealpy ')}"
                for peer in NAMESAKES.get(name, [])
            ]
            print(
                f"| {size} | {name} | {np.median(ours):.2g} | {rank:.1f} "
                f"| {'' if name == RANDOM else record(ours, found[RANDOM])} | {', '.join(peers)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
