"""Every use of MLflow's private functions and of its database schema.

MLflow may change these in any minor release, so `pyproject.toml` caps its version.
"""

import sqlite3
import time
from collections.abc import Callable, Collection
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

# MLflow's column for a run's artifact URI holds 200 characters, and `/RUN_ID/artifacts` takes 43.
LONGEST_ARTIFACT_ROOT = 157
# A tag on MLflow's default experiment: the folder in which the stored paths were last right.
_HOME = "minerisk.home"
_READY = 2
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)


def artifacts(client: "MlflowClient", uri: str) -> "ArtifactRepository":
    """The client's own methods cache locations by run id, which a workspace's copy shares."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(uri, tracking_uri=client.tracking_uri)


def retry_databases_briefly() -> None:
    """MLflow has no setting for this, and would wait 100 s for a database that is down."""
    from mlflow.store.db import utils

    utils.MAX_RETRY_COUNT = 1


def new_database(home: str, artifact_root: str) -> bytes:
    """The bytes of an SQLite store for the folder whose URI is `home`."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(_empty_database())
        # Left to MLflow, the default experiment would keep its files wherever the first client ran.
        now = round(time.time() * 1000)
        connection.execute(
            "INSERT INTO experiments (experiment_id, name, artifact_location, lifecycle_stage, "
            "creation_time, last_update_time) VALUES (0, 'Default', ?, 'active', ?, ?)",
            (artifact_root, now, now),
        )
        connection.execute(
            "INSERT INTO experiment_tags (experiment_id, key, value) VALUES (0, ?, ?)",
            (_HOME, home),
        )
        connection.commit()
        return connection.serialize()


def home(connection: sqlite3.Connection) -> str | None:
    """The URI of the folder that the stored paths lie under. None if MLflow made the store."""
    row = connection.execute("SELECT value FROM experiment_tags WHERE key = ?", (_HOME,)).fetchone()
    return row[0] if row else None


def move_home(connection: sqlite3.Connection, here: str) -> None:
    with connection:
        # The old home is read under the lock, since another process may have got here first.
        connection.execute("BEGIN IMMEDIATE")
        moved = {"old": f"{home(connection)}/", "new": f"{here}/"}
        for table, column in _PATH_COLUMNS:
            connection.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column}, 1, length(:old)) = :old",
                moved,
            )
        connection.execute("UPDATE experiment_tags SET value = ? WHERE key = ?", (here, _HOME))


class SqliteLookups:
    """`catalogue.Lookups` in an SQLite store, which spare `predict` the import of MLflow.

    `query` gives the rows for some SQL and its values.
    """

    def __init__(self, query: Callable[..., list[Any]]) -> None:
        self._query = query

    def knows_store(self) -> bool:
        """Not if its schema is older than MLflow's own "workspaces", or if those divide it."""
        if not self._query("SELECT name FROM sqlite_master WHERE name = 'workspaces'"):
            return False
        return not self._query("SELECT name FROM workspaces WHERE name != 'default'")

    def aliases(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for name, alias, version in self._query(
            "SELECT name, alias, version FROM registered_models "
            "LEFT JOIN registered_model_aliases USING (name) WHERE name NOT IN (SELECT name FROM "
            "registered_model_tags WHERE key = 'mlflow.prompt.is_prompt' AND value = 'true')"
        ):
            found.setdefault(name, {}).update({alias: str(version)} if alias else {})
        return found

    def versions(self, name: str) -> list[str]:
        return list(self._sources(name))

    def source(self, name: str, version: str) -> str | None:
        return self._sources(name).get(version)

    def logged_model(self, model_id: str) -> tuple[bool, str] | None:
        found = self._query(
            "SELECT status, artifact_location FROM logged_models "
            "WHERE model_id = ? AND lifecycle_stage != 'deleted'",
            model_id,
        )
        return next(((status == _READY, location) for status, location in found), None)

    def runs(self, prefix: str) -> list[tuple[str, Collection[str], str]]:
        found = self._query(
            "SELECT run_uuid, status, artifact_uri FROM runs JOIN experiments USING (experiment_id)"
            " WHERE run_uuid = ? OR (run_uuid LIKE ? AND runs.lifecycle_stage = 'active'"
            " AND experiments.lifecycle_stage = 'active') LIMIT 2",
            prefix,
            f"{prefix}%",
        )
        tags = "SELECT key FROM tags WHERE run_uuid = ?"
        return [
            (status, {key for (key,) in self._query(tags, run)}, uri) for run, status, uri in found
        ]

    def _sources(self, name: str) -> dict[str, str]:
        found = self._query(
            "SELECT version, storage_location, source FROM model_versions "
            "WHERE name = ? AND current_stage != 'Deleted_Internal'",
            name,
        )
        return {str(version): location or source for version, location, source in found}


@cache
def _empty_database() -> bytes:
    """MLflow's own migrations, run in memory, where their many commits wait for no disk."""
    from mlflow.store.db.utils import _initialize_tables
    from sqlalchemy import StaticPool, create_engine

    with closing(sqlite3.connect(":memory:")) as connection:
        _initialize_tables(
            create_engine("sqlite://", creator=lambda: connection, poolclass=StaticPool)
        )
        return connection.serialize()
