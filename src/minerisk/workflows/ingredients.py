"""All that decides a run's result besides its config: files, source code and libraries."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from minerisk import __version__
from minerisk.config.compose import Config
from minerisk.workspace import find_workspace

TAG = "minerisk.ingredients"
"""Under which a run keeps them, as JSON."""
FOLDER_TAG = "minerisk.folder"
"""The working folder, within the workspace, from which a run's relative paths start."""
FILE_KEYS = {
    "data": ("path", "limits"),
    "risk": ("judgements", "standards"),
    "eval": ("test_path",),
}
_LIBRARIES = "cmaes numba numpy optuna pandas pytorch-lightning scikit-learn scipy torch"


def ingredients(config: Config) -> dict[str, str]:
    """Each one's version or hash, by its name. A file counts by its name and content."""
    found = {
        f"{section}.{key}": _identity(paths)
        for section, keys in FILE_KEYS.items()
        for key in keys
        if (paths := (config.get(section) or {}).get(key))
    }
    found["minerisk"] = f"{__version__} (source {code_version()})"
    workspace, own_code, libraries = find_workspace(), set[Path](), _LIBRARIES.split()
    for name in sorted({*_imported_packages(config)} - {"minerisk"}):
        if own := {*workspace.glob(f"{name}.py"), *workspace.glob(f"{name}/**/*.py")}:
            # A named module may import its neighbours, so they all count.
            packages = [init.parent.rglob("*.py") for init in workspace.glob("*/__init__.py")]
            own_code.update(own, workspace.glob("*.py"), *packages)
        else:
            libraries.append(name)
    if own_code:
        found["the workspace's code"] = _source_hash(workspace, own_code)
    return found | {name: _version(name) for name in libraries if _version(name)}


def run_tags(config: Config) -> dict[str, str]:
    """What a run keeps so that it can be repeated."""
    folder = Path(os.path.relpath(Path.cwd(), find_workspace()))
    return {TAG: json.dumps(ingredients(config)), FOLDER_TAG: folder.as_posix()}


@cache
def code_version() -> str:
    """A hash of the package's source as it lies on disk."""
    package = Path(__file__).parents[1]
    return _source_hash(package, package.rglob("*.py"))


@cache
def _version(library: str) -> str:
    with suppress(PackageNotFoundError):
        return version(library)
    return ""


def _imported_packages(node: object) -> Iterator[str]:
    """The first part of each dotted name that the config asks to be imported."""
    if isinstance(node, list):
        node = dict(enumerate(node))
    if isinstance(node, dict):
        for key, value in node.items():
            if key in ("_target_", "batch_scorer") and (match := re.match(r"\w+", str(value))):
                yield match[0]
            yield from _imported_packages(value)


def _source_hash(folder: Path, files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in files):
        digest.update(name.encode() + (folder / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def _identity(path: object) -> str:
    if isinstance(path, list):
        return ", ".join(map(_identity, path))
    file = Path(str(path)).expanduser()
    # The reader explains what is wrong with it, if the job needs it at all.
    with suppress(OSError), file.open("rb") as content:
        return f"{file.name} (MD5 {hashlib.file_digest(content, 'md5').hexdigest()})"
    return file.name
