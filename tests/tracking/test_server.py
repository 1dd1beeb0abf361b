import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from minerisk.errors import InputError
from minerisk.tracking import Store, StoreError, liveness
from minerisk.tracking.server import mlflow_server, server_environment, ui_server


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_the_ui_shows_this_store_on_loopback_and_stops_whole(store, champion, monkeypatch):
    command = [sys.executable, "-m", "minerisk", "ui", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
        try:
            url = ui.stdout.readline().strip()
            experiment = store.experiment_id("gas")
            assert url.endswith(f"/#/experiments/{experiment}/runs?workflowType=machine_learning")
            family = psutil.Process(ui.pid).children(recursive=True)
            sockets = [each for member in family for each in member.net_connections()]
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}

            connection = HTTPConnection(urlsplit(url).netloc)
            connection.request(
                "GET", f"/get-artifact?run_id={champion.id}&path=model/minerisk.json"
            )
            assert json.load(connection.getresponse())["inputs"] == ["瓦斯"]
        finally:
            ui.terminate()
    assert ui.returncode == 0
    assert not any(member.is_running() for member in family)


def test_a_server_is_a_store_like_any_other(workspace, doubler, monkeypatch, capfd):
    database = Store.open().uri
    arguments = ["server", "--backend-store-uri", database]
    with mlflow_server([*arguments, "--artifacts-destination", str(workspace / "files")]) as server:
        monkeypatch.setattr(os, "environ", os.environ.copy())
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url.replace("//", "//li:s3cret@"))
        store = Store.open()
        with store.start_run("瓦斯", "svm", "train") as run:
            run.log_model(doubler)
        run = store.get_run(run.id[:8])
        assert run.link.startswith(f"{server.url}/#/")
        assert "s3cret" not in repr(run)
        assert store.read_artifact(run, "model/requirements.txt").startswith(b"# Also")
        with pytest.raises(InputError, match="has no file"):
            store.read_artifact(run, "absent.csv")

        # The flag of a promotion whose process was killed must not block the next one.
        dead = liveness.owner_tags() | {liveness.PROCESS: "99999999 0", "minerisk.kind": "lock"}
        store.client.create_run("0", tags=dead)
        with store.promotion_lock():
            store.client.create_registered_model("gas")
            store.client.create_model_version("gas", run.model_uri, run.id)
            store.client.set_registered_model_alias("gas", "champion", "1")
        assert store.load_model(store.only_champion()).inputs == ("瓦斯",)

        holders = []

        def hold(_):
            with Store.open().promotion_lock():
                holders.append(None)
                time.sleep(0.2)
                together = len(holders)
                holders.pop()
            return together

        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(hold, range(3))) == [1, 1, 1]

        with pytest.raises(InputError, match=f"shared store {server.url}"):
            ui_server(store)
    assert capfd.readouterr().out == ""


def test_a_port_in_use_is_named(store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}.*--port"), ui_server(store, port):
            pass


def test_a_server_that_cannot_start_says_why():
    with pytest.raises(StoreError, match=r"(?s)did not start.*--absent"):
        mlflow_server(["--absent"]).__enter__()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_servers_cannot_find_docker(tmp_path, monkeypatch):
    for program in ("docker", "git"):
        (tmp_path / program).mkdir()
        (tmp_path / program / program).touch(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'docker'}:{tmp_path / 'git'}")
    assert server_environment()["PATH"] == str(tmp_path / "git")
