"""A long table in compressed blocks: the form in which the record stores it."""

from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa

BLOCK_ROWS = 50_000


def row_blocks(n_rows: int) -> list[slice]:
    """The rows of each block."""
    return [slice(start, start + BLOCK_ROWS) for start in range(0, n_rows, BLOCK_ROWS)]


class PackedRows:
    """Each block is an Arrow IPC stream. A model's answers take a sixth of their memory this way.

    Parameters
    ----------
    frames : iterable of DataFrame
        Consecutive rows, of which only one frame is held at a time.

    Attributes
    ----------
    blocks : dict of int to bytes
        By the position of the first row.

    Examples
    --------
    >>> [frame["gas"].tolist() for frame in PackedRows([pd.DataFrame({"gas": [3.5, 4.0]})])]
    [[3.5, 4.0]]
    """

    def __init__(self, frames: Iterable[pd.DataFrame]) -> None:
        self.blocks: dict[int, bytes] = {}
        done = 0
        for frame in frames:
            for rows in row_blocks(len(frame)):
                self.blocks[done + rows.start] = _packed(frame.iloc[rows])
            done += len(frame)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return (unpacked(block).to_pandas() for block in self.blocks.values())


def unpacked(block: bytes) -> pa.Table:
    """The rows of one block."""
    return pa.ipc.open_stream(block).read_all()


def _packed(frame: pd.DataFrame) -> bytes:
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1).replace_schema_metadata()
    # Compressing a few rows only makes them larger.
    options = pa.ipc.IpcWriteOptions(compression="zstd" if len(table) > 100 else None)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue().to_pybytes())
