"""All that the gate knows of a run or a registered version, and where that is read from."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import yaml

from minerisk.errors import InputError
from minerisk.evaluation import training_rows
from minerisk.evaluation.checks import Aim
from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.training_rows import TrainingRows
from minerisk.tracking import RunInfo, Store

if TYPE_CHECKING:
    from minerisk.recipes.model import HazardModel

EVIDENCE_FOLDER = "evidence"
_RUN, _CONFIG, _HELD, _HONEST = "run.json", "config.yaml", "held_out.npz", "honest_held_out.npz"


@dataclass(frozen=True)
class Evaluated:
    """What a train run has, and a score run has not."""

    model: "HazardModel"
    held: HeldOut
    """On the honest split, even if the run was told to shuffle."""
    shuffled: HeldOut | None = None
    """If it was, the entries that its quoted scores come from."""
    rows: TrainingRows | None = None
    """None for a run from before these were kept."""

    @property
    def quoted(self) -> HeldOut:
        return self.shuffled or self.held


@dataclass(frozen=True)
class Entrant:
    """A challenger or a champion."""

    config: dict[str, Any]
    data_md5: str | None
    evaluated: Evaluated | None

    @property
    def aim(self) -> Aim:
        return Aim(self.config["metric"], self.config["miss_cost"])

    @classmethod
    def of(cls, files: Mapping[str, bytes], model: Any) -> Self:
        """From a run's `evidence`, and its model."""
        if _CONFIG not in files:
            raise InputError(f"its run has no {_CONFIG}")
        config, md5 = yaml.safe_load(files[_CONFIG]), json.loads(files[_RUN])["data_md5"]
        if _HELD not in files:
            return cls(config, md5, None)
        held, rows = HeldOut.from_bytes(files.get(_HONEST, files[_HELD])), None
        if training_rows.FILE in files:
            rows = TrainingRows.from_bytes(files[training_rows.FILE])
        shuffled = HeldOut.from_bytes(files[_HELD]) if _HONEST in files else None
        return cls(config, md5, Evaluated(model, held, shuffled, rows))


def evidence(store: Store, run: RunInfo) -> dict[str, bytes]:
    """The run's files that the gate reads. A registered version keeps a copy of them."""
    files = {_RUN: json.dumps({"id": run.id, "data_md5": run.tags.get("data_md5")}).encode()}
    if run.kind == "train":
        files[_HELD] = store.read_artifact(run, _HELD)
    for name in (_CONFIG, _HONEST, training_rows.FILE):
        with suppress(InputError):
            files[name] = store.read_artifact(run, name)
    return files


def registered(store: Store, reference: str, run_id: str | None) -> Entrant:
    """From the version's own copy. One that was registered in the UI has only its run."""
    with store.model_folder(reference) as folder:
        files = {file.name: file.read_bytes() for file in (folder / EVIDENCE_FOLDER).glob("*")}
    if not files:
        if not run_id:
            raise InputError("the champion was registered without a run")
        files = evidence(store, store.get_run(run_id))
    return Entrant.of(files, store.load_model(reference))
