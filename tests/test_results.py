import json
import os
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from minerisk.errors import InputError
from minerisk.results import RECORD, Destination
from minerisk.tables.writing import TableFile
from tests.faults import full_disk, posix, read_only, snapshot

NAMES = ["report.html", "curve.svg", "scores.csv"]
FRAME = pd.DataFrame({"face": ["3201"], "prediction": ["high"]})


@pytest.fixture
def out(workspace):
    return workspace / "out"


def write(folder, text, names=NAMES, declared=NAMES, **options):
    with Destination(folder, declared, **options).writing() as draft:
        for name in names:
            (draft / name).write_text(text)


def texts(folder):
    return {name: text.decode() for name, text in snapshot(folder).items() if name != RECORD}


def test_checking_leaves_nothing_behind(workspace):
    Destination("a/b", NAMES)
    assert snapshot(workspace) == {}


def test_earlier_results_are_replaced_even_after_a_move_and_no_stale_figure_stays(out):
    write(out, "old")
    (out / "logo.svg").write_text("mine")
    moved = out.rename(out.with_name("moved"))
    write(moved, "new", ["report.html"])
    assert texts(moved) == {"report.html": "new", "logo.svg": "mine"}


def test_another_commands_figures_go_with_their_page_and_not_with_a_table(out):
    write(out, "old")
    TableFile(out / "today.csv").write(FRAME)
    assert texts(out).keys() == {*NAMES, "today.csv"}
    write(out, "new", ["report.html"], declared=["report.html"])
    assert texts(out).keys() == {"report.html", "scores.csv", "today.csv"}


@pytest.mark.parametrize("name", [*NAMES, RECORD])
def test_a_changed_result_is_the_users_until_they_say_otherwise(out, name):
    write(out, "old")
    (out / name).write_text("odd")
    with pytest.raises(InputError, match=f"'{name}'.*--overwrite"):
        Destination(out, NAMES)
    write(out, "new", overwrite=True)
    write(out, "newer")
    assert texts(out) == dict.fromkeys(NAMES, "newer")


def test_overwriting_deletes_no_file_of_the_users_that_it_has_nothing_to_replace_with(out):
    out.mkdir()
    (out / "curve.svg").write_text("mine")
    write(out, "new", ["report.html"], overwrite=True)
    assert texts(out) == {"report.html": "new", "curve.svg": "mine"}


def test_a_file_saved_during_the_work_is_kept(out):
    with (
        pytest.raises(InputError, match=r"scores\.csv"),
        Destination(out, NAMES).writing() as draft,
    ):
        (draft / "scores.csv").write_text("new")
        (out / "scores.csv").write_text("mine")
    assert snapshot(out) == {"scores.csv": b"mine"}


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink, os.rename])
def test_an_input_is_never_replaced_by_whatever_name(workspace, out, link):
    write(out, "ours")
    source = (out / "scores.csv").rename(workspace / "rows.csv")
    link(source, out / "scores.csv")
    inputs = [source if source.exists() else out / "scores.csv"]
    with pytest.raises(InputError, match="is an input"):
        Destination(out / "new" / "..", NAMES, inputs=inputs, overwrite=True)


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_is_replaced_only_on_request_and_never_written_through(workspace, out, link):
    out.mkdir()
    (workspace / "archive.csv").write_text("mine")
    link(workspace / "archive.csv", out / "scores.csv")
    with pytest.raises(InputError, match="--overwrite"):
        write(out, "new")
    write(out, "new", overwrite=True)
    assert (workspace / "archive.csv").read_text() == "mine"


@posix
def test_modes_follow_the_umask_and_what_exists_keeps_its_own(out):
    def modes():
        return [stat.S_IMODE(path.stat().st_mode) for path in (out, out / "scores.csv")]

    umask = os.umask(0o002)
    try:
        write(out, "old")
    finally:
        os.umask(umask)
    assert modes() == [0o775, 0o664]
    out.chmod(0o2750)
    (out / "scores.csv").chmod(0o600)
    write(out, "new")
    assert modes() == [0o2750, 0o600]


@posix
@pytest.mark.parametrize(("locked", "folder"), [(".", "."), (".", "new"), ("scores.csv", ".")])
def test_a_read_only_place_is_found_before_the_work(out, locked, folder):
    write(out, "old")
    with read_only(out / locked), pytest.raises(InputError, match="cannot be written"):
        Destination(out / folder, NAMES, overwrite=True)


@pytest.mark.parametrize("folder", ["file", "file/below", "长" * 300])
def test_a_folder_that_cannot_be_made_is_found_before_the_work(workspace, folder):
    Path("file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        Destination(folder, NAMES)


@pytest.mark.parametrize("room", range(4))
def test_a_full_disk_leaves_the_old_results_and_one_line(out, room):
    write(out, "old")
    before = snapshot(out)
    with full_disk(out, room), pytest.raises(OSError, match=r"^.{,250}No space left.{,60}$"):
        write(out, "new")
    assert snapshot(out) == before


@pytest.mark.parametrize("error", [PermissionError(13, "Access is denied"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", range(2, 7))
def test_a_swap_that_fails_at_any_step_puts_everything_back(out, monkeypatch, step, error):
    write(out, "old")
    steps, replace = iter(range(1, 99)), Path.replace

    def failing(source, target):
        if next(steps) == step:
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises((InputError, KeyboardInterrupt)):
        write(out, "new", NAMES[::2])
    assert texts(out) == dict.fromkeys(NAMES, "old")
    write(out, "newer")


def test_commands_that_finish_together_never_mix_their_files_or_forget_any(out, monkeypatch):
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (time.sleep(0.002), replace(*paths)))

    def command(number):
        write(out, str(number))
        TableFile(out / f"{number}.csv").write(FRAME)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(command, range(8)))
    assert len({texts(out)[name] for name in NAMES}) == 1
    assert json.loads((out / RECORD).read_bytes())["sha256"].keys() == texts(out).keys()


def test_an_empty_file_such_as_mktemp_makes_is_replaced(workspace):
    Path("result.csv").touch()
    TableFile("result.csv").write(FRAME)
    assert "3201" in Path("result.csv").read_text("utf-8")


def test_files_without_a_record_are_replaced_if_the_store_keeps_the_same_bytes(workspace, out):
    write(out, "old")
    (out / RECORD).unlink()
    kept = shutil.copytree(out, workspace / "mlruns" / "runs" / "1a" / "artifacts")
    with pytest.raises(InputError, match="--overwrite"):
        write(kept, "new")
    write(out, "new", ["report.html"])
    assert texts(out) == {"report.html": "new"}


def test_a_workbook_of_the_first_release_is_replaced_unless_it_was_annotated(workspace):
    earlier = Path(__file__).with_name("stored") / "result_0.1.xlsx"
    annotated = openpyxl.load_workbook(earlier)
    annotated.active["C2"] = "已复核"
    annotated.save("result.xlsx")
    with pytest.raises(InputError, match="--overwrite"):
        TableFile("result.xlsx")
    shutil.copyfile(earlier, "result.xlsx")
    TableFile("result.xlsx").write(FRAME)
    assert openpyxl.load_workbook("result.xlsx").active["B2"].value == "high"


def test_a_run_and_a_single_table_never_replace_each_others_files(out):
    write(out, "old", ["report.html", "scores.csv"])
    with pytest.raises(InputError, match="--overwrite"):
        TableFile(out / "scores.csv")
    TableFile(out / "scores.csv", overwrite=True).write(FRAME)
    with pytest.raises(InputError, match=r"'scores\.csv'"):
        Destination(out, NAMES)
