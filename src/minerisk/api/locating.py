"""From what a user calls a model to the model, and to a name that will always mean it."""

import hashlib
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import yaml

from minerisk.persistence.model_format import Model, holds_model, load_model

logger = logging.getLogger(__name__)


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


def _from_folder(folder: Path, name: str, trusted: Iterable[str | type]) -> NamedModel:
    model, described = load_model(folder, trusted), folder / "MLmodel"
    run_id = yaml.safe_load(described.read_bytes()).get("run_id") if described.exists() else None
    digest = hashlib.sha256((folder / "minerisk.json").read_bytes()).hexdigest()
    return NamedModel(model, name, run_id and str(run_id), digest)
