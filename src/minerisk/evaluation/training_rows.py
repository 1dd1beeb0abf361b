"""The rows that a run learned from, kept so that a later table can be checked against them."""

import io
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Floats, Ints
from minerisk.tables.dataset import Dataset

FILE = "training_rows.npz"


@dataclass(frozen=True)
class TrainingRows:
    """The indicators and the target, coded by the model's schema. No other column is kept."""

    X: Floats
    y: NDArray
    rows: Ints
    """Where each row stands in its table, as in `HeldOut.row`."""
    leaks: tuple[str, ...] = ()
    """The indicators that give the answer away, and were kept because `data.columns` lists them."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        used = tuple(name for name in data.leaks if name in data.schema.columns)
        return cls(data.newest, data.y, data.rows, used)

    @property
    def target_hash(self) -> str:
        """The same for a table that was saved again, or whose indicators were edited."""
        in_file_order = self.y[np.argsort(self.rows)]
        return sha256(in_file_order.astype("<f8").tobytes()).hexdigest()[:16]

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, X=self.X, y=self.y, rows=self.rows, leaks=np.array(self.leaks, dtype=str))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = np.load(io.BytesIO(content))
        return cls(arrays["X"], arrays["y"], arrays["rows"], tuple(arrays["leaks"].tolist()))
