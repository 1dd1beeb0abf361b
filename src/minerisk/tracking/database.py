"""The embedded SQLite file: made whole or not at all, and mended when its folder has moved."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from minerisk.errors import InputError
from minerisk.tracking import internals
from minerisk.tracking.connection import redact, reporting_faults


def named_by(address: str) -> Path | None:
    """The SQLite file that a tracking URI names, or None for a server."""
    if re.match(r"sqlite(\+\w+)?:///.", address):
        from sqlalchemy import make_url

        return Path(make_url(address).database or "")
    if re.match(r"(https?|(postgresql|mysql|mssql)(\+\w+)?)://", address):
        return None
    raise InputError(
        f"MLFLOW_TRACKING_URI={redact(address)} is not a server or a database. Give "
        "http://HOST:PORT, postgresql://... or sqlite:///FILE, or unset it to use mlruns/."
    )


def exists(database: Path) -> bool:
    """An empty file is what SQLite leaves when another tool has merely looked for the store."""
    return database.is_file() and database.stat().st_size > 0


def artifact_root(folder: Path) -> str:
    """Where new runs keep their files."""
    uri = (folder / "runs").as_uri()
    if not uri.startswith("file:///"):
        raise InputError(
            f"MLflow cannot keep files at a network path such as {folder}. Map the share to a "
            "drive letter and work from that drive, or set MLFLOW_TRACKING_URI to a server."
        )
    return uri


def short_artifact_root(folder: Path) -> str:
    """The same for a database server, which limits its length. Escaped, 矿 would count as nine."""
    root = re.sub(r"(%[89A-F].)+", lambda escaped: unquote(escaped[0]), artifact_root(folder))
    if len(root) > internals.LONGEST_ARTIFACT_ROOT:
        raise InputError(
            f"the path {folder} is {len(root) - internals.LONGEST_ARTIFACT_ROOT} characters too "
            "long for MLflow's database. Move the workspace, or use an MLflow server."
        )
    return root


def create(database: Path) -> None:
    """Safe to race and to kill: the file takes its name only when it is complete."""
    from filelock import FileLock

    root = artifact_root(database.parent)
    database.parent.mkdir(parents=True, exist_ok=True)
    draft = database.with_name(f"{database.name}.new")
    with FileLock(f"{database}.lock"), reporting_faults(str(database)):
        if exists(database):
            return
        content = internals.new_database(database.parent.as_uri(), root)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(database)
        finally:
            draft.unlink(missing_ok=True)


def query(database: Path, sql: str, *values: str) -> list[Any]:
    """The rows that a SELECT finds."""
    with reporting_faults(str(database)), closing(sqlite3.connect(database, timeout=60)) as opened:
        return opened.execute(sql, values).fetchall()


def follow_move(database: Path) -> str | None:
    """Points the absolute paths that MLflow stores at the folder where the file now lies.

    A read-only copy cannot be mended. Then the URI of its old folder is returned.
    """
    here = database.parent.as_uri()
    with reporting_faults(str(database)), closing(sqlite3.connect(database, timeout=60)) as opened:
        if (home := internals.home(opened)) in (None, here):
            return None
        try:
            internals.move_home(opened, here)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                return home
            raise
    return None
