"""One run: what is logged while it is open, and the record that is read back."""

import hashlib
import json
import math
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from minerisk import __version__
from minerisk.errors import InputError
from minerisk.tracking import internals, queries
from minerisk.tracking.connection import StoreError, redact, reporting_faults
from minerisk.tracking.versioning import is_versioned
from minerisk.user import current_user
from minerisk.workspace import find_workspace, lasting

if TYPE_CHECKING:
    import pandas as pd
    from mlflow import MlflowClient
    from mlflow.entities import Run

    from minerisk.persistence.model_format import Model
    from minerisk.tables.dataset import Source

Kind = Literal["train", "score", "compare", "sweep", "imputers", "monitor", "lock"]

KIND, MODEL, PARENT = "minerisk.kind", "minerisk.model", "mlflow.parentRunId"
VERSIONED = "data_versioned"
MODEL_FOLDER = "model"
# Without it, the UI shows its menus for language models.
UI_MODE = "?workflowType=machine_learning"
_LONGEST_NAME = 250


@dataclass(frozen=True)
class RunInfo:
    id: str
    name: str
    kind: str | None
    """None for a run that another program logged."""
    status: str
    """RUNNING, FINISHED, FAILED or KILLED."""
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float]
    """Like `params` and `tags`, keyed by `safe_name`. Of a series, the last value."""
    parent: str | None
    start_time: datetime
    model_uri: str | None
    """What `Store.load_model` and MLflow's registry take, or None if no model was logged."""
    link: str
    """The run's page in the MLflow UI."""
    artifact_uri: str
    experiment_id: str
    deleted: bool = False

    @classmethod
    def from_mlflow(cls, run: "Run", ui_url: str) -> "RunInfo":
        info, tags = run.info, run.data.tags
        for given in run.inputs.dataset_inputs if run.inputs else ():
            # Tags can be deleted in the UI, and a run's input cannot.
            if any(tag.value == "training" for tag in given.tags):
                tags = {"data_name": given.dataset.name, "data_md5": given.dataset.digest} | tags
        return cls(
            id=info.run_id,
            name=info.run_name,
            kind=tags.get(KIND),
            status=info.status,
            params=run.data.params,
            tags=tags,
            metrics=run.data.metrics,
            parent=tags.get(PARENT),
            start_time=datetime.fromtimestamp(info.start_time / 1000, UTC),
            model_uri=f"runs:/{info.run_id}/{MODEL_FOLDER}" if MODEL in tags else None,
            link=f"{ui_url}/#/experiments/{info.experiment_id}/runs/{info.run_id}{UI_MODE}",
            artifact_uri=info.artifact_uri,
            experiment_id=info.experiment_id,
            deleted=info.lifecycle_stage == "deleted",
        )


