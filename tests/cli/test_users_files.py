"""Every command that writes, run at folders that hold a user's files."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import chdir, nullcontext, suppress
from pathlib import Path

import numpy as np
import openpyxl
import psutil
import pytest

from minerisk.cli.main import main
from minerisk.config.locations import SAMPLES
from minerisk.results import RECORD, Destination
from minerisk.tracking import Store
from tests.faults import full_disk, posix, read_only, snapshot

QUICK = "imputer=mean optimizer=none eval.repeats=2 jobs=1"
TRAIN = f"train data.path=faces.csv data.target=hazard {QUICK}"
IMPUTERS = "imputers data.path=faces.csv repeats=2 imputers.mcmc=null imputers.forest=null"
# In an order in which each finds the runs that it needs.
COMMANDS = {
    "train": f"{TRAIN} model=linear output={{}}",
    "sweep": f"{TRAIN} model=linear,dummy output={{}} -m",
    "compare": "compare -o {}",
    "predict_csv": "predict faces.csv --model RUN -o {}/result.csv",
    "predict_xlsx": "predict faces.csv --model RUN -o {}/result.xlsx",
    "score": "score imputer=mean output={}",
    "imputers": f"{IMPUTERS} output={{}}",
    "records": "records -o {}/records.csv",
    "export": "export compare -o {}",
    "template": "template faces.csv -o {}",
}


def run(command, folder, *, overwrite=False):
    words = COMMANDS[command].format(folder).split()
    if "RUN" in words:
        words[words.index("RUN")] = Store.open().latest_run("train").id
    if overwrite:
        words.insert(1, "--overwrite" if "-o" in words else "overwrite=true")
    return main(words)


def n_runs():
    client = Store.open().client
    return len(client.search_runs([each.experiment_id for each in client.search_experiments()]))


def files(folder):
    return {name: content for name, content in snapshot(folder).items() if content is not None}


@pytest.fixture(scope="module")
def first_results(tmp_path_factory):
    """A workspace with each command's results in a folder of its name, and what went unchecked."""
    home, unchecked, commit = tmp_path_factory.mktemp("mine"), set(), Destination._commit

    def watched(destination, draft):
        unchecked.update({file.name for file in draft.iterdir()} - {*destination.names})
        commit(destination, draft)

    with chdir(home), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Destination, "_commit", watched)
        shutil.copyfile(SAMPLES / "outburst_filled.csv", "faces.csv")
        for command in COMMANDS:
            assert run(command, command) == 0, command
    return home, unchecked


@pytest.fixture
def mine(first_results, monkeypatch):
    monkeypatch.chdir(first_results[0])


def test_every_name_that_is_written_was_checked_before_the_work(first_results):
    assert first_results[1] == set()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_users_files_under_every_name_keep_every_byte(mine, command, tmp_path, capsys):
    rng = np.random.default_rng(list(COMMANDS).index(command))
    for name in sorted({name for each in COMMANDS for name in files(each)}):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(rng.bytes(rng.integers(1, 3000)))
    for has_record in (True, False):
        if not has_record:
            for record in tmp_path.rglob(RECORD):
                record.unlink()
        before, runs = snapshot(tmp_path), n_runs()
        for disk in (nullcontext(), full_disk(tmp_path, room=0)):
            with disk:
                assert run(command, tmp_path) == 2
            assert "overwrite" in capsys.readouterr().err
            assert (snapshot(tmp_path), n_runs()) == (before, runs)

    # Even with leave to replace them, a disk that fills part of the way loses none.
    written = [name for name in files(command) if "/" not in name]
    with full_disk(tmp_path, room=0 if command == "sweep" else rng.integers(len(written))):
        assert run(command, tmp_path, overwrite=True) == 1
    assert "No space left" in (last := capsys.readouterr().err.splitlines()[-1]) and len(last) < 400
    assert snapshot(tmp_path) == before


def test_init_keeps_a_users_files_under_its_names(workspace):
    from minerisk.workflows.init import TEMPLATE

    names = [
        *files(TEMPLATE),
        *(f"data/{name}" for name in files(SAMPLES)),
        "data.dvc",
        ".dvc/config",
    ]
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"my {name}")
    before = files(workspace)
    assert main(["init"]) == 0
    assert before.items() <= files(workspace).items()


def test_predict_replaces_its_own_result_but_not_the_training_table_or_an_annotated_one(mine):
    assert run("predict_xlsx", "predict_xlsx") == run("predict_csv", "predict_csv") == 0
    annotated = openpyxl.load_workbook("predict_xlsx/result.xlsx")
    annotated.active["A2"] = "已复核"
    annotated.save("predict_xlsx/result.xlsx")
    assert run("predict_xlsx", "predict_xlsx") == 2
    assert run("predict_xlsx", "predict_xlsx", overwrite=True) == 0

    table, model = Path("faces.csv").read_bytes(), Store.open().latest_run("train").id
    Path("today.csv").write_bytes(table)
    for words in (["today.csv"], ["faces.csv", "--overwrite"]):
        assert main(["predict", *words, "--model", model, "-o", "faces.csv"]) == 2
    assert Path("faces.csv").read_bytes() == table


@pytest.mark.parametrize("name", ["pairs.csv", "model=dummy/features.csv"])
def test_a_sweep_never_replaces_its_input(workspace, capsys, name):
    Path(name).parent.mkdir(exist_ok=True)
    shutil.copyfile(SAMPLES / "outburst.csv", name)
    before = snapshot(workspace)
    words = f"data.path='{name}' data.target=hazard model=linear,dummy output=. overwrite=true"
    assert main(["train", "-m", *words.split(), *QUICK.split()]) == 2
    assert "is an input" in capsys.readouterr().err
    assert snapshot(workspace) == before


@posix
def test_a_read_only_output_is_found_before_training(mine, tmp_path):
    runs = n_runs()
    with read_only(tmp_path):
        assert run("train", tmp_path) == 2
    assert n_runs() == runs


@posix
def test_an_output_folder_has_the_mode_of_any_other(mine):
    Path("other").mkdir()
    assert {Path(command).stat().st_mode for command in COMMANDS} == {Path("other").stat().st_mode}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_that_is_not_utf8_works(mine):
    name = os.fsdecode("瓦斯.csv".encode("gbk"))
    shutil.copyfile("faces.csv", name)
    words = [f"data.path={name}", "data.target=hazard", "model=linear", f"output={name}.out"]
    assert main(["train", *words, *QUICK.split()]) == 0
    model = Store.open().latest_run("train").id
    assert main(["predict", name, "--model", model, "-o", f"{name}.xlsx"]) == 0


@posix
def test_workers_end_when_train_is_killed(mine):
    words = f"{TRAIN} model=forest jobs=2 eval.repeats=200".split()
    with subprocess.Popen([sys.executable, "-m", "minerisk", *words]) as train:
        parent, family = psutil.Process(train.pid), []
        while sum("popen_loky" in " ".join(child.cmdline()) for child in family) < 2:
            assert train.poll() is None
            time.sleep(0.2)
            family = parent.children()
        time.sleep(0.5)
        train.kill()

    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 120
    while (left := [*filter(alive, family)]) and time.monotonic() < deadline:
        time.sleep(0.2)
    for process in left:
        process.kill()
    assert not left
