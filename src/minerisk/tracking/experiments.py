"""The experiment that takes a new run, and where its files go."""

from pathlib import Path
from typing import TYPE_CHECKING

from minerisk.tracking import database, internals
from minerisk.tracking.runs import storable

if TYPE_CHECKING:
    from mlflow import MlflowClient


def experiment_id(
    client: "MlflowClient", name: str, folder: Path | None, is_database_server: bool
) -> str:
    """It is created if need be. An experiment that cannot take runs gives way to a new one.

    Its runs keep their files under `folder`, or with none, wherever the MLflow server chooses.
    """
    from mlflow.exceptions import MlflowException

    name = storable(name)
    # Asked for at once, so that a place where MLflow cannot write is always refused.
    root = database.artifact_root(folder) if folder and not is_database_server else None
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        if folder and is_database_server:
            root = database.short_artifact_root(folder)
        try:
            return client.create_experiment(name, root)
        except MlflowException:
            # Another process may have created it meanwhile.
            if (experiment := client.get_experiment_by_name(name)) is None:
                raise
    too_long = len(experiment.artifact_location) > internals.LONGEST_ARTIFACT_ROOT
    if experiment.lifecycle_stage == "deleted" or (is_database_server and too_long):
        return experiment_id(client, f"{name} (new)", folder, is_database_server)
    return experiment.experiment_id
