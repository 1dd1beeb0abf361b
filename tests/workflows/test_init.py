import json
import subprocess
from pathlib import Path

from minerisk.cli.main import main
from minerisk.config.compose import SAMPLES
from tests.workflows.dvc_command import dvc

REPOSITORY = Path(__file__).parents[2]
TRAIN = ["train", "data=my_mine", "model=linear", "optimizer=none", "eval.repeats=8", "jobs=1"]


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


def version_the_data():
    dvc("add", "data")
    dvc("push")
    git("add", ".")
    git("commit", "-m", "Add data")


def test_the_data_behind_an_older_model_comes_back_from_a_remote(workspace, monkeypatch, capsys):
    assert main(["init", "mine"]) == 0
    monkeypatch.chdir("mine")
    dvc("remote", "add", "--default", "backup", str(workspace / "backup"))
    table, lines = (
        Path("data/outburst.csv"),
        (SAMPLES / "outburst.csv").read_bytes().splitlines(True),
    )
    table.write_bytes(older := b"".join(lines[:-5]))
    version_the_data()
    assert main(TRAIN) == main(["promote"]) == 0
    assert "not versioned" not in capsys.readouterr().err

    table.write_bytes(b"".join(lines))
    assert main(TRAIN) == 0
    assert "not versioned" in capsys.readouterr().err
    version_the_data()
    assert main(["history", "--json"]) == 0
    commit = json.loads(capsys.readouterr().out)[0]["git_commit"]

    # A clone has no cache, so the bytes can only come from the remote.
    git("clone", ".", "../clone")
    monkeypatch.chdir("../clone")
    dvc("get", ".", "data/outburst.csv", "--rev", commit, "--out", "old.csv")
    assert Path("old.csv").read_bytes() == older


def test_init_keeps_what_is_there(workspace, capsys):
    Path("data").mkdir()
    Path("data/outburst.csv").write_text("mine")
    Path(".gitignore").write_text("secret")
    assert main(["init"]) == main(["init"]) == 0
    assert Path("data/outburst.csv").read_text() == "mine"
    assert Path(".gitignore").read_text().split()[:2] == ["secret", "/outputs/"]
    assert "Kept your" in capsys.readouterr().err


def test_dvc_pull_delivers_the_packages_samples_offline(workspace):
    git("init")
    dvc("init")
    dvc("remote", "add", "--default", "repository", str(REPOSITORY / "dvc-remote"))
    Path("data.dvc").write_bytes((REPOSITORY / "data.dvc").read_bytes())
    dvc("pull")
    pulled, packaged = (
        {f.name: f.read_bytes() for f in d.iterdir()} for d in (Path("data"), SAMPLES)
    )
    assert pulled == packaged
