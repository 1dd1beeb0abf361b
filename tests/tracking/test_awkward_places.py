import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path, PureWindowsPath

import pytest

from minerisk.cli.main import main
from minerisk.errors import InputError
from minerisk.tracking import Store, StoreError, database, liveness
from tests.faults import posix, read_only, snapshot


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    bare = {name: value for name, value in os.environ.items() if "MLFLOW_HTTP" not in name}
    monkeypatch.setattr(os, "environ", bare)


def as_database_server(store, workspace):
    """The store reached as PostgreSQL is: by an address, with the files in the workspace."""
    return Store(workspace, None, store.uri)


@posix
def test_a_read_only_copy_of_a_workspace_predicts(
    store, champion, workspace, tmp_path_factory, monkeypatch, capsys
):
    # A run that is due to be marked as killed, which a reader cannot do.
    store.client.create_run("0", tags=liveness.owner_tags() | {liveness.PROCESS: "99999999 0"})
    Path("today.csv").write_text("face,瓦斯\na,4\n", encoding="utf-8")
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    copy = shutil.copytree(workspace, elsewhere / "copy")
    shutil.rmtree(workspace / "mlruns" / "runs")
    monkeypatch.chdir(copy)
    before = snapshot(copy)
    with read_only(copy):
        assert main(["predict", "today.csv", "-o", str(elsewhere / "result.csv")]) == 0
        assert main(["predict", "today.csv", "--model", champion.id[:8]]) == 0
        with pytest.raises(StoreError, match="readonly"), Store.open().start_run("a", "b", "train"):
            pass
    assert "prediction" in capsys.readouterr().out
    assert snapshot(copy) == before


def test_a_database_role_that_may_only_read_still_loads_models(store, champion):
    from sqlalchemy import Engine, event
    from sqlalchemy.exc import ProgrammingError

    def refuse(connection, cursor, statement, *_):
        if statement.startswith(("UPDATE", "INSERT", "DELETE")):
            raise ProgrammingError(statement, None, Exception("permission denied for table runs"))

    store.client.create_run("0", tags=liveness.owner_tags() | {liveness.PROCESS: "99999999 0"})
    event.listen(Engine, "before_cursor_execute", refuse)
    try:
        assert Store.open().load_model("gas").inputs == ("瓦斯",)
        with pytest.raises(StoreError, match="permission denied"):
            store.experiment_id("new")
    finally:
        event.remove(Engine, "before_cursor_execute", refuse)


def test_a_network_path_is_refused_with_the_remedy():
    with pytest.raises(InputError, match="Map the share to a drive letter"):
        database.artifact_root(PureWindowsPath(r"\\nas\share\mine\mlruns"))
    assert database.artifact_root(PureWindowsPath(r"Z:\mine")) == "file:///Z:/mine/runs"


def test_a_long_chinese_path_fits_a_database_servers_column(store, workspace, doubler):
    home = workspace / "山西焦煤集团西山煤电 100%25 通风与瓦斯防治部"
    shared = as_database_server(store, home)
    # As the first release left it, so that no run could be added.
    store.client.create_experiment("gas", database.artifact_root(home))
    with shared.start_run("gas", "svm", "train") as run:
        run.log_model(doubler)
    assert len(shared.get_run(run.id).artifact_uri) <= 200
    assert (home / "mlruns" / "runs" / run.id / "artifacts" / "model").is_dir()
    assert shared.load_model(run.id).inputs == ("瓦斯",)


def test_a_path_that_cannot_fit_spoils_no_experiment(store, workspace):
    with pytest.raises(InputError, match="characters too long"):
        as_database_server(store, workspace / ("a" * 150)).experiment_id("gas")
    assert store.client.get_experiment_by_name("gas") is None


def test_a_database_that_is_down_is_tried_once(workspace, monkeypatch):
    from sqlalchemy import Engine, event

    attempts = []

    def refuse(*_):
        attempts.append(os.environ["PGCONNECT_TIMEOUT"])
        raise ConnectionRefusedError("Connection refused\nIs the server running?")

    event.listen(Engine, "do_connect", refuse)
    try:
        with pytest.raises(StoreError, match=r"Connection refused$"):
            Store(workspace, None, f"sqlite:///{workspace / 'down.db'}").finished_runs()
    finally:
        event.remove(Engine, "do_connect", refuse)
    assert attempts == ["7"]


@pytest.mark.parametrize("status", [200, 400, 404, 504])
def test_a_proxys_page_is_one_line_after_at_most_two_requests(
    workspace, monkeypatch, capsys, status
):
    requests = []

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"<html>" + b"<p>Sorry</p>" * 200)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{proxy.server_port}")
        assert main(["history"]) == 1
        proxy.shutdown()
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: cannot use the store") and "Sorry" not in line
    assert 1 <= len(requests) <= 2