class ActiveRun:
    """Writes to a run. `Store.start_run` gives one."""

    def __init__(self, client: "MlflowClient", run: RunInfo) -> None:
        self.id, self.link = run.id, run.link
        self._client, self._run = client, run
        self._model_id: str | None = None

    def log_params(self, params: Mapping[str, object]) -> None:
        from mlflow.entities import Param

        self._client.log_batch(
            self.id, params=[Param(*pair) for pair in as_text(params).items()], synchronous=True
        )

    def set_tags(self, tags: Mapping[str, object]) -> None:
        from mlflow.entities import RunTag

        self._client.log_batch(
            self.id, tags=[RunTag(*pair) for pair in as_text(tags).items()], synchronous=True
        )

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        """Logs the finite values, in one batch."""
        self._log_points((name, value, 0) for name, value in metrics.items())

    def log_headline(self, scores: Mapping[str, float], sentence: str) -> None:
        """The few scores that the logged model shows, and the run's description in the UI."""
        self._log_points(((name, value, 0) for name, value in scores.items()), self._model_id)
        self.set_tags({"mlflow.note.content": sentence})

    def log_series(self, name: str, steps: Iterable[int], values: Iterable[float]) -> None:
        """Logs a curve, such as the best fitness against the number of evaluations."""
        self._log_points((name, value, step) for step, value in zip(steps, values, strict=True))

    def log_dataset(
        self,
        name: str,
        source: "Source",
        frame: "pd.DataFrame | None" = None,
        use: str = "training",
    ) -> None:
        """Records the table as the run's input, with the types of the frame's columns.

        Its digest is the MD5 by which DVC knows it.
        """
        from mlflow.entities import Dataset, DatasetInput, InputTag

        from minerisk.tracking.pyfunc import column_schema

        if use == "training":
            self.set_tags({VERSIONED: str(is_versioned(find_workspace(), source)).lower()})
        place, schema = json.dumps({"uri": lasting(source.path)}), None
        if frame is not None:
            schema = json.dumps(
                {"mlflow_colspec": column_schema(frame).to_dict()}, ensure_ascii=False
            )
        dataset = Dataset(storable(name), source.md5, "local", place, schema)
        context = InputTag("mlflow.data.context", use)
        inputs = [DatasetInput(dataset, [context])]
        try:
            self._client.log_inputs(self.id, inputs)
        except StoreError:
            # Two first runs on a table both insert it. The loser finds it there the second time.
            self._client.log_inputs(self.id, inputs)

    def log_folder(self, folder: Path, under: str | None = None) -> None:
        """Copies everything in the folder to the run's artifacts."""
        self._upload(folder, self._run.artifact_uri, under)

    def log_model(self, model: "Model") -> None:
        """Logs the model as a pyfunc: among the run's files, and as an MLflow logged model."""
        from mlflow.entities import LoggedModelOutput

        from minerisk.persistence.model_format import FORMAT_VERSION
        from minerisk.tracking.pyfunc import save_pyfunc

        with tempfile.TemporaryDirectory() as folder:
            save_pyfunc(model, Path(folder), self.id)
            self.log_folder(Path(folder), MODEL_FOLDER)
            # MLflow allows no `/:.%"'` in the name.
            name = re.sub(r"[/:.%\"']", "_", self._run.name)
            logged = self._client.create_logged_model(self._run.experiment_id, name, self.id)
            self._model_id = logged.model_id
            self._upload(Path(folder), logged.artifact_location)
        self._client.log_outputs(self.id, [LoggedModelOutput(logged.model_id, 0)])
        self.set_tags({MODEL: f"format {FORMAT_VERSION}"})

    def end(self, status: str) -> None:
        """The logged model is ready only if the run has finished."""
        if self._model_id:
            self._client.finalize_logged_model(
                self._model_id, "READY" if status == "FINISHED" else "FAILED"
            )
        self._client.set_terminated(self.id, status)

    def _upload(self, folder: Path, uri: str, under: str | None = None) -> None:
        if queries.local_path(uri).is_relative_to(folder.resolve()):
            raise InputError(f"{folder} holds the store itself. Choose a folder of its own.")
        with reporting_faults(self._client.tracking_uri):
            internals.artifacts(self._client, uri).log_artifacts(str(folder), under)

    def _log_points(
        self, points: Iterable[tuple[str, float, int]], model_id: str | None = None
    ) -> None:
        from mlflow.entities import Metric

        now = round(time.time() * 1000)
        metrics = [
            Metric(safe_name(name), float(value), now, int(step), model_id)
            for name, value, step in points
            if math.isfinite(value)
        ]
        self._client.log_batch(self.id, metrics=metrics, synchronous=True)


def safe_name(name: str) -> str:
    """The name under which MLflow keeps a metric, parameter or tag, on any platform.

    A name that MLflow accepts, in any script, is unchanged. Any other ends in a hash of itself, so
    that `CO(%)` and `CO[%]` stay apart.

    Parameters
    ----------
    name : str

    Examples
    --------
    >>> safe_name("瓦斯"), safe_name("CO(%)").startswith("CO___-")
    ('瓦斯', True)
    """
    segments = re.sub(r"[^/\w.\- ]", "_", name).split("/")
    safe = "/".join(segment.rstrip(". ") or "_" for segment in segments)
    safe = re.sub(r"^\.\.", "_", safe)
    if safe == name and len(name) <= _LONGEST_NAME:
        return name
    return f"{safe[: _LONGEST_NAME - 9]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def as_text(values: Mapping[str, object]) -> dict[str, str]:
    return {safe_name(name): storable(str(value)) for name, value in values.items()}


def storable(text: str) -> str:
    """The text without credentials or passing paths, and with escapes for what is not UTF-8."""
    return redact(lasting(text)).encode(errors="backslashreplace").decode()


def provenance(workspace: Path) -> dict[str, str]:
    """Who ran which code, under the tags that the MLflow UI shows."""
    tags = {"mlflow.source.name": "minerisk", "minerisk.version": __version__}
    tags["mlflow.user"] = current_user()
    if commit := _git_commit(workspace):
        tags["mlflow.source.git.commit"] = commit
    return tags


def _git_commit(folder: Path) -> str | None:
    try:
        command = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
        return subprocess.run(command, cwd=folder, capture_output=True).stdout.decode().strip()
    except OSError:
        return None
