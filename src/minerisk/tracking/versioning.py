"""Whether DVC could give a table back once its file has changed."""

import json
import subprocess
from pathlib import Path

import yaml

from minerisk.notices import Notice
from minerisk.tables import Source


def versioning_notice(workspace: Path, source: Source) -> Notice | None:
    """For a table in the workspace's `data/` that the last commit does not record as it is now."""
    path = Path(source.path).expanduser().resolve()
    if not (workspace / "data.dvc").exists() or not path.is_relative_to(
        workspace.resolve() / "data"
    ):
        return None
    if source.md5 in _committed_hashes(workspace):
        return None
    return Notice("store.not_versioned", file=path.name)


def _committed_hashes(workspace: Path) -> set[str]:
    # Asking DVC itself would add a second to every run.
    try:
        command = ["git", "show", "HEAD:./data.dvc"]
        pointer = subprocess.run(command, cwd=workspace, capture_output=True, check=True).stdout
        digest = yaml.safe_load(pointer)["outs"][0]["md5"]
        listing = workspace / ".dvc" / "cache" / "files" / "md5" / digest[:2] / digest[2:]
        return {entry["md5"] for entry in json.loads(listing.read_bytes())}
    except (OSError, subprocess.CalledProcessError):
        return set()
