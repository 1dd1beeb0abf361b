"""The manual's commands and examples, run as they are printed."""

import re
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from minerisk.cli.main import main
from tests.workflows.dvc_command import dvc

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_walk_through_works(workspace, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    for line in "".join(blocks("docs/walkthrough.md", "sh")).splitlines():
        program, *words = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(*words)
        elif program == "minerisk":
            assert main(words) == (4 if words[0] == "monitor" else 0), line
        elif program == "dvc":
            dvc(*words)
        else:
            subprocess.run([program, *words], check=True)

    sites = pd.read_excel("predicted.xlsx", engine="openpyxl", dtype={"测点": str}).set_index(
        "测点"
    )
    assert sites["prediction"].tolist()[:3] == ["低", "中", "高"]
    assert sites["verdict"].tolist()[:3] == ["clear", "alarm", "alarm"]
    assert sites["out_of_range"]["053"] == "瓦斯含量(m³/t)"
    assert sites["prediction_set"]["054"] == "低; 中; 高"
    assert Path("as_it_was.xlsx").read_bytes() == Path("data/outburst_log.xlsx").read_bytes()


def test_the_python_page_works(workspace):
    names = {}
    exec(
        "\n".join(blocks("docs/python.md", "python")).replace("repeats=3", "repeats=3, jobs=1"),
        names,
    )
    assert names["score"].low < names["score"] > 0.6
    assert Path("forest_report/report.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert heading in {re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles}
