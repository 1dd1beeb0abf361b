"""Serves a stored model with `mlflow models serve`, for tests and benchmarks."""

import os
import shutil
import sysconfig
import tempfile
from contextlib import contextmanager
from pathlib import Path

from minerisk.tracking.server import mlflow_server, server_environment


@contextmanager
def model_server(store, model_uri, cwd=None):
    """A server in this Python environment, to whose `/invocations` rows are posted."""
    arguments = ["models", "serve", "--model-uri", model_uri, "--env-manager", "local"]
    scripts = sysconfig.get_path("scripts")
    with tempfile.TemporaryDirectory() as links:
        # Serving needs these, and their folders are left off PATH if they also hold docker.
        for program in ("bash", "uvicorn"):
            found = shutil.which(program, path=scripts) or shutil.which(program)
            if found and os.name != "nt":
                Path(links, program).symlink_to(found)
        folders = [links, server_environment()["PATH"]]
        if not shutil.which("docker", path=scripts):
            folders.insert(0, scripts)
        settings = {"MLFLOW_TRACKING_URI": store.uri, "PATH": os.pathsep.join(folders)}
        with mlflow_server(arguments, settings=settings, cwd=cwd) as server:
            yield server
