import errno
import multiprocessing
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import traceback
from contextlib import closing
from pathlib import Path

import pytest

from minerisk.errors import InputError
from minerisk.tracking import Store, StoreError, database, liveness
from minerisk.tracking.connection import redact
from minerisk.workspace import find_workspace
from tests.faults import snapshot

# Forking spares each of the many processes below two seconds of importing MLflow.
forking = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")


def in_processes(work, count=1):
    """The exit codes of processes that start the work at the same moment."""
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401

    context = multiprocessing.get_context("fork")
    start = context.Barrier(count)
    processes = [context.Process(target=lambda: (start.wait(), work())) for _ in range(count)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def log_a_run():
    with Store.open().start_run("gas", "svm", "train", params={"seed": 0}) as run:
        run.log_metrics({"accuracy": 0.9})


def test_the_nearest_parent_with_a_store_is_the_workspace(store, workspace, monkeypatch):
    (workspace / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(workspace / "a" / "b")
    assert find_workspace() == workspace
    assert Store.open().database == store.database


def test_reading_creates_no_store(workspace):
    with pytest.raises(InputError, match="no runs yet"):
        Store.open(create=False)
    assert list(workspace.iterdir()) == []


def test_a_first_run_prints_nothing_and_has_telemetry_off(workspace):
    script = """if True:
        import os, sys
        before = dict(os.environ)
        from minerisk.tracking import Store
        assert "mlflow" not in sys.modules and os.environ == before

        def watch(event, details):
            if event == "import" and details[0] == "mlflow":
                assert os.environ["MLFLOW_DISABLE_TELEMETRY"] == "true"

        sys.addaudithook(watch)
        with Store.open().start_run("gas", "svm", "train"):
            from mlflow.environment_variables import MLFLOW_DISABLE_TELEMETRY
            assert MLFLOW_DISABLE_TELEMETRY.get()
    """
    bare = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW")}
    done = subprocess.run([sys.executable, "-c", script], env=bare, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [path.name for path in workspace.iterdir()] == ["mlruns"]


@forking
def test_eight_processes_racing_on_a_new_store_all_succeed(workspace):
    assert in_processes(log_a_run, 8) == [0] * 8
    assert len(Store.open().finished_runs()) == 8


@forking
def test_a_kill_during_creation_leaves_the_store_usable(workspace):
    def create_and_die():
        os.fsync = die
        Store.open()

    assert in_processes(create_and_die) == [-signal.SIGKILL]
    assert (workspace / "mlruns" / "mlflow.db.new").exists()
    log_a_run()
    assert len(Store.open().finished_runs()) == 1


@forking
def test_a_killed_run_is_marked_and_a_live_one_is_not(workspace):
    def start_and_die():
        with Store.open().start_run("gas", "killed", "score"):
            die()

    assert in_processes(start_and_die) == [-signal.SIGKILL]
    with Store.open().start_run("gas", "live", "train") as live:
        store = Store.open()
        assert store.latest_run("score", finished=False).status == "KILLED"
        assert store.get_run(live.id).status == "RUNNING"
        assert store.finished_runs() == []


@pytest.mark.parametrize(("minutes", "status"), [(5, "RUNNING"), (60, "KILLED")])
def test_another_machines_run_is_marked_only_after_a_long_silence(store, minutes, status):
    tags = {
        liveness.MACHINE: "node 7",
        liveness.PROCESS: "99999999 0",
        liveness.HEARTBEAT: time.time() - 60 * minutes,
    }
    run = store.client.create_run("0", tags=tags).info.run_id
    foreign = store.client.create_run("0", start_time=1).info.run_id
    assert Store.open().get_run(run).status == status
    assert Store.open().get_run(foreign).status == "RUNNING"


def test_an_open_run_keeps_its_heartbeat_fresh(store, monkeypatch):
    monkeypatch.setattr(liveness, "_BEAT_SECONDS", 0.02)
    with store.start_run("gas", "svm", "train", tags={liveness.HEARTBEAT: 0}) as run:
        for _ in range(500):
            if store.get_run(run.id).tags[liveness.HEARTBEAT] != "0":
                return
            time.sleep(0.02)
    pytest.fail("no heartbeat")


@forking
def test_the_promotion_lock_admits_one_process_at_a_time(store, workspace):
    counter = workspace / "counter"
    counter.write_text("0")

    def count():
        with Store.open().promotion_lock():
            seen = int(counter.read_text())
            time.sleep(0.02)
            counter.write_text(str(seen + 1))

    def lock_and_die():
        with Store.open().promotion_lock():
            die()

    in_processes(lock_and_die)
    assert in_processes(count, 4) == [0] * 4
    assert counter.read_text() == "4"


def test_a_disk_that_fills_during_creation_leaves_no_half_store(workspace, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk, pytest.raises(StoreError, match="No space left"):
        disk.setattr(os, "fsync", full)
        Store.open()
    assert not database.exists(workspace / "mlruns" / "mlflow.db")
    log_a_run()


@forking
def test_a_disk_that_fills_during_a_run_loses_only_that_run(workspace):
    def fill():
        import resource

        log_a_run()
        store = Store.open()
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        with pytest.raises(StoreError), store.start_run("gas", "large", "score") as run:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
            run.log_series("best", range(100), range(100))

    assert in_processes(fill) == [0]
    store = Store.open()
    assert store.latest_run("score", finished=False).status == "KILLED"
    assert [run.metrics for run in store.finished_runs()] == [{"accuracy": 0.9}]
    with closing(sqlite3.connect(store.database)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_workspace_stands_alone(tmp_path, doubler, monkeypatch, transfer):
    import mlflow

    if transfer is shutil.move and sys.platform == "win32":
        pytest.skip("Windows cannot move a database that this process has open")
    old, new = tmp_path / "矿 100%", tmp_path / "矿 100%25 #2 it's"
    old.mkdir()
    monkeypatch.chdir(old)
    store = Store.open()
    with store.start_run("gas", "old", "train") as run:
        run.log_model(doubler)
    store.client.create_registered_model("gas")
    store.client.create_model_version("gas", f"{store.get_run(run.id).artifact_uri}/model")
    store.client.create_model_version("gas", store.get_run(run.id).model_uri)

    monkeypatch.chdir(tmp_path)
    transfer(old, new)
    before = snapshot(old)
    monkeypatch.chdir(new)
    store = Store.open()
    with store.start_run("gas", "new", "train") as run:
        run.log_model(doubler)
    assert snapshot(old) == before
    assert (new / "mlruns" / "runs" / run.id / "artifacts" / "model" / "MLmodel").is_file()

    shutil.rmtree(old / "mlruns" / "runs", ignore_errors=True)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    assert Store.open().database == store.database
    for uri in ("models:/gas/1", "models:/gas/2"):
        assert store.load_model(uri).inputs == ("瓦斯",)
    assert mlflow.pyfunc.load_model(uri).predict({"瓦斯": 4}).iloc[0, 0] == pytest.approx(8)


def test_a_named_sqlite_file_keeps_its_artifacts_beside_it(workspace, doubler, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///shared/team.db")
    store = Store.open()
    with store.start_run("gas", "svm", "train") as run:
        run.log_model(doubler)
    assert [path.name for path in workspace.iterdir()] == ["shared"]


def test_a_folder_is_refused_as_a_tracking_uri(workspace, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", Path("mlruns").absolute().as_uri())
    with pytest.raises(InputError, match="not a server or a database"):
        Store.open()


def test_a_file_that_is_no_database_is_named(workspace):
    (workspace / "mlruns").mkdir()
    (workspace / "mlruns" / "mlflow.db").write_text("not a database" * 20)
    with pytest.raises(StoreError, match=r"mlflow\.db: file is not a database"):
        Store.open()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("http://li:s3cret@host:5000/a", "http://host:5000/a"),
        ("at postgresql://li:p@ss/w:d@db/mlflow.", "at postgresql://db/mlflow."),
        ("postgresql://li@corp:12345@db/mlflow", "postgresql://db/mlflow"),
        ("https://token@host", "https://host"),
        (
            "postgresql://db/m?user=li&password=s3cret&a=1",
            "postgresql://db/m?user=li&password=***&a=1",
        ),
        ("file:///C:/gas@champion", "file:///C:/gas@champion"),
        ("models:/gas@champion", "models:/gas@champion"),
    ],
)
def test_credentials_are_cut_from_addresses(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize("scheme", ["http", "postgresql"])
def test_an_unreachable_store_is_reported_without_its_password(workspace, monkeypatch, scheme):
    password = "s3cret"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setattr(os, "environ", os.environ | {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"})
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{scheme}://li:{password}@{address}")
        store = Store.open()
        with pytest.raises(StoreError, match=address) as caught:
            store.finished_runs()
    assert store.database is None
    assert password not in "".join([*traceback.format_exception(caught.value), store.ui_url])


def test_credentials_never_become_a_parameter(store):
    with store.start_run("gas", "svm", "train", params={"storage": "mysql://li:pw@db/a"}) as run:
        pass
    assert store.get_run(run.id).params == {"storage": "mysql://db/a"}
