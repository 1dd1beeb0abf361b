"""Every held-out prediction of a run: what its scores and its comparisons are computed from."""

import io
import json
from dataclasses import dataclass, field, fields, replace
from hashlib import sha256
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from minerisk.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class HeldOut:
    """One entry for each test row of each split. Time-ordered entries stand in time order."""

    repeat: Ints
    row: Ints
    actual: NDArray
    predicted: NDArray
    """Class codes or values, as `actual` is."""
    levels: tuple[str, ...] = ()
    """Empty for regression."""
    ordered: bool = False
    test_train_ratio: float = 0.0
    """A split's test units over its training units: groups if there are any, else rows."""
    horizon: int | None = None
    """For time-ordered rows, how many rows ahead the target looks; else None."""
    group: Ints | None = None
    """Shared by the rows of one mine or face, or else by duplicate rows."""
    probabilities: Floats | None = None
    sets: Bools | None = None
    bounds: Floats | None = None
    """Entries × (lower, upper)."""
    chance: Floats | None = None
    """Of reaching the limit on a numeric target."""
    verdict: Ints | None = None
    """Codes into `VERDICTS`."""
    hazardous: Bools | None = None
    """Whether the class was above the safest, or the value at or past its limit."""
    below_limit: Bools | None = None
    """In a forecast of a target with a limit, whether the latest reading had yet to reach it."""
    series: Ints | None = None
    minutes: Floats | None = None
    """With `below_limit`: each entry's sensor, and its time if the log has dates."""
    references: dict[str, NDArray] = field(default_factory=dict)
    """Simpler predictions of the same entries: `baseline`, `rule`, `persistence` and `limits`."""

    @property
    def splits_hash(self) -> str:
        """Equal for two runs on one table exactly when their entries pair up."""
        group = self.row if self.group is None else self.group
        entries = np.stack([self.repeat, self.row, group, self.actual]).astype("<f8")
        return sha256(entries.tobytes()).hexdigest()[:16]

    @property
    def overlapping(self) -> bool:
        """Whether the splits are reshuffles of one table, which test a row several times."""
        return self.horizon is None and bool(self.repeat.max() > 0)

    def reference(self, name: str) -> Self:
        """The same entries as one of `references` predicted them."""
        predicted = self.references[name]
        probabilities = None
        if self.levels:
            certain = np.eye(len(self.levels))[predicted]
            probabilities = self.references.get(f"{name}_probabilities", certain)
        return replace(
            self,
            predicted=predicted,
            probabilities=probabilities,
            sets=None,
            bounds=None,
            chance=None,
            verdict=self.references.get(f"{name}_verdict"),
        )

    def take(self, entries: Ints | Bools) -> Self:
        arrays: dict[str, Any] = {name: array[entries] for name, array in self._arrays().items()}
        references = {name: array[entries] for name, array in self.references.items()}
        return replace(self, **arrays, references=references)

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        first = parts[0]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in first._arrays()
        }
        references = {
            name: np.concatenate([part.references[name] for part in parts])
            for name in first.references
        }
        return replace(first, **arrays, references=references)

    def splits(self) -> list[Self]:
        return [self.take(self.repeat == repeat) for repeat in np.unique(self.repeat)]

    def to_bytes(self) -> bytes:
        """A NumPy archive, with no pickle in it."""
        facts = {
            name: getattr(self, name)
            for name in ("levels", "ordered", "test_train_ratio", "horizon")
        }
        arrays: dict[str, Any] = self._arrays()
        arrays |= {f"references/{name}": array for name, array in self.references.items()}
        buffer = io.BytesIO()
        np.savez_compressed(buffer, facts=json.dumps(facts), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(content)))
        facts = json.loads(arrays.pop("facts").item())
        facts["levels"] = tuple(facts["levels"])
        references = {
            name.removeprefix("references/"): arrays.pop(name)
            for name in list(arrays)
            if name.startswith("references/")
        }
        return cls(**facts, **arrays, references=references)

    def _arrays(self) -> dict[str, NDArray]:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
