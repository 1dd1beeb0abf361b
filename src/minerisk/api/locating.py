"""From what a user calls a model to the model, and to a name that will always mean it."""

import hashlib
import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import yaml

from minerisk.errors import InputError
from minerisk.persistence.model_format import Model, holds_model, load_model

logger = logging.getLogger(__name__)
_MAY_NAME_A_MODEL = re.compile(r"[^./\\][^/\\]*(/[\w-]+)?/?")


@dataclass(frozen=True)
class NamedModel:
    model: Model
    name: str
    """`models:/NAME/VERSION` for a registered model; else the run or folder as it was given."""
    run_id: str | None
    hash: str
    """Of its manifest, which holds the hashes of its contents."""


def open_model(
    reference: str | PathLike[str] | None = None, trusted: Iterable[str | type] = ()
) -> Model:
    """The model as it is stored, whose labels are text. See `minerisk.load_model`."""
    return open_named(reference, trusted).model


def open_named(
    reference: str | PathLike[str] | None = None, trusted: Iterable[str | type] = ()
) -> NamedModel:
    if reference and holds_model(folder := Path(reference).expanduser()):
        if isinstance(reference, str) and _MAY_NAME_A_MODEL.fullmatch(reference):
            _require_no_namesake(reference)
        return _from_folder(folder, str(folder.absolute()), trusted)
    from minerisk.tracking import Store

    store = Store.open(create=False)
    if reference is None:
        reference = store.only_champion()
        logger.info("Using %s.", reference)
    # Pinned first, so that a promotion in the meantime cannot put the name on another model.
    name = store.pinned(str(reference))
    with store.model_folder(name) as folder:
        return _from_folder(folder, name, trusted)


def _require_no_namesake(name: str) -> None:
    """An old copy of a model, kept under its name, must not pass for today's champion."""
    from minerisk.tracking import Store

    try:
        Store.open(create=False).locate(name)
    except (InputError, OSError, ImportError):
        return  # A folder needs no store, nor the libraries that reach one.
    raise InputError(
        f"{name} is both a folder and a model in the store. Write ./{name} for the folder, "
        "and models:/NAME or more of the run's id for the other."
    )


def _from_folder(folder: Path, name: str, trusted: Iterable[str | type]) -> NamedModel:
    model = load_model(folder, trusted)
    digest = hashlib.sha256((folder / "minerisk.json").read_bytes()).hexdigest()
    return NamedModel(model, name, _run_id(folder), digest)


def _run_id(folder: Path) -> str | None:
    """MLflow's description names the run. A model that was saved from Python has none."""
    if not (described := folder / "MLmodel").exists():
        return None
    try:
        run_id = yaml.safe_load(described.read_bytes()).get("run_id")
    except (AttributeError, yaml.YAMLError):
        raise InputError(f"{described} is damaged. Copy the model's folder again.") from None
    return run_id and str(run_id)
