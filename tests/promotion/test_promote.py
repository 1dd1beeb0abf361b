import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Barrier, Thread

import numpy as np
import pytest

from minerisk.cli.main import main
from minerisk.errors import InputError, PromotionRefusedError
from minerisk.promotion.registry import Registry
from minerisk.reports.gate import description
from minerisk.tracking import Store, StoreError
from minerisk.tracking.queries import local_path
from minerisk.workflows.promote import history, promote, rollback
from tests.promotion.simulation import mine, trained
from tests.workflows.logged_runs import good_fair_poor, log_run, log_sweep

GOOD, FAIR, POOR = good_fair_poor()


@pytest.fixture
def store(workspace):
    return Store.open()


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("model")):
        table = mine(40, np.random.default_rng(0), classes=2)
        return trained(table, "eval.repeats=1").evaluated.model


@pytest.fixture
def log(store, stored):
    return lambda held, model, **more: log_run(store, held, model, stored=stored, **more)


def moves():
    return [(event.action, event.version) for event in history()["gas"]]


def alias(store):
    return int(store.client.get_model_version_by_alias("gas", "champion").version)


def test_a_refusal_registers_nothing_and_force_goes_on_the_record(store, log, capsys):
    run = log(POOR, "dummy")
    assert main(["promote"]) == 3
    assert "FAIL  beats baseline: accuracy" in capsys.readouterr().err
    assert not store.client.search_registered_models()
    for bad in (["--force"], ["--level", "75"], ["--name", "a/b"], ["--reason", "x" * 501]):
        assert main(["promote", *bad]) == 2
    assert main(["promote", "--force", "--reason", "试验 'only'"]) == 0
    assert not promote(run).made
    capsys.readouterr()
    assert main(["history", "--json"]) == 0
    (event,) = json.loads(capsys.readouterr().out)
    assert (event["forced"], event["reason"], event["run_id"]) == (True, "试验 'only'", run)
    assert (event["data_path"], event["data_md5"]) == ("data/gas.csv", "md5-gas")
    assert [check["passed"] for check in event["checks"]] == [False, False, True]
    page = store.client.get_model_version("gas", "1").description
    assert page.startswith("**Promoted BY FORCE") and "Reason: 试验 'only'" in page
    assert "- **FAIL** beats baseline" in page and "- **pass** loads" in page


def test_a_killed_run_or_a_damaged_model_is_not_promoted_even_by_force(store, log):
    damaged, killed = log(GOOD, "svm"), log(GOOD, "bp")
    store.client.set_terminated(killed, "KILLED")
    with pytest.raises(InputError, match="KILLED"):
        promote(killed, force=True, reason="try")
    shutil.rmtree(local_path(store.get_run(damaged).artifact_uri) / "model")
    with pytest.raises(PromotionRefusedError, match=f"{damaged[:8]}(.|\n)*FAIL  loads"):
        promote(force=True, reason="try")


def test_each_rollback_goes_one_promotion_further_back(store, log):
    promote(log(POOR, "dummy"), force=True, reason="start")
    promote(log(FAIR, "bp"))
    assert promote(log(GOOD, "svm")).event.significant_gain
    assert [rollback().event.version, rollback().event.version] == [2, 1]
    with pytest.raises(InputError, match="no earlier champion"):
        rollback()
    promote(log(GOOD, "svm"))
    rollback(reason="false alarms")
    assert [version for _, version in moves()] == [1, 2, 3, 2, 1, 4, 1]
    assert alias(store) == 1
    promote(log(GOOD, "svm", data="rock"))
    with pytest.raises(InputError, match="--name: gas, rock"):
        rollback()


