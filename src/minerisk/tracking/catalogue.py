"""Finds the model that a user names: one set of rules, over a few lookups in the store."""

import re
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, Protocol

from minerisk.errors import InputError
from minerisk.tracking import queries
from minerisk.tracking.runs import MODEL, MODEL_FOLDER

if TYPE_CHECKING:
    from mlflow import MlflowClient

CHAMPION = "champion"
_REGISTERED = re.compile(r"(?:models:/)?(?P<name>.+?)(?:[@/](?P<pointer>[\w\-]+))?/?")
_LOGGED = re.compile(r"(?:models:/)?(?P<id>m-[0-9a-f]{32})/?")
_IN_RUN = re.compile(r"runs:/(?P<run>\w+)(?:/(?P<folder>.*?))?/?")


class Lookups(Protocol):
    """What the rules ask of a store. Whatever has been deleted is left out."""

    def aliases(self) -> dict[str, dict[str, str]]:
        """For every registered model, the version behind each of its aliases."""

    def versions(self, name: str) -> list[str]:
        """Those of a registered model."""

    def source(self, name: str, version: str) -> str | None:
        """The URI of a version's files."""

    def logged_model(self, model_id: str) -> tuple[bool, str] | None:
        """Whether it is ready, and the URI of its files."""

    def runs(self, prefix: str) -> list[tuple[str, Collection[str], str]]:
        """The status, tags' names and artifact URI of the runs that `queries.runs_from` finds."""


class ClientLookups:
    """`Lookups` in any store, through MLflow."""

    def __init__(self, client: "MlflowClient") -> None:
        self._client = client

    def aliases(self) -> dict[str, dict[str, str]]:
        return {
            model.name: {alias: str(version) for alias, version in model.aliases.items()}
            for model in queries.every_page(self._client.search_registered_models)
        }

    def versions(self, name: str) -> list[str]:
        found = queries.every_page(self._client.search_model_versions)
        return [str(each.version) for each in found if each.name == name]

    def source(self, name: str, version: str) -> str | None:
        return _if_present(self._client.get_model_version_download_uri, name, version)

    def logged_model(self, model_id: str) -> tuple[bool, str] | None:
        model = _if_present(self._client.get_logged_model, model_id)
        return model and (model.status == "READY", model.artifact_location)

    def runs(self, prefix: str) -> list[tuple[str, Collection[str], str]]:
        found = queries.runs_from(self._client, prefix)
        return [(run.info.status, {*run.data.tags}, run.info.artifact_uri) for run in found]


def champion_uri(store: Lookups) -> str:
    """The URI of the store's one champion. InputError, with the choices, if there is not one."""
    choices = sorted(
        f"models:/{name}@{CHAMPION}" for name, own in store.aliases().items() if CHAMPION in own
    )
    if not choices:
        raise InputError(
            "there is no champion yet. Run `minerisk promote`, or give a run's id with --model."
        )
    if len(choices) > 1:
        options = "".join(f"\n  --model {choice}" for choice in choices)
        raise InputError(f"there are {len(choices)} champions. Choose one:{options}")
    return choices[0]


def locate(store: Lookups, reference: str) -> str:
    """The artifact URI of the folder of the model that `Store.load_model` was given."""
    if in_run := _IN_RUN.fullmatch(reference):
        return _in_run(store, in_run["run"], in_run["folder"] or MODEL_FOLDER)
    if logged := _LOGGED.fullmatch(reference):
        return _logged(store, logged["id"])
    if registered := registered_version(store, reference):
        if (source := store.source(*registered)) is None:
            raise InputError(f"{reference} is version {registered[1]}, which has been deleted.")
        return locate(store, source) if source.startswith(("runs:/", "models:/")) else source
    if re.fullmatch(r"[0-9a-fA-F]+", reference):
        return _in_run(store, reference, MODEL_FOLDER)
    raise InputError(
        f"{reference!r} is not a registered model, a run id or a model's folder. "
        f"Registered models: {', '.join(sorted(store.aliases())) or 'none'}."
    )


def registered_version(store: Lookups, reference: str) -> tuple[str, str] | None:
    """The name and the version that a reference means now, if it names a registered model."""
    parts = _REGISTERED.fullmatch(reference)
    if not parts or (aliases := store.aliases().get(name := parts["name"])) is None:
        return None
    pointer = parts["pointer"] or CHAMPION
    if pointer in aliases:
        return name, aliases[pointer]
    versions = sorted(store.versions(name), key=int)
    if pointer == "latest" and versions:
        return name, versions[-1]
    if pointer in versions:
        return name, pointer
    raise InputError(
        f"the model {name} has no version or alias {pointer!r}. Versions: "
        f"{', '.join(versions) or 'none'}. Aliases: {', '.join(sorted(aliases)) or 'none'}."
    )


def _if_present(get: Callable[..., Any], *key: str) -> Any:
    from mlflow.exceptions import MlflowException

    try:
        return get(*key)
    except MlflowException:
        return None


def _logged(store: Lookups, model_id: str) -> str:
    if (found := store.logged_model(model_id)) is None:
        raise InputError(f"the store has no logged model {model_id}.")
    is_ready, location = found
    if not is_ready:
        raise InputError(f"the run of {model_id} did not finish. Choose a finished run's model.")
    return location


def _in_run(store: Lookups, run_id: str, folder: str) -> str:
    status, tags, artifact_uri = queries.only_run(store.runs, run_id)
    if status != "FINISHED":
        # A run whose process was killed is marked only when MLflow's client next connects.
        state = "RUNNING, or was killed" if status == "RUNNING" else status
        raise InputError(f"run {run_id} did not finish: it is {state}. Choose a finished run.")
    if MODEL not in tags:
        raise InputError(f"run {run_id} holds no model. Choose a `train` or `score` run.")
    return f"{artifact_uri}/{folder}"
