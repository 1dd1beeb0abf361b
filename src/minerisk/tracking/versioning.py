"""Whether git and DVC could give a table back once its file has changed."""

import hashlib
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from minerisk.notices import Notice

if TYPE_CHECKING:
    from minerisk.tables import Source


def versioning_notice(workspace: Path, source: "Source") -> Notice | None:
    """For a table in the workspace's `data/` that the last commit does not record as it is now."""
    path = _path(source)
    is_expected = (workspace / "data.dvc").exists() and path.is_relative_to(
        workspace.resolve() / "data"
    )
    if is_expected and not is_versioned(workspace, source):
        return Notice("store.not_versioned", file=path.name)
    return None


def is_versioned(workspace: Path, source: "Source") -> bool:
    """Whether the last commit holds these bytes: in git, or by a .dvc file for them or a folder."""
    path, workspace = _path(source), workspace.resolve()
    if not path.is_relative_to(workspace):
        return False
    inside = path.relative_to(workspace)
    with suppress(OSError, subprocess.CalledProcessError):
        for tracked in (inside, *inside.parents[:-1]):
            if (workspace / f"{tracked}.dvc").exists():
                digest = yaml.safe_load(_committed(workspace, f"{tracked.as_posix()}.dvc"))["outs"][
                    0
                ]["md5"]
                return source.md5 in (_listed(workspace, digest) if ".dir" in digest else [digest])
        content = _committed(workspace, inside.as_posix())
        return hashlib.md5(content, usedforsecurity=False).hexdigest() == source.md5
    return False


def _path(source: "Source") -> Path:
    # The file itself may be a link into DVC's cache.
    path = Path(source.path).expanduser()
    return path.parent.resolve() / path.name


def _committed(workspace: Path, name: str) -> bytes:
    command = ["git", "show", f"HEAD:./{name}"]
    return subprocess.run(command, cwd=workspace, capture_output=True, check=True).stdout


def _listed(workspace: Path, digest: str) -> list[str]:
    """The hashes of the files in a folder that DVC tracks."""
    listing, cache = Path("files", "md5", digest[:2], digest[2:]), workspace / ".dvc" / "cache"
    if not (cache / listing).exists():
        # Asking DVC takes a second, so it is asked only if its cache is not in the usual place.
        command = [sys.executable, "-P", "-m", "dvc", "cache", "dir"]
        quiet = os.environ | {"DVC_NO_ANALYTICS": "1"}
        answer = subprocess.check_output(
            command, cwd=workspace, env=quiet, stderr=subprocess.DEVNULL
        )
        cache = workspace / os.fsdecode(answer.strip())
    return [entry["md5"] for entry in json.loads((cache / listing).read_bytes())]
