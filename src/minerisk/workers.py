"""How worker processes start, and what each does as it starts."""

import gc
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil
from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from minerisk.language import language


def worker_settings() -> parallel_config:
    """Under it, joblib's workers use one thread each, and end with this process."""
    return parallel_config("loky", inner_max_num_threads=1, **worker_arguments())


@contextmanager
def starting_workers(jobs: int, module: str) -> Iterator[None]:
    """Start joblib's workers now, so that they import `module` while the block does other work."""
    if (count := effective_n_jobs(jobs)) == 1:
        yield
        return
    with worker_settings():
        imports = Parallel(count, return_as="generator", batch_size=1)(
            [delayed(_load)(module)] * count
        )
    try:
        yield
    finally:
        # A worker that cannot start fails the real work too, and that is the error to report.
        with suppress(Exception):
            list(imports)


def worker_arguments() -> dict[str, Any]:
    """The arguments of `joblib.Parallel` that make each worker run `start_worker`."""
    # A worker inherits these as it starts. joblib reuses it only while its arguments stay the same.
    inherited = (Path.cwd(), tuple(sys.path), language())
    return {"initializer": start_worker, "initargs": (os.getpid(), gc.get_threshold(), inherited)}


def start_worker(parent: int, gc_threshold: tuple[int, ...], _inherited: object) -> None:
    """Collect garbage as the parent process does, and end when it ends, even by `kill -9`."""
    gc.set_threshold(*gc_threshold)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _load(module: str) -> None:
    import_module(module)


def _end_with(parent: int) -> None:
    try:
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    except psutil.NoSuchProcess:
        pass
    os._exit(1)
