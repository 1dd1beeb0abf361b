from pathlib import Path

import pandas as pd
import pytest

from minerisk.config.locations import SAMPLES

FILES = Path(__file__).parent / "files"
CHEAP = ("model=linear", "optimizer=none")


@pytest.fixture
def case(job_for):
    """The job for one of the synthetic logs here."""

    def make(name, *overrides, target="co"):
        keys = [f"data.path='{FILES / name}'", f"data.target={target}", "data.time=time"]
        return job_for("data=table", *keys, *CHEAP, *overrides)

    return make


@pytest.fixture
def heating():
    return pd.read_csv(SAMPLES / "self_heating.csv")
