import pickle
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minerisk import __version__
from minerisk.errors import InputError
from minerisk.tables.dataset import Source
from minerisk.tracking import safe_name


def finished(store, kind="train", experiment="gas", **options):
    with store.start_run(experiment, "a run", kind, **options) as run:
        return run.id


def test_a_run_reads_back_as_it_was_logged(store, workspace):
    (workspace / "out" / "图").mkdir(parents=True)
    (workspace / "out" / "图" / "50%25.csv").write_bytes(b"row\r\n0\r\n")
    sweep = finished(store, "sweep")
    with store.start_run("瓦斯", "svm", "train", parent=sweep, params={"seed": 0}) as run:
        run.log_metrics({"召回": 0.5, "CO(%)": 1, "CO[%]": 2, "gap": float("nan")})
        run.log_series("best", [20, 40], [0.7, 0.9])
        run.log_dataset("outburst", Source("data/瓦斯.csv", "a" * 32))
        run.log_folder(workspace / "out")
        assert store.get_run(run.id).status == "RUNNING"

    info = store.get_run(run.id[:10].upper())
    assert (info.name, info.kind, info.status, info.parent) == ("svm", "train", "FINISHED", sweep)
    assert (info.params, info.model_uri) == ({"seed": "0"}, None)
    assert info.metrics == {"召回": 0.5, safe_name("CO(%)"): 1, safe_name("CO[%]"): 2, "best": 0.9}
    assert info.tags["minerisk.version"] == __version__
    assert [point.step for point in store.client.get_metric_history(run.id, "best")] == [20, 40]
    assert store.client.get_run(run.id).inputs.dataset_inputs[0].dataset.digest == "a" * 32
    assert store.read_artifact(info, "图/50%25.csv") == b"row\r\n0\r\n"
    with pytest.raises(InputError, match=r"has no file report\.html"):
        store.read_artifact(info, "report.html")


def test_the_workspaces_commit_is_recorded(store):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert store.get_run(finished(store)).tags["mlflow.source.git.commit"] == commit


@pytest.mark.parametrize(("error", "status"), [(KeyError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_a_run_that_stops_early_is_marked_and_never_listed_as_finished(store, error, status):
    with pytest.raises(error), store.start_run("gas", "svm", "train") as run:
        raise error
    assert store.get_run(run.id).status == status
    assert store.finished_runs() == []
    assert store.latest_run("train") is None
    assert store.latest_run("train", finished=False).id == run.id


def test_finished_runs_are_found_by_kind_parent_and_tag(store):
    sweep = finished(store, "sweep")
    first = finished(store, parent=sweep, tags={"fingerprint": "ab12"})
    second = finished(store, experiment="fire", tags={"fingerprint": "ab13"})

    def ids(*kind, **filters):
        return [run.id for run in store.finished_runs(*kind, **filters)]

    assert ids("train") == [second, first]
    assert ids(parent=sweep) == ids(tags={"fingerprint": "ab12"}) == [first]
    assert ids(limit=1) == [second]
    assert store.latest_run("sweep").id == sweep


@pytest.mark.parametrize("text", ["O'Brien's \"east\" face", "一矿 (50%)", "a\\b`c", ""])
def test_any_text_can_be_searched_for(store, text):
    wanted = finished(store, tags={"矿(井)": text, "mine": text})
    finished(store, tags={"矿(井)": "another", "mine": "another"})
    for key in ("矿(井)", "mine"):
        assert [run.id for run in store.finished_runs(tags={key: text}, limit=1)] == [wanted]


def test_a_wrong_run_id_is_bad_input(store):
    first, second = finished(store), finished(store)
    with closing(sqlite3.connect(store.database)) as database, database:
        database.execute(
            "UPDATE runs SET run_uuid = ? WHERE run_uuid = ?", (first[:4] + second[4:], second)
        )
    wrong = {"0" * 32: "no run", first[:4]: "several", first[:3]: "4 to 32", "%": "not a run id"}
    for text, cause in wrong.items():
        with pytest.raises(InputError, match=cause):
            store.get_run(text)


def test_a_finished_run_takes_tags_and_metrics(store):
    run = store.get_run(finished(store))
    store.annotate(run, tags={"verdict": "tie"}, metrics={"rank": 2})
    store.annotate(run, metrics={"rank": 1})
    run = store.get_run(run.id)
    assert (run.tags["verdict"], run.metrics, run.status) == ("tie", {"rank": 1}, "FINISHED")


def test_deleting_an_experiment_in_the_ui_does_not_block_its_name(store):
    finished(store)
    store.client.delete_experiment(store.client.get_experiment_by_name("gas").experiment_id)
    again = finished(store)
    assert [run.id for run in store.finished_runs()] == [again]


def test_a_folder_that_holds_the_store_is_not_copied_into_it(store, workspace):
    with pytest.raises(InputError, match="store itself"), store.start_run("a", "b", "train") as run:
        run.log_folder(workspace)


def test_a_connected_store_can_be_sent_to_a_worker(store):
    run = finished(store)
    assert pickle.loads(pickle.dumps(store)).get_run(run).status == "FINISHED"


names = st.text(st.sampled_from("a瓦（%:./ _\n"), max_size=6) | st.text(min_size=248, max_size=252)


@given(st.lists(names, unique=True, min_size=8, max_size=20))
def test_safe_names_are_valid_distinct_and_settled(names):
    from mlflow.utils.validation import _validate_metric

    safe = [safe_name(name) for name in names]
    assert len(set(safe)) == len(names)
    for name in safe:
        _validate_metric(name, 1.0, 0, 0)
        assert safe_name(name) == name


def test_runs_that_log_a_new_table_at_the_same_moment_all_succeed(store):
    together = threading.Barrier(4, timeout=20)

    def log(_):
        with store.start_run("gas", "a run", "train") as run:
            for table in range(10):
                together.wait()
                run.log_dataset("faces", Source("faces.csv", f"{table:032}"))
        return len(store.client.get_run(run.id).inputs.dataset_inputs)

    finished(store)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(log, range(4))) == [10] * 4


def test_deleted_runs_are_listed_only_on_request_and_deleted_tags_are_restored(store):
    with store.start_run("gas", "svm", "train") as run:
        run.log_dataset("faces", Source("faces.csv", "a" * 32))
    store.client.delete_experiment(store.experiment_id("gas"))
    assert store.finished_runs() == []
    (found,) = store.finished_runs(with_deleted=True)
    assert (found.deleted, found.tags["data_name"]) == (True, "faces")
