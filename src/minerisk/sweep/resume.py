"""Recognises a job that has finished before: the same config, data and code."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path

from minerisk.config.compose import Config
from minerisk.tracking import RunInfo, Store

FINGERPRINT = "fingerprint"
_LIBRARIES = "cmaes numba numpy optuna pandas pytorch-lightning scikit-learn scipy torch"
# They say how or where a job runs, and cannot change its result.
_INCIDENTAL = ("output", "jobs", "rerun")


def fingerprint(config: Config) -> str:
    """Files count by their name and content, so that a workspace can move."""
    facts = {key: value for key, value in config.items() if key not in _INCIDENTAL}
    facts["data"] = config["data"] | {"path": _identity(config["data"]["path"])}
    if risk := config.get("risk"):
        facts["risk"] = risk | {"judgements": [*map(_identity, risk.get("judgements") or [])]}
    text = json.dumps([facts, code_version()], default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@cache
def code_version() -> str:
    """A hash of the package's source as it lies on disk, and of the libraries that compute."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(" ".join(map(version, _LIBRARIES.split())).encode())
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        digest.update(name.encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def finished_before(store: Store, config: Config) -> RunInfo | None:
    runs = store.finished_runs("train", tags={FINGERPRINT: fingerprint(config)}, limit=1)
    return runs[0] if runs else None


def restore_files(store: Store, run: RunInfo, folder: Path) -> bool:
    """Fills the job's folder from the earlier run. False if that run has lost its files."""
    names = [
        file.path for file in store.artifacts(run.artifact_uri).list_artifacts() if not file.is_dir
    ]
    for name in names:
        (folder / name).write_bytes(store.read_artifact(run, name))
    return "held_out.npz" in names


def _identity(path: object) -> list[str]:
    file = Path(str(path)).expanduser()
    try:
        with file.open("rb") as content:
            return [file.name, hashlib.file_digest(content, "sha256").hexdigest()]
    except OSError:
        # The reader explains what is wrong with it, if the job needs it at all.
        return [file.name]