@pytest.mark.parametrize("writes", range(4))
def test_history_is_true_wherever_a_promotion_stops(store, log, monkeypatch, writes):
    from mlflow import MlflowClient

    promote(log(FAIR, "bp"))
    run, left = log(GOOD, "svm"), iter(range(writes))

    def until_the_stop(write):
        def guarded(*arguments, **options):
            if next(left, None) is None:
                raise StoreError("stopped")
            return write(*arguments, **options)

        return guarded

    with monkeypatch.context() as patch:
        for name in (
            "create_model_version",
            "set_registered_model_tag",
            "set_registered_model_alias",
        ):
            patch.setattr(MlflowClient, name, until_the_stop(getattr(MlflowClient, name)))
        with pytest.raises(StoreError):
            promote(run)
    assert moves() == [("promote", 1), ("promote", 2)][: alias(store)]
    promote(run)
    assert moves() == [("promote", 1), ("promote", 2)]


def test_two_promotions_at_once_leave_one_champion_and_a_true_history(store, log, monkeypatch):
    # The two are equal, so whichever comes second must meet the first and be refused.
    runs, both, lock = [log(GOOD, "svm"), log(GOOD, "bp")], Barrier(2), Store.promotion_lock

    def at_the_same_moment(self):
        both.wait(timeout=60)
        return lock(self)

    monkeypatch.setattr(Store, "promotion_lock", at_the_same_moment)
    with ThreadPoolExecutor(2) as pool:
        racers = [pool.submit(promote, run) for run in runs]
    winner, loser = sorted(racers, key=lambda racer: racer.exception() is not None)
    with pytest.raises(PromotionRefusedError, match="FAIL  beats the champion"):
        loser.result()
    assert [event.as_json() for event in history()["gas"]] == [winner.result().event.as_json()]
    assert alias(store) == 1


def test_an_alias_moved_in_the_ui_shows_in_the_history_and_can_be_undone(store, log, capsys):
    promote(log(FAIR, "bp"))
    promote(log(GOOD, "svm"))
    store.client.set_registered_model_alias("gas", "champion", "1")
    rollback()
    assert moves() == [("promote", 1), ("promote", 2), ("external", 1), ("rollback", 2)]
    main(["history"])
    assert "moved to version 1 outside minerisk" in capsys.readouterr().out


def test_every_champion_that_a_command_saw_is_kept_with_its_runs_lineage(store, log):
    promote(log(FAIR, "bp"))
    for version in ("2", "3"):
        run = store.get_run(log(FAIR, "svm", data=f"face {version}"))
        store.client.create_model_version("gas", run.model_uri, run.id)
        store.client.set_registered_model_alias("gas", "champion", version)
        event = history()["gas"][-1]
        assert (event.run_id, event.data_path) == (run.id, f"data/face {version}.csv")
        assert event.data_md5 == f"md5-face {version}"
    assert rollback().event.version == 2
    assert moves() == [("promote", 1), ("external", 2), ("external", 3), ("rollback", 2)]


def test_history_names_no_commit_for_data_that_it_does_not_hold(log, capsys):
    for held, versioned in ((FAIR, "true"), (GOOD, "false")):
        tags = {"mlflow.source.git.commit": "abc123", "data_versioned": versioned}
        promote(log(held, "svm", tags=tags))
    assert [event.git_commit for event in history()["gas"]] == ["abc123", None]
    main(["history"])
    assert capsys.readouterr().out.count("not versioned") == 1


def test_a_model_that_was_renamed_in_the_ui_still_works(store, log, capsys):
    promote(log(FAIR, "bp"))
    store.client.rename_registered_model("gas", "3#煤层")
    with pytest.raises(InputError, match=r"renamed.*--name '3#煤层'"):
        promote(log(GOOD, "bp"))
    assert main(["promote", log(GOOD, "svm"), "--name", "3#煤层"]) == 0
    assert main(["rollback"]) == 0
    assert [event.version for event in history()["3#煤层"]] == [1, 2, 1]


def test_deleted_tags_cost_no_more_than_what_they_held(store, log):
    runs = [log(FAIR, "bp"), log(GOOD, "svm")]
    promote(runs[0])
    for run in runs:
        store.client.delete_tag(run, "splits_hash")
    store.client.delete_model_version_tag("gas", "1", "data_md5")
    assert main(["compare", *runs]) == 0
    assert promote(runs[1]).event.significant_gain
    store.client.delete_registered_model_tag("gas", "mlflow.minerisk.history.00001")
    assert promote(log(POOR, "dummy"), force=True, reason="try").event.previous == 2
    assert moves() == [("promote", 2), ("promote", 3)]
    store.client.set_registered_model_alias("gas", "champion", "1")
    assert history()["gas"][-1].data_md5 == "md5-gas"


