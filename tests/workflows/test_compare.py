import json
from pathlib import Path

import pytest

from minerisk.cli.main import main
from minerisk.errors import InputError
from minerisk.tracking import Store
from minerisk.tracking.sweeps import FINGERPRINT, log_jobs
from minerisk.workflows.compare import compare
from tests.workflows.logged_runs import good_fair_poor, log_run, log_sweep

GOOD, FAIR, POOR = good_fair_poor()


@pytest.fixture
def store(workspace):
    return Store.open()


def ranked_ids(record):
    return [row["run_id"] for row in record.summary["leaderboard"]]


def test_the_latest_sweep_is_ranked_and_logged_with_sortable_columns(store, workspace, capsys):
    _, (reused,) = log_sweep(store, (GOOD, "svm", {}))
    sweep, (poor, twin, killed) = log_sweep(
        store, (POOR, "=<script>", {}), (GOOD, "瓦斯", {}), (GOOD, "killed", {}), reused=[reused]
    )
    store.client.set_terminated(killed, "KILLED")
    newer = log_run(store, FAIR, "newer")
    (workspace / "out").mkdir()
    (workspace / "out" / "mine.txt").write_text("not the comparison's")

    assert main(["compare", "--json", "--output", "out"]) == 0
    printed = capsys.readouterr()
    summary = json.loads(printed.out)
    assert summary == json.loads((workspace / "out" / "comparison.json").read_bytes())
    ranks = {row["run_id"]: row["rank"] for row in summary["leaderboard"]}
    assert ranks == {reused: 1, twin: 1, poor: 3}
    verdicts = [(pair["a"], pair["b"], pair["verdict"]) for pair in summary["pairs"]]
    assert verdicts == [(reused, twin, "tie"), (reused, poor, "a"), (twin, poor, "a")]
    assert summary["pairs"][0]["dm_p"] == 1
    assert f"minerisk compare {sweep[:8]} {newer[:8]}" in printed.err

    (logged,) = store.finished_runs("compare", parent=sweep)
    page = store.read_artifact(logged, "report.html").decode()
    assert "cannot be told from it" in page
    assert "model=瓦斯" in page
    assert "<script>" not in page
    assert "'=<script>" in store.read_artifact(logged, "leaderboard.csv").decode()
    assert poor in logged.tags["mlflow.note.content"]
    with pytest.raises(InputError):
        store.read_artifact(logged, "mine.txt")

    # A later look at one member leaves the sweep's ranking alone.
    assert ranked_ids(compare([poor[:8], poor])) == [poor]
    columns = store.get_run(poor).metrics
    assert columns["rank"] == 3
    assert columns["p_vs_best"] < 0.05 < columns["p_vs_baseline"]
    with pytest.raises(InputError, match="did not finish: it is KILLED"):
        compare([twin, killed])


def test_a_sweep_is_split_into_sets_but_named_runs_must_pair(store, capsys):
    other_splits = good_fair_poor(seed=1)[0]
    _, (first, second, reseeded, other_table, brier) = log_sweep(
        store,
        (GOOD, "svm", {}),
        (POOR, "dummy", {}),
        (other_splits, "svm", {"seed": 1}),
        (GOOD, "svm", {"data": "rock"}),
        (FAIR, "bp", {"metric": "brier"}),
    )
    assert main(["compare"]) == 0
    printed = capsys.readouterr().out
    assert "4 separate sets" in printed
    assert "gas (metric=accuracy, seed=1)" in printed
    assert "flatters" in printed
    for stranger in (reseeded, other_table):
        assert main(["compare", first, stranger]) == 2
        assert "cannot be paired" in capsys.readouterr().err
    with pytest.raises(InputError, match="Choose one with --metric"):
        compare([first, brier])
    assert ranked_ids(compare([second, brier, first], metric="roc_auc")) == [first, brier, second]
    with pytest.raises(InputError, match="cannot be compared on rmse"):
        compare([first], metric="rmse")


def test_without_a_sweep_the_runs_that_pair_with_the_latest_are_labelled_by_what_differs(store):
    with pytest.raises(InputError, match="no finished train run"):
        compare()
    log_run(store, GOOD, "svm", data="rock")
    log_run(store, GOOD, "svm", **{"model.C": 1, "tuned.svm.gamma": 3, "jobs": 1})
    log_run(store, FAIR, "svm", **{"model.C": 2, "tuned.svm.gamma": 4, "jobs": 2})
    log_run(store, POOR, "forest", **{"model.trees": 9})
    labels = [row["label"] for row in compare().summary["leaderboard"]]
    assert labels == ["model=svm model.C=1", "model=svm model.C=2", "model=forest"]


def test_a_sweep_over_data_sets_ranks_its_methods_and_counts_a_table_once(store, capsys):
    jobs = []
    with store.start_run("gas", "sweep", "sweep") as sweep:
        for seed, data in enumerate("abcdd"):
            for held, model in zip(good_fair_poor(seed), ("good", "fair", "poor"), strict=True):
                key = f"{seed} {model}"
                log_run(store, held, model, parent=sweep.id, data=data, tags={FINGERPRINT: key})
                jobs.append(({"data": data, "seed": str(seed), "model": model}, key))
        log_jobs(sweep, jobs, [])
    assert main(["compare", "-o", "out"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "Over 4 data sets, model=good has the best mean rank, 1.00" in shown
    assert "Friedman's test, p = 0.018" in shown
    assert shown.count("Use model=good") == 5
    assert "model=poor (3.00)" in Path("out/critical_difference.svg").read_text("utf-8")


def test_advice_names_the_best_job_and_never_calls_an_unsure_factor_idle(store):
    # Each factor's best level is y, and yet y with y is not the best job.
    cells = {("x", "x"): POOR, ("x", "y"): GOOD, ("y", "x"): FAIR, ("y", "y"): FAIR}
    with store.start_run("gas", "sweep", "sweep") as sweep:
        for cell, held in cells.items():
            log_run(store, held, str(cell), parent=sweep.id, tags={FINGERPRINT: str(cell)})
        log_jobs(sweep, [(dict(zip("ab", cell, strict=True)), str(cell)) for cell in cells], [])
    advice = " ".join(compare().summary["sets"][0]["advice"])
    assert advice.startswith("Use a=x b=y, which scored best")
    assert "simplest" not in advice
