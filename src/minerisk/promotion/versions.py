"""Registers a run's model as a version that outlives the run."""

import re
import shutil
import tempfile
from pathlib import Path

from minerisk.promotion.entrant import EVIDENCE_FOLDER, evidence
from minerisk.tracking import RunInfo, Store
from minerisk.tracking.connection import reporting_faults
from minerisk.tracking.runs import storable

_EXPERIMENT = "minerisk registry"


def register(store: Store, name: str, run: RunInfo, description: str, tags: dict[str, str]) -> int:
    """The new version's number.

    It gets a copy of the model, and of the files that the next challenger is judged by. The copy
    is an MLflow logged model, which `mlflow gc` spares for as long as a version uses it.
    """
    client = store.client
    copy = client.create_logged_model(
        store.experiment_id(_EXPERIMENT), "registered", source_run_id=run.id
    )
    files = store.artifacts(copy.artifact_location)
    with store.model_folder(run.id) as model, tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(model, Path(scratch, "model"), copy_function=shutil.copyfile))
        (folder / EVIDENCE_FOLDER).mkdir()
        for file, content in evidence(store, run).items():
            (folder / EVIDENCE_FOLDER / file).write_bytes(content)
        # Release 0.1 listed minerisk, which would send MLflow to a stranger's package on PyPI.
        requirements = folder / "requirements.txt"
        requirements.write_bytes(re.sub(rb"(?m)^minerisk\b.*\n?", b"", requirements.read_bytes()))
        with reporting_faults(store.uri):
            files.log_artifacts(str(folder))
    client.finalize_logged_model(copy.model_id, "READY")
    # Given `models:/ID`, a database store would look for it in MLflow's default store.
    version = client.create_model_version(
        name,
        copy.artifact_location,
        run.id,
        tags=tags,
        description=description,
        model_id=copy.model_id,
    )
    return int(version.version)


def provenance_of(store: Store, run: RunInfo) -> dict[str, str]:
    """The run's table and commit. The path is within the workspace, as git and DVC know it."""
    found = {
        "data_md5": run.tags.get("data_md5", ""),
        "git_commit": run.tags.get("mlflow.source.git.commit", ""),
    }
    if run.tags.get("data_versioned") == "false":
        # That commit holds other data, or none.
        found |= {"git_commit": "", "data_versioned": "false"}
    if "data.path" in run.params:
        path = Path(run.params["data.path"])
        if path.is_relative_to(store.workspace):
            path = path.relative_to(store.workspace)
        found["data_path"] = storable(path.as_posix())
    return found
