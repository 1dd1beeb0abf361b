"""Scoring sites, against pymcdm's TOPSIS."""

from collections.abc import Iterator

import numpy as np
from pymcdm.methods import TOPSIS
from pymcdm.weights import entropy_weights

from benchmarks.harness import Timing, show, side_by_side
from minerisk.arrays import Floats
from minerisk.risk import TopsisScorer
from minerisk.risk.synthetic import synthetic_sites

SITES = 100_000


def timings() -> Iterator[Timing]:
    yield from _cases(synthetic_sites(SITES).drop(columns="site").to_numpy(float))
    yield from _cases(np.random.default_rng(0).lognormal(size=(SITES, 20)))


def _cases(table: Floats) -> Iterator[Timing]:
    # Row by row is how NumPy stores a table by default, and the slower layout for minerisk.
    sites, count = np.ascontiguousarray(table), table.shape[1]
    types = np.resize([-1, 1, 1, 1, 1, -1], count)
    directions = ["raises" if kind == 1 else "lowers" for kind in types]
    weights = np.random.default_rng(0).dirichlet(np.ones(count))
    # pymcdm weighs before squaring, so its weights squared give the same scores here.
    fixed, peer = TopsisScorer(directions, weighting=list(weights**2)), TOPSIS()
    np.testing.assert_allclose(fixed.fit_predict(sites), peer(sites, weights, types), atol=1e-9)
    case = f"TOPSIS, {SITES:,} sites × {count}"
    yield side_by_side(
        f"{case}, given weights",
        lambda: fixed.fit_predict(sites),
        "pymcdm, its checks off",
        lambda: peer(sites, weights, types, validation=False),
        repeats=7,
    )
    yield side_by_side(
        f"{case}, entropy weights",
        lambda: TopsisScorer(directions, weighting="entropy").fit_predict(sites),
        "pymcdm, its checks off",
        lambda: peer(sites, entropy_weights(sites), types, validation=False),
        repeats=7,
    )
    ends = np.quantile(sites, [0.01, 0.99], axis=0)
    standards = {f"x{i}": tuple(ends[::kind, i]) for i, kind in enumerate(types)}
    yield side_by_side(
        f"{case}, fixed standards",
        lambda: TopsisScorer(standards=standards, weighting=list(weights**2)).fit_predict(sites),
        "pymcdm, its checks off",
        lambda: peer(sites, weights, types, validation=False),
        repeats=7,
    )


if __name__ == "__main__":
    show(timings())
