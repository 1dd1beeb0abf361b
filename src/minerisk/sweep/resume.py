"""Recognises a job that has finished before: the same config, data and code."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from minerisk.config.compose import Config
from minerisk.results import Destination
from minerisk.tracking import RunInfo, Store
from minerisk.workspace import find_workspace

FINGERPRINT = "fingerprint"
_LIBRARIES = "cmaes numba numpy optuna pandas pytorch-lightning scikit-learn scipy torch"
# They say how or where a job runs, and cannot change its result.
_INCIDENTAL = ("output", "overwrite", "jobs", "rerun")
_FILE_KEYS = {"data": ("path", "limits"), "risk": ("judgements", "standards")}


def fingerprint(config: Config) -> str:
    """A hash of all that decides a job's result.

    Files count by their name and content, so that a workspace can move.
    """
    facts = {key: value for key, value in config.items() if key not in _INCIDENTAL}
    for section, keys in _FILE_KEYS.items():
        values = facts.get(section) or {}
        facts[section] = values | {key: _identity(values[key]) for key in keys if values.get(key)}
    text = json.dumps([facts, code_version(), _users_code(config)], default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@cache
def code_version() -> str:
    """A hash of the package's source as it lies on disk, and of the libraries that compute."""
    package = Path(__file__).parents[1]
    return _source_hash(package, package.rglob("*.py"), " ".join(map(version, _LIBRARIES.split())))


def finished_before(store: Store, config: Config) -> RunInfo | None:
    """The latest finished run with this config's fingerprint."""
    runs = store.finished_runs("train", tags={FINGERPRINT: fingerprint(config)}, limit=1)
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


def _users_code(config: Config) -> str:
    """A hash of the workspace's modules if the config names any, and of other libraries' versions.

    A named module may import its neighbours, so they all count.
    """
    workspace, files, versions = find_workspace(), set[Path](), []
    for name in sorted({*_imported_packages(config)} - {"minerisk"}):
        own = {*workspace.glob(f"{name}.py"), *workspace.glob(f"{name}/**/*.py")}
        if own:
            packages = [init.parent for init in workspace.glob("*/__init__.py")]
            files.update(own, workspace.glob("*.py"), *(each.rglob("*.py") for each in packages))
        else:
            with suppress(PackageNotFoundError):
                versions.append(version(name))
    return _source_hash(workspace, files, " ".join(versions))


def _imported_packages(node: object) -> Iterator[str]:
    """The first part of each dotted name that the config asks to be imported."""
    if isinstance(node, list):
        node = dict(enumerate(node))
    if isinstance(node, dict):
        for key, value in node.items():
            if key in ("_target_", "batch_scorer") and (match := re.match(r"\w+", str(value))):
                yield match[0]
            yield from _imported_packages(value)


def _source_hash(folder: Path, files: Iterable[Path], versions: str) -> str:
    digest = hashlib.sha256(versions.encode())
    for name in sorted(path.relative_to(folder).as_posix() for path in files):
        digest.update(name.encode() + (folder / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def _identity(path: object) -> object:
    if isinstance(path, list):
        return [*map(_identity, path)]
    file = Path(str(path)).expanduser()
    try:
        with file.open("rb") as content:
            return [file.name, hashlib.file_digest(content, "sha256").hexdigest()]
    except OSError:
        # The reader explains what is wrong with it, if the job needs it at all.
        return [file.name]
