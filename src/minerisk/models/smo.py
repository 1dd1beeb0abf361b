"""Sequential minimal optimisation of many RBF support vector machines.

Fan, Chen and Lin (2005), "Working set selection using second order information for training
support vector machines", JMLR 6. Classification and regression are one problem here:

    minimise ½ βᵀKβ − targetᵀβ + ε‖β‖₁   with Σβ = 0 and low <= β <= high

A classifier has ε = 0, targets ±1, and one bound of each row at zero.

The stopping rule leaves room for many answers, which differ in their predictions when C or gamma
is small. So a solve starts from zero, rounds the kernel to float32 and breaks ties as LIBSVM does,
to land close to the answer of scikit-learn's final fit. For the same reason it has no warm start.
"""

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.models.smo_steps import (
    COEF,
    FALL,
    GAP,
    INTERCEPT,
    LANES,
    PAUSED,
    RESIDUAL,
    RISE,
    STEPS,
    add_expansions,
    descend,
)

# A shrunken problem may lack points that matter. It is checked against its parent once its gap
# has narrowed by this factor, or after this many steps for each of the parent's points.
_NARROWING = 10
_PATIENCE = 10


class Solver:
    """Trains machines laid end to end: machine m owns columns `edges[m]` to `edges[m + 1]`.

    Kernel rows are computed on demand, and take at most `cache_mb` (or two rows) of memory.
    A negative `max_iter` sets no limit on a machine's steps.
    """

    def __init__(
        self, points: Floats, edges: Ints, *, tol: float, max_iter: int, cache_mb: float
    ) -> None:
        self._points, self._edges, self._tol = points, edges, float(tol)
        self._budget = int(max_iter) if max_iter >= 0 else np.iinfo(np.int64).max
        n = int(np.diff(edges).max())
        self._cache = np.empty(min(n * n, max(2 * n, int(cache_mb * 2**20) // 4)), np.float32)
        self._slots = np.empty((2, n), np.intp)
        self._scratch = np.empty(n + LANES)

    def solve(self, state: Floats, gamma: Floats, epsilon: float) -> Floats:
        """Optimise `state` in place, and return each machine's intercept."""
        report = self._descend(
            self._points, self._edges, state, gamma, epsilon, self._tol, self._budget
        )
        for m in report[PAUSED].nonzero()[0]:
            own = slice(self._edges[m], self._edges[m + 1])
            points, part = self._points[:, own].copy(), state[:, own].copy()
            budget = self._budget - int(report[STEPS, m])
            report[INTERCEPT, m], _ = self._shrink(
                points, part, gamma[m : m + 1], epsilon, self._tol, budget
            )
            state[:, own] = part
        return report[INTERCEPT]

    def _shrink(
        self, points: Floats, state: Floats, gamma: Floats, epsilon: float, tol: float, budget: int
    ) -> tuple[float, int]:
        """Finish one machine on the points that can still move. Gives its intercept and steps."""
        n, spent = points.shape[1], 0
        edges = np.array([0, n])
        while True:
            report = self._descend(points, edges, state, gamma, epsilon, tol, budget - spent)[:, 0]
            spent += int(report[STEPS])
            if not report[PAUSED]:
                return report[INTERCEPT], spent
            gain, loss = state[RESIDUAL] + state[[RISE, FALL]]
            live = (gain >= loss.min()) | (loss <= gain.max())
            sources, part = points.compress(live, axis=1), state.compress(live, axis=1)
            goal, allowance = max(tol, report[GAP] / _NARROWING), min(budget - spent, _PATIENCE * n)
            spent += self._shrink(sources, part, gamma, epsilon, goal, allowance)[1]

            resting, residual = points.compress(~live, axis=1), state[RESIDUAL, ~live]
            blocks = np.array([[0, part.shape[1], 0, len(residual), 0]])
            change = state[COEF, live] - part[COEF]
            add_expansions(sources, change, resting, blocks, gamma, self._scratch, residual)
            state[:, live], state[RESIDUAL, ~live] = part, residual

    def _descend(
        self,
        points: Floats,
        edges: Ints,
        state: Floats,
        gamma: Floats,
        epsilon: float,
        tol: float,
        budget: int,
    ) -> Floats:
        report = np.empty((4, len(gamma)))
        memory = self._cache, self._slots, self._scratch
        descend(points, edges, state, gamma, epsilon, tol, budget, *memory, report)
        return report
