import json

import numpy as np
import pandas as pd
import pytest

from minerisk.cli.main import main
from minerisk.results import RECORD
from minerisk.tracking import Store, safe_name

FIGURES = {"imputer_error.svg", "imputer_moments.svg", "mcmc_convergence.svg"}


def imputers(*overrides):
    return main(["imputers", "repeats=2", "output=out", *overrides])


def metrics(workspace):
    return json.loads((workspace / "out" / "metrics.json").read_text(encoding="utf-8"))


def test_the_default_run_compares_four_imputers_and_logs_only_its_own_files(workspace, capsys):
    (workspace / "out").mkdir()
    (workspace / "out" / "private.txt").write_text("mine")
    assert imputers() == 0
    assert "has the lowest error" in capsys.readouterr().out

    found, store = metrics(workspace), Store.open()
    run = store.get_run(found.pop("run_id"))
    assert (run.kind, run.status) == ("imputers", "FINISHED")
    assert found.items() <= run.metrics.items()
    for name in ("mcmc", "mean", "knn", "forest"):
        assert found[f"{name}_error_low"] < found[f"{name}_error"] < found[f"{name}_error_high"]
    logged = {file.path for file in store.client.list_artifacts(run.id)}
    assert logged == FIGURES | {"report.html", "metrics.json", "columns.csv", "config.yaml"}
    assert {path.name for path in (workspace / "out").iterdir()} == logged | {"private.txt", RECORD}
    columns = pd.read_csv(workspace / "out" / "columns.csv")
    assert len(columns) == 4 * 9
    assert "hazard" not in set(columns["column"])


def test_a_users_table_needs_no_target_and_a_named_one_never_informs_a_fill(workspace, capsys):
    rng = np.random.default_rng(0)
    seam = rng.integers(3, size=40)
    gas, depth = 5 * seam + rng.normal(size=40), rng.normal(size=40)
    table = {"煤层": np.array(["甲", "乙", "丙"])[seam], "瓦斯(%)": gas, "<script>": depth}
    pd.DataFrame(table).to_csv("矿井.csv", index=False)
    mine = ("data=table", "data.path=矿井.csv", "imputers.forest=null", "imputers.knn=null")

    def gas_error():
        run = Store.open().get_run(metrics(workspace)["run_id"])
        return run.metrics[safe_name("mcmc/瓦斯(%)")]

    assert imputers(*mine) == 0
    assert "No data.target is set" in capsys.readouterr().err
    assert gas_error() < 0.4
    assert "forest_error" not in metrics(workspace)
    page = (workspace / "out" / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page

    assert imputers(*mine, "data.target=煤层") == 0
    assert gas_error() > 0.7


def test_chains_that_have_not_mixed_are_pointed_out(workspace, capsys):
    table = np.random.default_rng(0).normal(size=(1000, 2))
    table[10:, 1] = np.nan
    pd.DataFrame(table, columns=["gas", "pressure"]).to_csv("log.csv", index=False)
    assert imputers("data=table", "data.path=log.csv", "imputers.forest=null") == 0
    assert "had not mixed for pressure" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("hide=10", "hide must be a share"),
        ("imputers.knn.neighbors=3", "neighbours"),
        ("imputers.mean.strategy=middle", "median"),
        ("imputers.knn.neighbours=0", "imputers.knn.neighbours must be"),
        ("imputers=[mcmc]", "imputers.NAME=null"),
        ("imputers=mcmc", "imputers.NAME=null"),
        ("imputers=null", "imputers.NAME=null"),
        ("+imputer@imputers.other=nope", "forest, knn, mcmc, mean"),
        ("data=table", "data.path"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(override, message, workspace, capsys):
    assert imputers(override) == 2
    assert message in capsys.readouterr().err
    assert not list(workspace.iterdir())
