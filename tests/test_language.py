import html
import json
import re
import shutil
from itertools import chain
from pathlib import Path
from string import Formatter

import numpy as np
import openpyxl
import pandas as pd
import polib
import pytest

from minerisk.cli.main import main
from minerisk.language import language, tr, use_language
from minerisk.notices import Notice
from scripts.translations import CATALOGUE, updated

# Names that Chinese readers know in Latin letters, and the identifiers that these runs print.
LATIN = """minerisk TOPSIS RMSE MSE MAE MAPE MRE REmax ROC AUC Brier Kappa Diebold Mariano MD utf
linear svm""".split()  # noqa: SIM905
REMEDY = "Run `python -m scripts.translations`."
QUICK = "data=table data.path=表.csv data.target=结果 eval.repeats=3 jobs=1 output=out lang=zh"


def english_in(report):
    page = Path(report).read_text("utf-8")
    assert '<html lang="zh">' in page
    return latin_words(
        html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page.replace("<wbr>", "")))
    )


def latin_words(text):
    """But for config keys, commands, file names and hashes."""
    text = re.sub(
        r"`.*?`|--[a-z-]+|\w* ?= ?[\w.]*|\w*[._][\w.]+|[0-9a-f]{8,}", " ", text, flags=re.A
    )
    return set(re.findall("[A-Za-z]{3,}", text)) - set(LATIN)


def fields(message):
    return {name for _, name, _, _ in Formatter().parse(message) if name}


def test_every_message_is_translated():
    assert not [entry.msgid for entry in updated().untranslated_entries()], REMEDY


def test_the_compiled_catalogue_is_current():
    compiled = {entry.msgid: entry.msgstr for entry in polib.mofile(CATALOGUE.with_suffix(".mo"))}
    assert compiled == {entry.msgid: entry.msgstr for entry in polib.pofile(CATALOGUE)}, REMEDY


def test_a_translation_keeps_every_fact_and_no_english_noun():
    for entry in polib.pofile(CATALOGUE):
        assert fields(entry.msgstr) == fields(entry.msgid), entry.msgid
        assert ":count" not in entry.msgstr, entry.msgid


def test_a_language_holds_inside_its_block_only():
    with use_language("zh"):
        notice = Notice("verdict.at_or_above", column="K1", limit="0.5")
        assert Notice("gate.baseline") == "the no-skill baseline" != tr("the no-skill baseline")
        assert tr("{names:listed 20}", names="a" * 22).endswith("另有 2 项")
    assert (notice, notice.facts["column"]) == ("K1 达到或超过临界值 0.5", "K1")
    assert language() == "en"


def test_a_workspace_sets_the_language_once_and_a_command_can_overrule_it(workspace, capsys):
    (workspace / "mlruns").mkdir()
    (workspace / "minerisk.toml").write_text('lang = "zh"\n', "utf-8-sig")
    (workspace / "sites.csv").write_text("site,a,b\nF1,2,3\nF2,7,1\n")
    for flags, word in (([], "黄色"), (["--lang", "en"], "yellow")):
        assert main(["template", "sites.csv", *flags]) == 0
        assert word in openpyxl.load_workbook("judgements.xlsx").active["A1"].value
    assert main(["score", "lang=fr"]) == 2
    assert "lang must be en or zh" in capsys.readouterr().err
    (workspace / "minerisk.toml").write_text("lang = zh\n")
    assert main(["template", "sites.csv"]) == 2
    assert 'Write it as: lang = "zh"' in capsys.readouterr().err


@pytest.fixture
def table(workspace):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (90, 3)).round(2), columns=["瓦斯", "埋深", "煤厚"])
    table["结果"] = table["瓦斯"] + rng.normal(0, 0.7, 90).round(2) + 2
    table.loc[3, "埋深"], table.loc[5, "煤厚"] = np.nan, 400
    (workspace / "限.csv").write_text("indicator,at_or_above\n瓦斯,8\n", "utf-8")
    return table


def test_the_run_and_monitor_reports_and_the_shift_sheet_are_wholly_chinese(table):
    table["结果"] = np.where(table["结果"] > 7, "有", "无")
    table.to_csv("表.csv", index=False)
    table.assign(瓦斯=table["瓦斯"] * 10, 煤厚=table["煤厚"].to_numpy()[::-1]).to_csv(
        "新.csv", index=False
    )
    keys = """data.levels=[无,有] data.limits=限.csv eval.test_path=新.csv features=grey model=svm
    optimizer.generations=2"""
    assert main(["train", *QUICK.split(), *keys.split()]) == 0
    assert not english_in("out/report.html")
    assert "在 新.csv 的" in Path("out/report.html").read_text("utf-8")

    model = ["--model", json.loads(Path("out/metrics.json").read_text("utf-8"))["run_id"]]
    assert main(["predict", "新.csv", "-o", "今天.xlsx", *model, "--lang", "zh"]) == 0
    book = openpyxl.load_workbook("今天.xlsx")
    assert {"verdict", "reason"} <= {cell.value for cell in book.worksheets[0][1]}
    assert not latin_words(" ".join(filter(None, chain(*book.active.values))))

    assert main(["monitor", "新.csv", "--output", "watch", *model, "--lang", "zh"]) == 4
    assert not english_in("watch/report.html")


def test_a_run_report_on_a_series_is_wholly_chinese(table):
    Path("限.csv").write_text("indicator,at_or_above\n结果,10\n", "utf-8")
    table.to_csv("表.csv", index=False)
    assert (
        main(
            [
                "train",
                *QUICK.split(),
                "data.time=row",
                "data.ahead=2",
                "data.limits=限.csv",
                "model=linear",
                "optimizer=none",
            ]
        )
        == 0
    )
    assert not english_in("out/report.html")


@pytest.mark.parametrize(
    "keys",
    [
        "risk.standards=standards.csv risk.judgements=[专家.xlsx,专家.xlsx] data.time=月份",
        "risk.raises=[CO,围岩温度] data.columns=[CO,围岩温度] risk.judgements=[甲.csv,乙.csv]",
    ],
)
def test_a_risk_report_is_wholly_chinese_and_its_columns_are_not(workspace, keys):
    shutil.copytree(Path(__file__).parent / "risk/cases", workspace, dirs_exist_ok=True)
    shutil.copy("judgements_two_levels.xlsx", "专家.xlsx")
    for name, judgement in (("甲", "5"), ("乙", "1/5")):
        Path(f"{name}.csv").write_text(f",CO,围岩温度\nCO,1,{judgement}\n围岩温度,,1\n", "utf-8")
    faces = pd.read_csv("faces_by_month.csv")
    faces.loc[7, "CO"], faces.loc[8, "围岩温度"] = np.nan, 150
    faces.to_csv("面.csv", index=False)
    assert main(["score", "data.path=面.csv", "output=out", "--lang", "zh", *keys.split()]) == 0
    assert not english_in("out/report.html")
    ranking = pd.read_csv("out/ranking.csv")
    assert list(ranking[["band", "verdict"]].iloc[0]) == ["high", "alarm"]
    assert "等级为“高”" in ranking["reason"][0]
