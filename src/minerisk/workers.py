"""What each worker process does as it starts."""

import gc
import os
import threading
import time

import psutil
from joblib import parallel_config


def worker_settings() -> parallel_config:
    """Under it, joblib's workers use one thread each, and end with this process."""
    arguments = (os.getpid(), gc.get_threshold())
    return parallel_config(
        "loky", inner_max_num_threads=1, initializer=start_worker, initargs=arguments
    )


def start_worker(parent: int, gc_threshold: tuple[int, ...]) -> None:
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
