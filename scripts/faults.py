"""Kills train, sweep and promote at seeded random moments, and checks that nothing is lost.

    python scripts/faults.py [--kills 20] [--racers 8] [--seed 0]

It works in a temporary folder, and exits with status 1 at the first loss.
"""

import argparse
import multiprocessing
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from io import StringIO
from itertools import count
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil

from minerisk.cli.main import main as minerisk
from minerisk.config.locations import SAMPLES
from minerisk.errors import InputError
from minerisk.promotion.registry import Registry
from minerisk.tracking import Store

RECIPE = ["model=linear", "imputer=mean", "optimizer=none", "eval.repeats=2", "jobs=1"]
JOBLIB = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
PREDICT = ["predict", str(SAMPLES / "outburst.csv"), "-o", "today.csv"]

_PROCESSES = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class LossError(Exception):
    """Something did not survive."""


@dataclass(frozen=True)
class State:
    finished: set[str]
    champions: list[str | None]
    """The run of each promotion, oldest first."""


def commands(seed: int, *, parallel: bool) -> dict[str, list[str]]:
    """One round of work. A new seed makes it new work."""
    sweep = ["train", "-m", *RECIPE, f"seed={seed}", "features=all,grey", f"output=sweep{seed}"]
    return {
        "train": ["train", *RECIPE, f"seed={seed}"],
        "sweep": [*sweep, *JOBLIB] if parallel else sweep,
        "promote": ["promote", "--force", "--reason", f"round {seed}"],
    }


def kill_and_rerun(folder: Path, kills: int, seed: int = 0, *, parallel: bool = True) -> None:
    calm, stormy, chance = folder / "calm", folder / "stormy", random.Random(seed)
    warm_up(folder / "warm")
    landed = 0
    for number in count():
        if landed == kills:
            break
        for name, words in commands(number, parallel=parallel and number % 2 == 1).items():
            # The undisturbed twin gives the true results, and the length of the command's life.
            life = run(calm, words)
            before = state(stormy)
            if landed < kills:
                moment = chance.uniform(0, life)
                if kill_at(stormy, words, moment):
                    landed += 1
                    check_survivors(stormy, before)
                    print(f"kill {landed}: {name}, {moment / life:.0%} through", flush=True)
            survivors = state(stormy)
            run(stormy, words)
            check_survivors(stormy, survivors)
        require(
            predictions(stormy, number) == predictions(calm, number) != {},
            f"sweep {number} differs from the undisturbed one",
        )
        require(len(state(stormy).champions) == number + 1, "a promotion is missing or doubled")
        require(predict(stormy) == predict(calm), "the champion differs from the undisturbed one")
    with chdir(stormy):
        jobs = [run.tags.get("fingerprint") for run in Store.open().finished_runs("train")]
    require(len([*filter(None, jobs)]) == 2 * number, "a finished job was run again")


def warm_up(workspace: Path) -> None:
    """Forked after this, a command spends its life on its work, where the kills should land."""
    workspace.mkdir(exist_ok=True)
    first = commands(0, parallel=False)
    with chdir(workspace), redirect_stdout(StringIO()), redirect_stderr(StringIO()) as errors:
        for words in (first["train"], first["promote"], PREDICT):
            require(minerisk(words) == 0, errors.getvalue())


def race(folder: Path, racers: int) -> None:
    """First runs that all find no store."""
    workspace = folder / "race"
    processes = [start(workspace, ["train", *RECIPE, f"seed={seed}"]) for seed in range(racers)]
    for process in processes:
        finish(workspace, process)
    require(len(state(workspace).finished) == racers, "a racer's run is missing")


def check_survivors(workspace: Path, before: State) -> None:
    after = state(workspace)
    require(before.finished <= after.finished, "a finished run was lost")
    require(after.champions[: len(before.champions)] == before.champions, "a champion was lost")
    if after.champions:
        predict(workspace)


def state(workspace: Path) -> State:
    """Also checks that every run has ended, and that each finished one is whole."""
    # A process that forks must not have the database open: SQLite forbids sharing a connection.
    with ProcessPoolExecutor(1, _PROCESSES) as apart:
        return apart.submit(_state, workspace).result()


def _state(workspace: Path) -> State:
    workspace.mkdir(exist_ok=True)
    with chdir(workspace):
        try:
            store = Store.open(create=False)
        except InputError:
            return State(set(), [])
        experiments = [found.experiment_id for found in store.client.search_experiments()]
        running = store.client.search_runs(experiments, "attributes.status = 'RUNNING'")
        require(not running, "a killed run is still marked as running")
        finished = store.finished_runs("train")
        for each in finished:
            store.read_artifact(each, "predictions.csv")
            store.load_model(each.id)
        history = Registry(store, "outburst").history()
        return State({each.id for each in finished}, [event.run_id for event in history])


def predictions(workspace: Path, number: int) -> dict[str, bytes]:
    files = (workspace / f"sweep{number}").glob("*/predictions.csv")
    return {file.parent.name: file.read_bytes() for file in files}


def predict(workspace: Path) -> bytes:
    run(workspace, PREDICT)
    return (workspace / "today.csv").read_bytes()


def run(workspace: Path, words: list[str]) -> float:
    """Gives the CPU time taken, which unlike the clock does not depend on the machine's load."""
    process, life = start(workspace, words), 0.0
    while process.is_alive():
        life = max(life, cpu_time(process))
        process.join(0.05)
    finish(workspace, process)
    return life


def kill_at(workspace: Path, words: list[str], moment: float) -> bool:
    """Kills the command and its workers without warning. False if it finished first."""
    process = start(workspace, words)
    while process.is_alive() and (left := moment - cpu_time(process)) > 0:
        process.join(max(left / 2, 0.005))
    victims = family(process)
    for victim in victims:
        with suppress(psutil.NoSuchProcess):
            victim.kill()
    process.join()
    while any(map(is_alive, victims)):
        time.sleep(0.01)
    return process.exitcode != 0


def start(workspace: Path, words: list[str]) -> BaseProcess:
    workspace.mkdir(exist_ok=True)
    process = _PROCESSES.Process(target=_command, args=(workspace, words))
    process.start()
    return process


def finish(workspace: Path, process: BaseProcess) -> None:
    process.join()
    if process.exitcode:
        raise LossError((workspace / f"{process.pid}.log").read_text("utf-8"))


def family(process: BaseProcess) -> list[psutil.Process]:
    try:
        head = psutil.Process(process.pid)
        return [head, *head.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def cpu_time(process: BaseProcess) -> float:
    seconds = 0.0
    for member in family(process):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(member.cpu_times()[:2])
    return seconds


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise LossError(otherwise)


def _command(workspace: Path, words: list[str]) -> None:
    from joblib.externals.loky import get_reusable_executor

    os.chdir(workspace)
    with Path(f"{os.getpid()}.log").open("wb") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    status = minerisk(words)
    if JOBLIB[0] in words:
        # A forked process skips the exit hook that would dismiss the workers.
        get_reusable_executor(reuse=True).shutdown()
    sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--racers", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # Without a store of their own, the workspaces would share any that lies above them.
        for name in ("race", "warm", "calm", "stormy"):
            Path(folder, name, "mlruns").mkdir(parents=True)
        race(Path(folder), args.racers)
        print(f"{args.racers} processes raced on a new store, and all succeeded.", flush=True)
        kill_and_rerun(Path(folder), args.kills, args.seed)
    print(f"After {args.kills} kills, nothing was lost and the results equal undisturbed ones.")


if __name__ == "__main__":
    main()
