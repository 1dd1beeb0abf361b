"""Boolean masks over a table's cells."""

import numpy as np

from minerisk.arrays import Bools, Ints


def distinct_rows(mask: Bools) -> tuple[Bools, Ints]:
    """The distinct rows of a mask, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(mask, axis=1))
    # NumPy sorts narrow integers by radix, many times faster than byte strings.
    width = packed.shape[1]
    keys = packed.view(f"u{width}" if width in (1, 2, 4, 8) else f"V{width}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return mask[first], which
