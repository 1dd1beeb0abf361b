import gc
import logging
import os
import sqlite3

import pytest
from hypothesis import settings
from sqlalchemy import Engine, event

os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    DVC_NO_ANALYTICS="1",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
)
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

# Most objects are the libraries', and last to the end. Searching them for cycles takes long.
gc.set_threshold(100_000)


def pytest_collection_finish():
    gc.freeze()


@event.listens_for(Engine, "connect")
def commits_wait_for_no_disk(connection, _):
    """That wait guards only against a power cut. After a kill, the system still has the bytes."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous = OFF")


@pytest.fixture(autouse=True)
def notices_reach_caplog():
    """The command line takes over the package's logger, and a test must not inherit that."""
    yield
    logger = logging.getLogger("minerisk")
    logger.handlers, logger.propagate = [], True


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty working folder, so that the test gets a store of its own."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def job_for(workspace):
    """Makes the training job for some overrides, on a frame if one is given."""
    from minerisk.api.jobs import prepare
    from minerisk.config.compose import load_config

    def make(*overrides, frame=None):
        own = []
        if frame is not None:
            frame.to_csv("table.csv", index=False)
            own = ["data=table", "data.path=table.csv", "data.target=y"]
        return prepare(load_config("train", [*own, "jobs=1", *overrides]))

    return make
