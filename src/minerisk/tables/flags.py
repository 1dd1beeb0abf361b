"""Flags on cells, as text beside each row of a result."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from minerisk.arrays import Bools, Ints
from minerisk.tables.result_table import TextColumn


def row_patterns(flags: Bools) -> tuple[Bools, Ints]:
    """The distinct rows of a mask, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    # NumPy sorts narrow integers by radix, many times faster than byte strings.
    width = packed.shape[1]
    keys = packed.view(f"u{width}" if width in (1, 2, 4, 8) else f"V{width}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return flags[first], which


def flagged_names(flags: Bools, names: Sequence[str]) -> TextColumn:
    """For each row of rows × names, the flagged names. Each pattern is spelt out only once."""
    flagged = np.flatnonzero(flags.any(axis=1))
    texts, codes = [""], np.zeros(len(flags), np.intp)
    if len(flagged):
        patterns, which = row_patterns(flags[flagged])
        texts += ["; ".join(compress(names, pattern)) for pattern in patterns.tolist()]
        codes[flagged] = which + 1
    return TextColumn(texts, codes)
