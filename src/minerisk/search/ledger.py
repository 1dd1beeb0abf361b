"""Ties a swarm's moves to a study's trial numbers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from minerisk.search.space import decode, encode
from minerisk.search.swarm import Swarm


class Ledger:
    """Hands each stage the next trial numbers, and tells the swarm how those trials ended.

    Everything here follows from the seed and the study's trials. So nothing needs storing: a new
    ledger replays a stored study and arrives at the same swarm.
    """

    def __init__(self, swarm: Swarm, maximise: bool) -> None:
        self.end = 0
        """The first trial number that has no move yet."""
        self.space: dict[str, BaseDistribution] = {}
        """The parameters whose range has been the same in every trial that used them."""
        self._swarm = swarm
        self._stages = swarm.stages()
        self._sign = -1.0 if maximise else 1.0
        self._columns: dict[str, int] = {}
        self._open: dict[int, tuple[int, list[float]]] = {}

    def advance(self, trials: Sequence[FrozenTrial], number: int) -> None:
        """Plan stages until trial `number` has a move, without waiting for running trials."""
        while self.end <= number:
            self._settle(trials)
            agents, points = next(self._stages)
            moves = zip(agents.tolist(), points.tolist(), strict=True)
            self._open.update(enumerate(moves, start=self.end))
            self.end += len(agents)

    def values(self, number: int, space: dict[str, BaseDistribution]) -> dict[str, Any]:
        """What the trial should try, leaving out parameters that its move knew nothing of."""
        _, point = self._open.get(number, (0, []))
        known = len(point)
        return {
            name: decode(point[column], distribution)
            for name, distribution in space.items()
            if (column := self._columns.get(name, known)) < known
        }

    def _settle(self, trials: Sequence[FrozenTrial]) -> None:
        finished = [trials[n] for n in self._open if trials[n].state.is_finished()]
        if not finished:
            return
        for trial in finished:
            if trial.distributions != self.space:
                self._learn(trial.distributions)
        agents, points, losses = zip(*map(self._close, finished), strict=True)
        self._swarm.tell(np.array(agents), np.array(points), np.array(losses))

    def _learn(self, distributions: dict[str, BaseDistribution]) -> None:
        # `space` is replaced and never edited, since running trials hold the old one.
        for name, distribution in sorted(distributions.items()):
            if name not in self._columns and not distribution.single():
                self._columns[name] = len(self._columns)
                self._swarm.widen(1)
                self.space = {**self.space, name: distribution}
            elif self.space.get(name, distribution) != distribution:
                self.space = {key: kept for key, kept in self.space.items() if key != name}

    def _close(self, trial: FrozenTrial) -> tuple[int, list[float], float]:
        agent, point = self._open.pop(trial.number)
        if len(point) < len(self._columns):
            point += self._swarm.points[agent, len(point) :].tolist()
        distributions = trial.distributions
        for name, value in trial.params.items():
            column = self._columns.get(name)
            # An enqueued trial, or another sampler's, earned its score at some other point.
            if column is not None and decode(point[column], distributions[name]) != value:
                point[column] = encode(value, distributions[name])
        complete = trial.state == TrialState.COMPLETE
        return agent, point, self._sign * trial.values[0] if complete else math.inf
