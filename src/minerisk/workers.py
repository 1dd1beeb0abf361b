"""What each worker process does as it starts."""

import gc
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

import psutil
from joblib import parallel_config

from minerisk.language import language


def worker_settings() -> parallel_config:
    """Under it, joblib's workers use one thread each, and end with this process."""
    return parallel_config("loky", inner_max_num_threads=1, **worker_arguments())


def worker_arguments() -> dict[str, Any]:
    """The arguments of `joblib.Parallel` that make each worker run `start_worker`."""
    # A worker inherits these as it starts. joblib reuses it only while its arguments stay the same.
    inherited = (Path.cwd(), tuple(sys.path), language())
    return {"initializer": start_worker, "initargs": (os.getpid(), gc.get_threshold(), inherited)}


def start_worker(parent: int, gc_threshold: tuple[int, ...], _inherited: object) -> None:
    """Collect garbage as the parent process does, and end when it ends, even by `kill -9`."""
    gc.set_threshold(*gc_threshold)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    try:
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    except psutil.NoSuchProcess:
        pass
    os._exit(1)
