"""The embedded SQLite file: made whole or not at all, and mended when its folder has moved."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from minerisk.tracking import internals
from minerisk.tracking.connection import reporting_faults


def exists(database: Path) -> bool:
    """An empty file is what SQLite leaves when another tool has merely looked for the store."""
    return database.is_file() and database.stat().st_size > 0


def artifact_root(folder: Path) -> str:
    return (folder / "runs").as_uri()


def create(database: Path) -> None:
    """Safe to race and to kill: the file takes its name only when it is complete."""
    from filelock import FileLock

    database.parent.mkdir(parents=True, exist_ok=True)
    draft = database.with_name(f"{database.name}.new")
    with FileLock(f"{database}.lock"), reporting_faults(str(database)):
        if exists(database):
            return
        content = internals.new_database(database.parent.as_uri(), artifact_root(database.parent))
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(database)
        finally:
            draft.unlink(missing_ok=True)


def follow_move(database: Path) -> None:
    """Points the absolute paths that MLflow stores at the folder where the file now lies."""
    here = database.parent.as_uri()
    with reporting_faults(str(database)), closing(sqlite3.connect(database, timeout=60)) as opened:
        if internals.home(opened) not in (None, here):
            internals.move_home(opened, here)