def test_a_deleted_run_is_left_out_but_was_still_a_try(store, log, stored, capsys):
    good = log(GOOD, "svm")
    sweep, (fair,) = log_sweep(store, (FAIR, "bp", {"stored": stored}), reused=[good])
    store.client.delete_run(good)
    assert main(["compare", "--json"]) == 0
    assert [row["run_id"] for row in json.loads(capsys.readouterr().out)["leaderboard"]] == [fair]
    with pytest.raises(InputError, match="has been deleted"):
        promote(good)
    store.client.delete_run(sweep)
    event = promote().event
    assert event.run_id == fair
    assert "allowing for the 2 runs" in event.checks[0].evidence


def test_every_run_on_a_table_is_a_try_even_if_the_file_was_saved_again(log):
    log(POOR, "dummy", seed=1)
    log(POOR, "dummy", tags={"data_md5": "saved again", "target_hash": "same"})
    log(POOR, "dummy", **{"data.target": "another question"})
    log(POOR, "dummy", data="another table")
    event = promote(log(GOOD, "svm", tags={"target_hash": "same"})).event
    assert "allowing for the 3 runs on this table" in event.checks[0].evidence


def test_a_version_outlives_its_run_and_its_experiments(store, log):
    from click.testing import CliRunner
    from mlflow import set_tracking_uri
    from mlflow.cli import gc

    run = promote(log(FAIR, "bp")).event.run_id
    for name in ("gas", "minerisk registry"):
        store.client.delete_experiment(store.experiment_id(name))
    options = ["--backend-store-uri", store.uri, "--tracking-uri", store.uri]
    try:
        assert f"{run} has been permanently deleted" in CliRunner().invoke(gc, options).output
    finally:
        set_tracking_uri(None)
    assert "gas" in store.load_model("gas").inputs
    with pytest.raises(PromotionRefusedError, match="likely to be better"):
        promote(log(FAIR, "svm"))
    promote(log(GOOD, "svm"))
    assert rollback().event.version == 1


def test_a_proxys_404_is_not_taken_for_no_champion(workspace, monkeypatch):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"{}")

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        Thread(target=proxy.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{proxy.server_port}")
        try:
            with pytest.raises(StoreError, match="registered-models/get"):
                Registry(Store.open(), "gas").champion()
        finally:
            proxy.shutdown()


def test_a_reason_stays_text_on_the_versions_page():
    page = description([], "![x](y) <b>gas_content</b> *now*")
    assert r"!\[x\](y) \<b\>gas_content\</b\> \*now\*" in page


def test_the_default_is_the_sweeps_best_or_a_newer_run(store, log, stored):
    kept = {"stored": stored}
    _, (fair, _) = log_sweep(store, (FAIR, "bp", kept), (POOR, "dummy", kept))
    event = promote().event
    assert event.run_id == fair
    assert "allowing for the 2 runs" in event.checks[0].evidence
    assert "allowing for the 2 runs" in promote(fair, name="by id").event.checks[0].evidence
    assert log(GOOD, "svm") == promote().event.run_id

    _, (gas, rock) = log_sweep(store, (GOOD, "svm", kept), (GOOD, "svm", kept | {"data": "rock"}))
    with pytest.raises(InputError, match=f"no single best(.|\n)*promote {gas[:8]}"):
        promote()
    assert promote(name="rock").event.run_id == rock


def test_a_run_whose_test_sets_give_no_score_is_refused(log):
    promote(log(POOR, "dummy"), force=True, reason="first")
    one_class = replace(GOOD, actual=0 * GOOD.actual)
    with pytest.raises(PromotionRefusedError, match="give no balanced accuracy"):
        promote(log(one_class, "svm", metric="balanced_accuracy"))
