"""The stored form of a model: versioned, free of pickle, and checked against its own answers."""

import hashlib
import json
import logging
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from minerisk.errors import InputError
from minerisk.notices import Notice
from minerisk.persistence import codec
from minerisk.persistence.own_parts import Trust, UntrustedError
from minerisk.tables.limits_file import LimitsSource
from minerisk.tables.result_table import Column

logger = logging.getLogger(__name__)

FORMAT_VERSION = 3
_MANIFEST, _STATE, _ARRAYS = "minerisk.json", "state.json", "arrays.bin"


class Model(Protocol):
    """What can be logged, promoted and served."""

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that it reads."""

    @property
    def text_inputs(self) -> tuple[str, ...]:
        """Those of them that must be read as text."""

    def answers(self, frame: pd.DataFrame, *, explain: bool = False) -> dict[str, Column]:
        """A cell for each input row: `prediction`, then whatever else the model has to say."""

    def predict_table(self, frame: pd.DataFrame, *, explain: bool = False) -> pd.DataFrame:
        """The answers as a DataFrame, with the input's index."""

    def with_limits(self, source: LimitsSource, columns: Iterable[str]) -> Self:
        """The same model with limits added or tightened."""

    def example(self) -> pd.DataFrame:
        """A few plausible input rows, one of them with a gap."""


def check_storable(estimator: object) -> None:
    """Raises InputError now, rather than after a long run, if a recipe holds an untrusted type."""
    tree, arrays = codec.encode(estimator)
    try:
        codec.Decoder(arrays)(tree)
    except UntrustedError as error:
        raise InputError(f"cannot store the model: {error}.") from None


def save_model(model: Model, folder: Path) -> dict[str, str | None]:
    """Writes the model into the folder, and proves that it loads again with the same answers.

    Returns what it is tied to beyond NumPy and pandas: see `libraries.tied_to`.
    """
    from minerisk.persistence.libraries import library_versions, tied_to

    example = {name: _plain(column) for name, column in model.example().items()}
    tree, arrays = codec.encode([model, example, _answers(model, example)])
    files = {_STATE: json.dumps(tree, separators=(",", ":")).encode(), _ARRAYS: arrays}
    tied = tied_to(codec.stored_names(tree))
    manifest = {
        "format": FORMAT_VERSION,
        "libraries": library_versions(),
        "tied_to": tied,
        "inputs": model.inputs,
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    }
    files[_MANIFEST] = json.dumps(manifest, indent=2, ensure_ascii=False).encode()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    load_model(folder)
    if tied:
        logger.info(Notice("model_format.tied", libraries=list(tied)))
    return tied


def load_model(folder: Path, trusted: Iterable[str | type] = ()) -> Model:
    """The model in a folder. InputError if it is damaged, too new, or now answers differently."""
    manifest, tree, arrays = _read(folder)
    try:
        with warnings.catch_warnings():
            # scikit-learn warns of any other version; the stored answers are a better test.
            warnings.filterwarnings("ignore", "Trying to unpickle estimator")
            model, example, stored = _decoder(manifest["format"], arrays, Trust(trusted))(tree)
        answers = _answers(model, example)
    except UntrustedError as error:
        raise InputError(f"cannot load the model: {error}.") from None
    except ModuleNotFoundError as error:
        raise InputError(
            f"the model in {folder} holds a part of your own, which needs {error.name}, and that "
            f"is not installed here. Install it. {_pins(manifest, 'It was saved with')}".strip()
        ) from error
    except Exception as error:
        raise InputError(
            f"cannot load the model in {folder}: {error}. {_remedy(manifest)}"
        ) from error
    if changed := [name for name in stored if not _agree(stored[name], answers.get(name))]:
        raise InputError(
            f"the model in {folder} no longer gives the answers that it was saved with "
            f"({', '.join(changed)}). {_remedy(manifest)}"
        )
    return model


def holds_model(folder: Path) -> bool:
    """Also if only a part of it was copied."""
    return any((folder / name).is_file() for name in (_MANIFEST, _STATE, _ARRAYS))


def _decoder(version: int, arrays: bytes, trust: Trust) -> codec.Decoder:
    if version == FORMAT_VERSION:
        return codec.Decoder(arrays, trust)
    from minerisk.persistence.older_formats import OlderDecoder

    return OlderDecoder(arrays, trust, version)


def _remedy(manifest: dict[str, Any]) -> str:
    lead = "Train it again, or install what it was saved with"
    return _pins(manifest, lead) or "Train it again."


def _pins(manifest: dict[str, Any], lead: str) -> str:
    # Looking up versions is slow, and a model that loads has no need of them.
    from minerisk.persistence.libraries import changed_libraries

    pins = changed_libraries(manifest)
    return f"{lead}: {' '.join(pins)}" if pins else ""


def _read(folder: Path) -> tuple[dict[str, Any], Any, bytes]:
    if not holds_model(folder):
        raise InputError(f"{folder} holds no minerisk model: it has no {_MANIFEST}.")
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if (found := manifest["format"]) <= FORMAT_VERSION:
            files = {name: (folder / name).read_bytes() for name in (_STATE, _ARRAYS)}
            for name, content in files.items():
                if hashlib.sha256(content).hexdigest() != manifest["sha256"][name]:
                    raise ValueError(f"{name} has changed since it was saved")
            return manifest, json.loads(files[_STATE]), files[_ARRAYS]
    except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"the model in {folder} is damaged: {error}. Restore it from a copy, or train again."
        ) from error
    raise InputError(
        f"the model in {folder} has format {found}, and this release reads formats up to "
        f"{FORMAT_VERSION}. Upgrade minerisk."
    )


def _answers(model: Model, example: dict[Any, np.ndarray]) -> dict[Any, np.ndarray]:
    """The prediction and every number beside it. Notes are left out, as they may be reworded."""
    table = model.predict_table(pd.DataFrame(example))
    return {
        name: _plain(column)
        for name, column in table.items()
        if name == "prediction" or is_numeric_dtype(column)
    }


def _plain(column: pd.Series) -> np.ndarray:
    if is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    return np.array([None if pd.isna(cell) else str(cell) for cell in column], object)


def _agree(stored: np.ndarray, now: np.ndarray | None) -> bool:
    if now is None or (stored.dtype, stored.shape) != (now.dtype, now.shape):
        return False
    if stored.dtype == object:
        return bool((stored == now).all())
    # Processors round differently, and networks work in single precision.
    scale = np.abs(stored[np.isfinite(stored)]).max(initial=0)
    return np.allclose(now, stored, rtol=1e-4, atol=1e-6 * scale + 1e-12, equal_nan=True)
