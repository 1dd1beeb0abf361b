"""Recognises a job that has finished before: the same config, data and code."""

import hashlib
import json

from minerisk.config.compose import Config
from minerisk.results import Destination
from minerisk.tracking import RunInfo, Store
from minerisk.tracking.sweeps import FINGERPRINT
from minerisk.workflows.ingredients import FILE_KEYS, ingredients

# They say how or where a job runs, or act only through the model's keys that refer to them.
_INCIDENTAL = ("output", "overwrite", "jobs", "rerun", "accelerator", "lstm_shortcut")


def fingerprint(config: Config) -> str:
    """A hash of all that decides a job's result. It has no path, so that a workspace can move."""
    facts = {key: value for key, value in config.items() if key not in _INCIDENTAL}
    for section, keys in FILE_KEYS.items():
        facts[section] = (facts.get(section) or {}) | dict.fromkeys(keys)
    text = json.dumps([facts, ingredients(config)], default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def finished_before(store: Store, key: str) -> RunInfo | None:
    """The latest finished run with this fingerprint."""
    runs = store.finished_runs("train", tags={FINGERPRINT: key}, limit=1)
    return runs[0] if runs else None


def restore_files(store: Store, run: RunInfo, output: Destination) -> bool:
    """Fill the job's folder from the earlier run. False if that run has lost its files."""
    files = store.artifacts(run.artifact_uri).list_artifacts()
    names = [file.path for file in files if not file.is_dir]
    if "held_out.npz" not in names:
        return False
    with output.writing() as draft:
        for name in names:
            (draft / name).write_bytes(store.read_artifact(run, name))
    return True
