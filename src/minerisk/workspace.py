"""The folder that holds a user's store, configs and data."""

from pathlib import Path


def find_workspace() -> Path:
    """The working folder or its nearest parent that has `mlruns/`; else the working folder."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "mlruns").is_dir()), here)
