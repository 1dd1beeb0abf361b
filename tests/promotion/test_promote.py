import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest

from minerisk.cli.main import main
from minerisk.errors import InputError, PromotionRefusedError
from minerisk.tracking import Store, StoreError
from minerisk.tracking.queries import local_path
from minerisk.workflows.promote import history, promote, rollback
from tests.persistence.conftest import doubler  # noqa: F401
from tests.workflows.logged_runs import good_fair_poor, log_run, log_sweep

GOOD, FAIR, POOR = good_fair_poor()


@pytest.fixture
def store(workspace):
    return Store.open()


@pytest.fixture
def log(store, doubler):  # noqa: F811
    return lambda held, model, **more: log_run(store, held, model, stored=doubler, **more)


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
    assert [check["passed"] for check in event["checks"]] == [False, True]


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


@pytest.mark.parametrize("writes", range(5))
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
    assert history()["gas"] == [winner.result().event]
    assert alias(store) == 1


def test_an_alias_moved_in_the_ui_shows_in_the_history_and_can_be_undone(store, log, capsys):
    promote(log(FAIR, "bp"))
    promote(log(GOOD, "svm"))
    store.client.set_registered_model_alias("gas", "champion", "1")
    rollback()
    assert moves() == [("promote", 1), ("promote", 2), ("external", 1), ("rollback", 2)]
    main(["history"])
    assert "moved to version 1 outside minerisk" in capsys.readouterr().out


def test_a_run_that_answers_another_question_does_not_replace_the_champion(store, log):
    promote(log(FAIR, "bp", **{"data.group": "face"}))
    for held, params, cause in [
        (GOOD, {"data.target": "fire"}, "it predicts fire"),
        (replace(GOOD, ordered=False), {}, "data.levels"),
        (replace(GOOD, levels=GOOD.levels[::-1]), {}, "its order of danger is"),
        (replace(GOOD, levels=(), probabilities=None), {"metric": "mae"}, "numbers"),
        (GOOD, {}, "data.group"),
    ]:
        with pytest.raises(PromotionRefusedError, match=f"FAIL  answers.*{cause}"):
            promote(log(held, "svm", **params))
    assert promote(name="瓦斯 2").event.version == 1


def test_the_champions_recipe_needs_no_duel_on_newer_data_but_does_on_older(log):
    log(GOOD, "svm", tags={"data_md5": "older"})
    promote(log(GOOD, "svm"))
    with pytest.raises(PromotionRefusedError, match="FAIL  beats the champion"):
        promote(log(GOOD, "svm", tags={"data_md5": "older"}))
    event = promote(log(FAIR, "svm", tags={"data_md5": "newer"})).event
    assert (event.version, event.significant_gain) == (2, None)


def test_the_default_is_the_sweeps_best_or_a_newer_run(store, log, doubler):  # noqa: F811
    kept = {"stored": doubler}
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
