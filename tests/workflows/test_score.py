import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from minerisk.cli.main import main
from minerisk.config.compose import SAMPLES
from minerisk.risk.spec import RiskSpec
from minerisk.risk.target import closeness_target
from minerisk.tables import read_table
from minerisk.tracking import Store
from minerisk.workflows.score import score_config

FACES = (
    "工作面,围岩温度(℃),推进速度,漏风强度\n"
    "东翼,20,6.5,0.1\n<script>,35,2,0.3\n=1+1,28,,0.2\n西翼,31,3,0.12\n北翼,22,5,0.25\n"
)
OWN = [
    "data.path=面.csv",
    "risk.raises=[围岩温度(℃),漏风强度]",
    "risk.lowers=推进速度",
    "output=out",
]


@pytest.fixture
def faces(workspace):
    (workspace / "面.csv").write_text(FACES, encoding="gbk")
    return workspace


def test_the_bundled_sites_are_ranked_logged_promoted_and_scored_again(workspace, capsys):
    assert main(["score", "output=out"]) == 0
    ranking = pd.read_csv("out/ranking.csv", index_col="site")
    metrics = json.loads((workspace / "out/metrics.json").read_text())
    store = Store.open()
    run = store.get_run(metrics.pop("run_id"))
    assert f"{ranking.index[0]} is the most at risk of the 15 sites" in capsys.readouterr().out
    assert (run.kind, run.metrics, metrics["consistency_ratio"]) == ("score", metrics, 0)
    assert_allclose(pd.read_csv("out/weights.csv")["judged_weight"] * 16, [4, 1, 2, 4, 4, 1])
    for file in (workspace / "out").glob("[!.]*"):
        assert store.read_artifact(run, file.name) == file.read_bytes()

    assert main(["promote", run.id]) == 0
    assert main(["predict", str(SAMPLES / "combustion.csv"), "-o", "again.csv"]) == 0
    again = pd.read_csv("again.csv", index_col="site").loc[ranking.index]
    assert_allclose(again["prediction"], ranking["closeness"])
    assert list(again["band"]) == list(ranking["band"])
    target = closeness_target(
        read_table(SAMPLES / "combustion.csv"), RiskSpec(**score_config([])["risk"])
    )
    assert_allclose(target, ranking["closeness"].sort_index())


@pytest.mark.parametrize("imputer", ["mcmc", "mean", "knn", "forest"])
def test_a_users_gappy_table_is_scored_with_any_imputer_and_no_judgements(faces, imputer):
    assert main(["score", *OWN, f"imputer={imputer}", "risk.cuts=[0.1,0.99]"]) == 0
    ranking = pd.read_csv("out/ranking.csv")
    assert list(ranking["band"]) == ["high", "medium", "medium", "medium", "low"]
    assert list(ranking["imputed"].dropna()) == ["推进速度"]
    assert "consistency_ratio" not in json.loads((faces / "out/metrics.json").read_text())


def test_the_report_leads_with_the_answer_and_keeps_users_text_as_text(faces):
    main(["score", *OWN])
    html = (faces / "out/report.html").read_text(encoding="utf-8")
    assert html.index("&lt;script&gt; is the most at risk") < html.index("<svg")
    assert "<script>" not in html
    assert "What the gaps could hide" in html
    assert "'=1+1" in (faces / "out/ranking.csv").read_text(encoding="utf-8")
    for name in ("ranking", "drivers", "stability"):
        assert "东翼" in "".join(ElementTree.parse(f"out/{name}.svg").getroot().itertext())


def test_the_bundled_judgements_apply_to_a_users_table_only_on_request(workspace):
    assert score_config(["data.path=mine.csv"])["risk"]["judgements"] == []
    assert score_config(["data=table", "data.path=mine.csv"])["risk"]["raises"] == []
    asked = score_config(["data.path=mine.csv", "risk=combustion"])
    assert asked["risk"] == score_config([])["risk"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("risk.lowers=[]", "no direction is given for '推进速度'"),
        ("risk.lowers=[speed]", "has no column 'speed'"),
        ("risk.judgements=bad.csv", "row '推进速度', column '漏风强度' must be its reciprocal"),
        ("risk.cuts=0.5", "risk.cuts must be a list"),
        ("risk.weights=1", "risk.weights is not a config key"),
        ("+model=svm", "model"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(faces, capsys, override, message):
    (faces / "bad.csv").write_text(",漏风强度,推进速度\n漏风强度,1,3\n推进速度,3,1\n", "utf-8")
    assert main(["score", *OWN, override]) == 2
    assert message in capsys.readouterr().err
    assert {path.name for path in faces.iterdir()} == {"面.csv", "bad.csv"}


def test_results_never_replace_an_input(faces, capsys):
    shutil.copy("面.csv", "ranking.csv")
    assert main(["score", *OWN, "data.path=ranking.csv", "output=."]) == 2
    assert "would replace ranking.csv" in capsys.readouterr().err
    assert (faces / "ranking.csv").read_text(encoding="gbk") == FACES


def test_the_training_target_follows_the_files_rows_and_skips_unmeasured_ones(workspace):
    (workspace / "sites.csv").write_text("site,heat,other\na,20,1\nb,,2\nc,40,9\nd,25,4\n")
    target = closeness_target(read_table("sites.csv"), RiskSpec(raises=["heat"]))
    assert_allclose(target, [0, np.nan, 1, 0.25])


def test_a_scorer_with_standards_words_and_limits_is_stored_and_predicts_alike(workspace, capsys):
    shutil.copytree(Path(__file__).parents[1] / "risk/cases", workspace, dirs_exist_ok=True)
    (workspace / "limits.csv").write_text("indicator,at_or_above\nCO,24\n")
    keys = """data.path=faces_by_month.csv data.time=月份 data.limits=limits.csv output=out
    risk.standards=standards.csv risk.judgements=judgements_two_levels.xlsx risk.expert_weights=[1]
    risk.grades=[低(Ⅳ),一般,较大,重大] risk.cuts=[0.35,0.6,0.75] risk.ahp_method=eigenvector"""
    assert main(["score", *keys.split()]) == 0
    assert "(row" not in capsys.readouterr().out
    metrics = json.loads((workspace / "out/metrics.json").read_text("utf-8"))
    assert (metrics["n_rose"], metrics["n_alarm"], metrics["n_grade_4"]) == (6, 4, 2)

    assert main(["predict", "faces_by_month.csv", "--model", metrics["run_id"], "-o", "p.csv"]) == 0
    scored = pd.read_csv("out/ranking.csv").sort_values(["period", "site"], ignore_index=True)
    columns = ["band", "verdict", "reason", "over_limit"]
    pd.testing.assert_frame_equal(pd.read_csv("p.csv")[columns], scored[columns])
    assert_allclose(pd.read_csv("p.csv")["prediction"], scored["closeness"])
