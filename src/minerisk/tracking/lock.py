"""A lock between machines that share nothing but an MLflow server, which offers none."""

import logging
import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from minerisk.tracking import liveness, queries
from minerisk.tracking.runs import KIND, ActiveRun

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run


@contextmanager
def server_lock(
    client: "MlflowClient", raise_flag: Callable[[], AbstractContextManager[ActiveRun]]
) -> Iterator[None]:
    """Each contender raises a flag, in the form of a run, and goes on only if it sees no other.

    Of two that overlap, the later one always sees the earlier, so no clocks are compared.
    """
    while True:
        with raise_flag() as own:
            rivals = [flag for flag in _flags(client) if flag.info.run_id != own.id]
            if not rivals:
                yield
                return
        holder = rivals[-1].data.tags.get("mlflow.user")
        logging.getLogger(__name__).info("Waiting for a promotion by %s to end.", holder)
        # Uneven pauses, so that two who stood back for each other do not meet again.
        while True:
            time.sleep(random.SystemRandom().uniform(0.05, 1))
            if not _flags(client):
                break


def _flags(client: "MlflowClient") -> list["Run"]:
    liveness.mark_abandoned(client)
    return queries.runs_with(client, "RUNNING", {KIND: "lock"})
