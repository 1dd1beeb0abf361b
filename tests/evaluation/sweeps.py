"""Synthetic sweeps with one planted effect.

Every job's learner has columns of its own, which are weaker for `model=c` and otherwise equally
good. `python -m tests.evaluation.sweeps` prints how often each factor is called real.
"""

from collections import Counter
from itertools import product

from minerisk.evaluation.effects import factor_effects
from minerisk.evaluation.intervals import Estimate
from minerisk.evaluation.leaderboard import Contender
from minerisk.evaluation.losses import Losses
from tests.evaluation.simulation import DESIGNS, Design, learners

FACTORS = {"model": "abc", "imputer": "xy", "optimizer": "pqr"}
GRID = [dict(zip(FACTORS, levels, strict=True)) for levels in product(*FACTORS.values())]


def planted(levels):
    return 0.0 if levels["model"] == "c" else 1.0


def sweep(design, seed, strength=planted, grid=GRID):
    jobs = []
    for levels, held in zip(grid, learners(design, [*map(strength, grid)], seed), strict=True):
        score = Losses(held, design.metric).score
        jobs.append((levels, Contender(str(levels), "", held, Estimate(score, score, score))))
    return jobs


def called_real(design, tables):
    counts = Counter()
    for seed in range(tables):
        found = factor_effects(sweep(design, seed), design.metric)
        counts.update(name for name, own in found.factors.items() if any(e.is_real for e in own))
        counts["interaction"] += bool(found.interactions)
    return {name: counts[name] / tables for name in (*FACTORS, "interaction")}


if __name__ == "__main__":
    for name, design in (DESIGNS | {"500 rows": Design("rmse", 500, repeats=10)}).items():
        print(name, called_real(design, 200), flush=True)
