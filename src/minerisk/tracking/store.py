"""The store of runs and models: `mlruns/` in the workspace, or what MLFLOW_TRACKING_URI names."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from minerisk.errors import InputError
from minerisk.tracking import catalogue, experiments, internals, liveness, queries, ui_address
from minerisk.tracking import database as embedded
from minerisk.tracking.connection import StoreError, connect, keep_quiet, redact, reporting_faults
from minerisk.tracking.lock import server_lock
from minerisk.tracking.runs import (
    KIND,
    PARENT,
    ActiveRun,
    Kind,
    RunInfo,
    as_text,
    provenance,
    storable,
)
from minerisk.workspace import find_workspace, lasting

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

    from minerisk.persistence.model_format import Model


class Store:
    """A workspace's runs and models. `Store.open` gives one.

    It is cheap to open and to pickle: MLflow is imported and connected on first use.

    Attributes
    ----------
    workspace : Path
    database : Path or None
        The SQLite file, or None if the store is a server.

    Examples
    --------
    >>> import contextlib, tempfile
    >>> scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    >>> with contextlib.chdir(scratch.name):
    ...     store = Store.open()
    >>> with store.start_run("outburst", "svm", "train") as run:
    ...     run.log_metrics({"accuracy": 0.9})
    >>> store.latest_run("train").metrics
    {'accuracy': 0.9}
    >>> scratch.cleanup()
    """

    def __init__(self, workspace: Path, database: Path | None, address: str = "") -> None:
        self.workspace = workspace
        self.database = database
        self._address = address
        self._old_home = embedded.follow_move(database) if database else None

    @classmethod
    def open(cls, *, create: bool = True) -> "Store":
        """This workspace's store. With `create=False`, a missing one is an InputError."""
        keep_quiet()
        workspace = Path(lasting(str(find_workspace())))
        address = os.environ.get("MLFLOW_TRACKING_URI", "").strip()
        database = embedded.named_by(address) if address else workspace / "mlruns" / "mlflow.db"
        if database is None:
            return cls(workspace, None, address.replace(" ", "%20"))
        # Resolving would turn a mapped drive into a network path, which MLflow cannot use.
        real = database.resolve()
        database = database.absolute() if real.drive.startswith("\\\\") else real
        if not embedded.exists(database):
            if not create:
                raise InputError(
                    f"there are no runs yet: {database} does not exist. Run `minerisk train` "
                    "first, or change to the workspace that holds your runs."
                )
            embedded.create(database)
        return cls(workspace, database)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "client"}

    @property
    def uri(self) -> str:
        """The tracking URI without credentials, fit to be shown."""
        if self.database is None:
            return redact(self._address)
        from sqlalchemy import URL

        return URL.create("sqlite", database=self.database.as_posix()).render_as_string()

    @property
    def ui_url(self) -> str:
        """A server's own address, or else the one at which `minerisk ui` last served the store."""
        if self._is_http:
            return self.uri.rstrip("/")
        return f"http://127.0.0.1:{ui_address.last_port(self.database)}"

    @property
    def has_ui(self) -> bool:
        """Whether a link to `ui_url` works now."""
        return self._is_http or ui_address.is_served(self.database)

    @cached_property
    def client(self) -> "MlflowClient":
        """For tracking and the registry alike. Connecting marks abandoned runs as KILLED."""
        client = connect(self._address or self.uri)
        liveness.mark_abandoned(client)
        return client

    @contextmanager
    def start_run(
        self,
        experiment: str,
        name: str,
        kind: Kind,
        *,
        parent: str | None = None,
        params: Mapping[str, object] | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> Iterator[ActiveRun]:
        """A new run: FINISHED if the block completes, KILLED on Ctrl-C, and otherwise FAILED."""
        experiment_id = self.experiment_id(experiment)
        labels = provenance(self.workspace) | liveness.owner_tags() | as_text(tags or {})
        labels |= {KIND: kind} | ({PARENT: parent} if parent else {})
        created = self.client.create_run(experiment_id, tags=labels, run_name=storable(name)[:250])
        run = ActiveRun(self.client, RunInfo.from_mlflow(created, self.ui_url))
        try:
            with liveness.beating(run.set_tags):
                run.log_params(params or {})
                yield run
            run.end("FINISHED")
        except BaseException as error:
            # On a full disk this fails too. The first error is the one to report, and the run
            # is marked once its process has gone.
            with suppress(StoreError):
                run.end("KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise

    def get_run(self, run_id: str) -> RunInfo:
        """The run with this id or unique start of one, whatever its status."""
        run = queries.only_run(partial(queries.runs_from, self.client), run_id)
        return RunInfo.from_mlflow(run, self.ui_url)

    def finished_runs(
        self,
        kind: Kind | None = None,
        *,
        parent: str | None = None,
        tags: Mapping[str, str] | None = None,
        limit: int | None = None,
        with_deleted: bool = False,
    ) -> list[RunInfo]:
        """The FINISHED runs that match everything given, in any experiment, newest first."""
        wanted = as_text(tags or {}) | ({KIND: kind} if kind else {})
        wanted |= {PARENT: parent} if parent else {}
        found = queries.runs_with(self.client, "FINISHED", wanted, limit, with_deleted)
        return [RunInfo.from_mlflow(run, self.ui_url) for run in found]

    def latest_run(self, kind: Kind, *, finished: bool = True) -> RunInfo | None:
        """The newest finished run of a kind; with `finished=False`, the newest of any status."""
        found = queries.runs_with(self.client, "FINISHED" if finished else None, {KIND: kind}, 1)
        return RunInfo.from_mlflow(found[0], self.ui_url) if found else None

    def annotate(
        self,
        run: RunInfo,
        *,
        tags: Mapping[str, object] | None = None,
        metrics: Mapping[str, float] | None = None,
    ) -> None:
        """Sets tags and metrics on a run that has ended."""
        if tags:
            ActiveRun(self.client, run).set_tags(tags)
        if metrics:
            ActiveRun(self.client, run).log_metrics(metrics)

    def read_artifact(self, run: RunInfo, path: str) -> bytes:
        """One of the run's files, such as `predictions.csv`. InputError if it has none such."""
        try:
            with self._fetched(run.artifact_uri, path) as file:
                return file.read_bytes()
        except OSError:
            # A server reports a missing file just as it does a broken download.
            files = self.artifacts(run.artifact_uri)
            with reporting_faults(self.uri):
                listed = files.list_artifacts(path.rpartition("/")[0] or None)
            if path in (file.path for file in listed):
                raise
        raise InputError(f"run {run.id} has no file {path}")

    @contextmanager
    def _fetched(self, root: str, path: str) -> Iterator[Path]:
        """An artifact on this machine's disk: where it lies, or else downloaded for the block."""
        if root.startswith("file:"):
            yield queries.local_path(self._as_moved(root)) / path
            return
        with tempfile.TemporaryDirectory() as scratch:
            with reporting_faults(self.uri):
                downloaded = self.artifacts(root).download_artifacts(path, scratch)
            yield Path(downloaded)

    def artifacts(self, uri: str) -> "ArtifactRepository":
        return internals.artifacts(self.client, self._as_moved(uri))

    def _as_moved(self, uri: str) -> str:
        """In a read-only copy, the stored URIs still name the original."""
        if self.database and self._old_home and uri.startswith(f"{self._old_home}/"):
            return self.database.parent.as_uri() + uri.removeprefix(self._old_home)
        return uri

    @property
    def _lookups(self) -> catalogue.Lookups:
        if self.database:
            direct = internals.SqliteLookups(partial(embedded.query, self.database))
            if direct.knows_store():
                return direct
        return catalogue.ClientLookups(self.client)

    def only_champion(self) -> str:
        """The URI of the one champion. InputError, with the choices, if there is not just one."""
        return catalogue.champion_uri(self._lookups)

    def locate(self, reference: str) -> str:
        """The URI of the folder of the model that `load_model` would load."""
        return catalogue.locate(self._lookups, reference)

    def pinned(self, reference: str) -> str:
        """A reference that will mean the same model after an alias has moved."""
        registered = catalogue.registered_version(self._lookups, reference)
        return "models:/" + "/".join(registered) if registered else reference

    def model_folder(self, reference: str) -> AbstractContextManager[Path]:
        """The folder of the model that `load_model` would load. A download ends with the block."""
        return self._fetched(self.locate(reference), "")

    def load_model(self, reference: str) -> "Model":
        """The model behind `models:/NAME@ALIAS`, `models:/NAME/3`, a name, a run or its URI."""
        from minerisk.persistence.model_format import load_model

        with self.model_folder(reference) as folder:
            return load_model(folder)

    def promotion_lock(self) -> AbstractContextManager[object]:
        """Lets one process at a time change the registry. It is freed if its holder is killed."""
        if self.database is None:
            return server_lock(
                self.client, partial(self.start_run, "minerisk locks", "promotion", "lock")
            )
        from filelock import FileLock

        return FileLock(self.database.with_name("promotion.lock"))

    @property
    def _is_http(self) -> bool:
        return self._address.startswith("http")

    def experiment_id(self, name: str) -> str:
        """The id of the experiment that takes runs of this name. It is created if need be."""
        if self.database:
            return experiments.experiment_id(self.client, name, self.database.parent, False)
        folder = None if self._is_http else self.workspace / "mlruns"
        return experiments.experiment_id(self.client, name, folder, not self._is_http)
