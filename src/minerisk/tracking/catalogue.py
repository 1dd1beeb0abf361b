"""Finds the model that a user names."""

import re
from typing import TYPE_CHECKING

from minerisk.errors import InputError
from minerisk.tracking import queries
from minerisk.tracking.runs import MODEL, MODEL_FOLDER

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import RegisteredModel

CHAMPION = "champion"
_REGISTERED = re.compile(r"(?:models:/)?(?P<name>.+?)(?:[@/](?P<pointer>[\w\-]+))?/?")
_LOGGED = re.compile(r"(?:models:/)?(?P<id>m-[0-9a-f]{32})/?")
_IN_RUN = re.compile(r"runs:/(?P<run>\w+)(?:/(?P<folder>.*?))?/?")


def champion_uri(client: "MlflowClient") -> str:
    """The URI of the store's one champion. InputError, with the choices, if there is not one."""
    models = queries.every_page(client.search_registered_models)
    choices = sorted(
        f"models:/{each.name}@{CHAMPION}" for each in models if CHAMPION in each.aliases
    )
    if not choices:
        raise InputError(
            "there is no champion yet. Run `minerisk promote`, or give a run's id with --model."
        )
    if len(choices) > 1:
        options = "".join(f"\n  --model {choice}" for choice in choices)
        raise InputError(f"there are {len(choices)} champions. Choose one:{options}")
    return choices[0]


def locate(client: "MlflowClient", reference: str) -> str:
    """The artifact URI of the folder of the model that `Store.load_model` was given."""
    if in_run := _IN_RUN.fullmatch(reference):
        return _in_run(client, in_run["run"], in_run["folder"] or MODEL_FOLDER)
    if logged := _LOGGED.fullmatch(reference):
        return _logged(client, logged["id"])
    if registered := registered_version(client, reference):
        source = client.get_model_version_download_uri(*registered)
        return locate(client, source) if source.startswith(("runs:/", "models:/")) else source
    if re.fullmatch(r"[0-9a-fA-F]+", reference):
        return _in_run(client, reference, MODEL_FOLDER)
    names = [model.name for model in queries.every_page(client.search_registered_models)]
    raise InputError(
        f"{reference!r} is not a registered model, a run id or a model's folder. "
        f"Registered models: {', '.join(names) or 'none'}."
    )


def registered_version(client: "MlflowClient", reference: str) -> tuple[str, str] | None:
    """The name and the version that a reference means now, if it names a registered model."""
    if parts := _REGISTERED.fullmatch(reference):
        for model in queries.every_page(client.search_registered_models):
            if model.name == parts["name"]:
                return model.name, _version(client, model, parts["pointer"] or CHAMPION)
    return None


def _version(client: "MlflowClient", model: "RegisteredModel", pointer: str) -> str:
    if pointer in model.aliases:
        return str(model.aliases[pointer])
    found = queries.every_page(client.search_model_versions)
    versions = sorted((str(each.version) for each in found if each.name == model.name), key=int)
    if pointer == "latest" and versions:
        return versions[-1]
    if pointer in versions:
        return pointer
    raise InputError(
        f"the model {model.name} has no version or alias {pointer!r}. Versions: "
        f"{', '.join(versions) or 'none'}. Aliases: {', '.join(model.aliases) or 'none'}."
    )


def _logged(client: "MlflowClient", model_id: str) -> str:
    from mlflow.exceptions import MlflowException

    try:
        model = client.get_logged_model(model_id)
    except MlflowException:
        raise InputError(f"the store has no logged model {model_id}.") from None
    if model.status != "READY":
        raise InputError(f"the run of {model_id} did not finish. Choose a finished run's model.")
    return model.artifact_location


def _in_run(client: "MlflowClient", run_id: str, folder: str) -> str:
    run = queries.run_by_prefix(client, run_id)
    if (status := run.info.status) != "FINISHED":
        raise InputError(f"run {run_id} did not finish: it is {status}. Choose a finished run.")
    if MODEL not in run.data.tags:
        raise InputError(f"run {run_id} holds no model. Choose a `train` or `score` run.")
    return f"{run.info.artifact_uri}/{folder}"
