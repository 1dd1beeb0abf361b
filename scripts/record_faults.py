"""Kills `predict` at seeded random moments, then races it, and checks the prediction record.

    python scripts/record_faults.py [--kills 20] [--racers 8] [--seed 0]

It works in a temporary folder on synthetic rows, and exits with status 1 at the first loss.
"""

import argparse
import multiprocessing
import os
import random
import sys
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import count
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from minerisk.cli.main import main as minerisk
from minerisk.monitoring.record import Part, Record

ROWS = 3000


def write_rows() -> None:
    gas, depth = np.random.default_rng(0).uniform([2, 400], [18, 700], (ROWS, 2)).round(2).T
    pd.DataFrame({"gas": gas, "depth": depth}).to_csv("rows.csv", index=False)


def _predict(model: str, times: int | None) -> None:
    """Each prediction that finishes adds a byte to a file of this process's own."""
    with (
        Path(os.devnull).open("w") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
        Path(f"finished-{os.getpid()}").open("ab", buffering=0) as finished,
    ):
        for _ in count() if times is None else range(times):
            if minerisk(["predict", "rows.csv", "--model", model]) == 0:
                finished.write(b".")


def _start(model: str, times: int | None) -> BaseProcess:
    # Forked, it starts with the imports done.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    process = context.Process(target=_predict, args=(model, times))
    process.start()
    return process


def _finished() -> int:
    return sum(path.stat().st_size for path in Path().glob("finished-*"))


def whole_entries() -> int:
    """The number of entries. AssertionError if any lacks a row of any part."""
    record = Record.of_workspace()
    entries = record.entries()
    assert [entry.number for entry in entries] == list(range(1, len(entries) + 1))
    for part in get_args(Part):
        assert len(record.read(entries, part)) == ROWS * len(entries), f"partial {part}"
    return len(entries)


def race(model: str, racers: int) -> None:
    before = whole_entries()
    for process in [_start(model, 2) for _ in range(racers)]:
        process.join()
    assert whole_entries() == before + 2 * racers, "a concurrent entry was lost"


def kill(model: str, kills: int, seed: int) -> int:
    """Gives how many of the kills fell inside the record's transaction."""
    chance, inside = random.Random(seed), 0
    journal = Path(f"{Record.of_workspace().path}-journal")
    for number in range(kills):
        recorded, finished = whole_entries(), _finished()
        process = _start(model, None)
        while _finished() == finished and process.is_alive():
            time.sleep(0.005)
        # Writing takes a small share of the time, so every other kill waits for it.
        time.sleep(chance.uniform(0, 0.1))
        deadline = time.monotonic() + 10
        while number % 2 == 0 and not journal.exists() and time.monotonic() < deadline:
            pass
        process.kill()
        process.join()
        inside += journal.exists()
        added, done = whole_entries() - recorded, _finished() - finished
        assert 0 < done <= added <= done + 1, f"{done} finished, and {added} were recorded"
    return inside


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--racers", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_rows()
        mine = pd.read_csv("rows.csv")[:80]
        mine.assign(y=(mine["gas"] + np.sin(mine.index) > 10) * 1).to_csv("mine.csv", index=False)
        recipe = "data=table data.path=mine.csv data.target=y model=linear eval.repeats=2 jobs=1"
        if minerisk(["train", *recipe.split()]):
            sys.exit(1)
        model = str(next(Path("mlruns").rglob("minerisk.json")).parent)
        race(model, arguments.racers)
        inside = kill(model, arguments.kills, arguments.seed)
        print(
            f"{arguments.racers} racers and {arguments.kills} kills ({inside} while writing): "
            f"{whole_entries()} whole entries, and none lost."
        )


if __name__ == "__main__":
    main()
