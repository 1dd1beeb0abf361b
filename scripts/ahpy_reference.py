"""Writes tests/risk/hierarchies.json: seeded random hierarchies, with the weights AHPy gives.

It needs `pip install ahpy`, which the tests do not.
"""

import json
from importlib.metadata import version
from itertools import combinations
from pathlib import Path

import ahpy
import numpy as np


def judged(name, criteria, rng):
    """Roughly consistent judgements on Saaty's scale, as [row, column, judgement]."""
    importance, pairs = dict(zip(criteria, rng.uniform(1, 6, len(criteria)), strict=True)), {}
    for row, column in combinations(criteria, 2):
        ratio = importance[row] / importance[column] * rng.lognormal(0, 0.3)
        pairs[row, column] = min(round(ratio), 9) if ratio >= 1 else 1 / min(round(1 / ratio), 9)
    return ahpy.Compare(name, pairs, precision=10), [[*pair, x] for pair, x in pairs.items()]


def case(seed):
    rng = np.random.default_rng(seed)
    names = list("ABCDE"[: rng.integers(2, 6)])
    top, pairs = judged("top", names, rng)
    groups = {
        name: judged(name, [f"{name}{i}" for i in range(rng.integers(2, 7))], rng) for name in names
    }
    top.add_children([compare for compare, _ in groups.values()])
    within = {name: group_pairs for name, (_, group_pairs) in groups.items()}
    return {"top": pairs, "groups": within, "weights": top.target_weights}


if __name__ == "__main__":
    lines = ",\n".join(json.dumps(case(seed), default=float) for seed in range(20))
    text = f'{{"source": "AHPy {version("ahpy")}", "cases": [\n{lines}\n]}}\n'
    (Path(__file__).parents[1] / "tests/risk/hierarchies.json").write_text(text, encoding="utf-8")
