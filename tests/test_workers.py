import os

from joblib import Parallel, delayed

from minerisk.workers import worker_settings


def in_a_worker(function):
    with worker_settings():
        return Parallel(2)([delayed(function)()])[0]


def test_workers_follow_a_change_of_folder_and_of_import_path(tmp_path, monkeypatch):
    in_a_worker(os.getcwd)
    monkeypatch.chdir(tmp_path)
    assert tmp_path.samefile(in_a_worker(os.getcwd))
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "late_part.py").write_text("answer = 7")
    monkeypatch.syspath_prepend(tmp_path / "parts")
    assert in_a_worker(lambda: __import__("late_part").answer) == 7
