"""Times minerisk and its peer side by side, and prints the ratio."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

import psutil
from threadpoolctl import threadpool_limits

HEADER = "| Case | minerisk | Peer | Peer's time | Ratio | Peak memory |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Timing:
    case: str
    seconds: float
    peer: str | None
    peer_seconds: float | None
    peak_bytes: int

    def __str__(self) -> str:
        against = "| |"
        if self.peer_seconds is not None:
            ratio = self.peer_seconds / self.seconds
            against = f"{self.peer} | {_duration(self.peer_seconds)} | {ratio:.1f}×"
        memory = f"{self.peak_bytes / 2**20:.0f} MB"
        return f"| {self.case} | {_duration(self.seconds)} | {against} | {memory} |"


def side_by_side(
    case: str,
    ours: Callable[[], object],
    peer: str,
    theirs: Callable[[], object],
    *,
    repeats: int = 3,
    units: tuple[int, int] = (1, 1),
    clock: Callable[[], float] = time.process_time,
) -> Timing:
    """The best of `repeats` alternating calls on one core, divided by each side's `units` of work.

    Work done in other processes needs `clock=time.perf_counter`.
    """
    with threadpool_limits(1):
        rounds = [(measure(ours, clock), measure(theirs, clock)) for _ in range(repeats)]
    return Timing(
        case,
        min(mine[0] for mine, _ in rounds) / units[0],
        peer,
        min(other[0] for _, other in rounds) / units[1],
        rounds[0][0][1],
    )


def measure(
    work: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> tuple[float, int]:
    """Seconds taken, and the most memory that this process or any one of its children held."""
    process, done = psutil.Process(), threading.Event()
    peak = process.memory_info().rss

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.1):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, *(member.memory_info().rss for member in family))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        start = clock()
        work()
        return clock() - start, max(peak, process.memory_info().rss)
    finally:
        done.set()
        watcher.join()


def show(timings: Iterable[Timing]) -> None:
    print(HEADER, flush=True)
    for timing in timings:
        print(timing, flush=True)


def _duration(seconds: float) -> str:
    if seconds >= 600:
        return f"{seconds / 60:.0f} min"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
