"""Works through a long table a block of rows at a time, which bounds the memory."""

import os
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from minerisk.arrays import Floats, Ints

# The trees and NumPy work outside Python's lock. Each thread holds a block in memory.
THREADS = min(os.cpu_count() or 1, 4)
BLOCK_ROWS, BLOCK_CELLS = 10_000, 200_000

Result = TypeVar("Result")


def in_blocks(work: Callable[[Ints], Result], table: Floats, threads: int = 1) -> list[Result]:
    """What `work` gives for the positions of each block's rows, in order."""
    size, rows = min(BLOCK_ROWS, 1 + BLOCK_CELLS // table.shape[1]), np.arange(len(table))
    blocks = [rows[start : start + size] for start in range(0, len(rows), size)]
    if min(threads, len(blocks)) <= 1:
        return [work(block) for block in blocks]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, blocks))
