"""Times whole commands, start-up included, in a scratch workspace."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import side_by_side
from minerisk.tracking.connection import QUIET

OUTBURST = str(files("minerisk") / "samples" / "outburst.csv")

race = partial(side_by_side, repeats=1, clock=time.perf_counter)


@contextmanager
def workspace() -> Iterator[None]:
    # The runs belong in a scratch store, never on the user's server.
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.environ.update(QUIET)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        Path("mlruns").mkdir()
        yield


def python(*words: str) -> Callable[[], None]:
    def run() -> None:
        done = subprocess.run(
            [sys.executable, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        # 4 is `monitor`'s alert, which is no failure.
        if done.returncode not in (0, 4):
            raise RuntimeError(done.stderr.decode(errors="replace"))

    return run


def minerisk(*words: str) -> Callable[[], None]:
    return python("-m", "minerisk", *words)


def script(name: str, *words: str) -> Callable[[], None]:
    """One of the peers in `usual/`."""
    return python(str(Path(__file__).with_name("usual") / f"{name}.py"), *words)


def synthetic_survey(count: int) -> pd.DataFrame:
    """Ten skewed indicators with gaps, and three grades. A longer one extends a shorter."""
    mixing = np.random.default_rng(0).normal(0, 0.3, (4, 10))
    causes, noise, gaps = (np.random.default_rng(seed) for seed in (1, 2, 3))
    hidden = causes.normal(size=(count, 4))
    cells = np.exp(2 + hidden @ mixing + noise.normal(0, 0.15, (count, 10))).round(2)
    rows = pd.DataFrame(cells).add_prefix("x").mask(gaps.random(cells.shape) < 0.05)
    danger = hidden[:, 0] + hidden[:, 1] * (hidden[:, 2] > 0)
    return rows.assign(hazard=np.digitize(danger, [0, 1]) + 1)


def synthetic_faces(count: int) -> pd.DataFrame:
    """Rows of the outburst table with 5% noise, and a tenth of the indicators' cells emptied."""
    random = np.random.default_rng(0)
    rows = pd.read_csv(OUTBURST).sample(count, replace=True, random_state=random)
    hazard = rows.pop("hazard").to_numpy()
    rows = (rows * random.normal(1, 0.05, rows.shape)).round(2)
    return rows.mask(random.random(rows.shape) < 0.1).assign(hazard=hazard)
