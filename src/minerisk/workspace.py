"""The folder that holds a user's store, configs and data."""

import os
from pathlib import Path


def find_workspace() -> Path:
    """The working folder or its nearest parent that has `mlruns/`; else the working folder."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "mlruns").is_dir()), here)


def lasting(text: str) -> str:
    """The text, with paths in the real workspace for those in DVC's temporary copy of it.

    `dvc exp run --temp` and queued experiments work in a copy that DVC deletes afterwards.
    """
    if root := os.environ.get("DVC_ROOT"):
        here, copies = Path.cwd(), Path(root, ".dvc").resolve()
        for folder in (here, *here.parents):
            if folder.is_relative_to(copies) and (folder / ".dvc").is_dir():
                return text.replace(str(folder), str(copies.parent))
    return text
