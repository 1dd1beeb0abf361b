"""MLflow's server, run on loopback only and stopped whole."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import psutil

from minerisk.errors import InputError
from minerisk.tracking import queries
from minerisk.tracking.connection import QUIET, StoreError, redact
from minerisk.tracking.database import artifact_root
from minerisk.tracking.runs import UI_MODE
from minerisk.tracking.store import Store

HOST = "127.0.0.1"
_START_SECONDS = 180


@dataclass(frozen=True)
class Server:
    port: int
    process: subprocess.Popen
    log: Path

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def wait(self) -> None:
        """Blocks until Ctrl-C, or raises StoreError if the server stops by itself."""
        # Polling, because Ctrl-C does not interrupt a plain wait on Windows.
        while self.process.poll() is None:
            time.sleep(0.5)
        raise self.failure("stopped")

    def failure(self, what: str) -> StoreError:
        last_lines = self.log.read_text("utf-8", "replace").splitlines()[-10:]
        return StoreError("\n".join([f"the MLflow server {what}:", *map(redact, last_lines)]))


def ui_server(store: Store, port: int = 0) -> AbstractContextManager[Server]:
    """The MLflow UI on an embedded store. Port 0 stands for any free one."""
    if store.database is None:
        raise InputError(
            f"MLFLOW_TRACKING_URI names the shared store {store.uri}. Its UI is served by its own "
            "`mlflow server`: open that in a browser, or unset the variable to see local runs."
        )
    # Connecting marks the runs of dead processes, which the UI would show as still running.
    uri, root = store.client.tracking_uri, artifact_root(store.database.parent)
    arguments = ["server", "--backend-store-uri", uri, "--default-artifact-root", root]
    return mlflow_server([*arguments, "--no-serve-artifacts"], port)


def page(store: Store, run_id: str | None) -> str:
    """A run's page, or the newest runs. The UI's own first page is about language models."""
    if run_id:
        return store.get_run(run_id).link.removeprefix(store.ui_url)
    newest = queries.runs_with(store.client, None, {}, limit=1)
    experiment = newest[0].info.experiment_id if newest else "0"
    return f"/#/experiments/{experiment}/runs{UI_MODE}"


@contextmanager
def mlflow_server(
    arguments: list[str],
    port: int = 0,
    settings: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> Iterator[Server]:
    """Runs `mlflow ARGUMENTS` for the length of the block, which starts once the server answers."""
    port = _free_port(port)
    command = [sys.executable, "-m", "mlflow", *arguments]
    command += ["--host", HOST, "--port", str(port), "--workers", "1"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        environment = {**server_environment(), **(settings or {})}
        log = Path(scratch, "server.log")
        with log.open("wb") as sink:
            # By default elsewhere, so that no file in the user's folder can shadow a Python module.
            process = subprocess.Popen(
                command, cwd=cwd or scratch, env=environment, stdout=sink, stderr=subprocess.STDOUT
            )
        server = Server(port, process, log)
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _answers(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise server.failure("did not start")
                time.sleep(0.1)
            yield server
        finally:
            _stop(process)


def server_environment() -> dict[str, str]:
    """An environment in which an MLflow server sends no telemetry and starts no job workers."""
    # The server contacts Docker's socket whenever `docker` is on PATH.
    folders = [folder for folder in os.get_exec_path() if not shutil.which("docker", path=folder)]
    return {
        **QUIET,
        **os.environ,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_LOGGING_LEVEL": "WARNING",
        "PATH": os.pathsep.join(folders),
    }


def _free_port(port: int) -> int:
    try:
        with socket.create_server((HOST, port)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        cause = os.strerror(code) if (code := getattr(error, "errno", None)) else "no such port"
        raise InputError(f"cannot use port {port} ({cause}). Choose another with --port.") from None


def _answers(port: int) -> bool:
    try:
        with closing(HTTPConnection(HOST, port, timeout=5)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False


def _stop(process: subprocess.Popen) -> None:
    """Ends the command and the web server under it, which would otherwise keep the port."""
    if process.poll() is not None:
        return
    parent = psutil.Process(process.pid)
    family = [*parent.children(recursive=True), parent]
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for member in family:
            with suppress(psutil.NoSuchProcess):
                end(member)
        _, family = psutil.wait_procs(family, timeout=5)
    process.wait()
