"""An MLflow client that stays quiet, calls nobody else and never repeats a password."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import unquote

from minerisk.tracking import internals

if TYPE_CHECKING:
    from mlflow import MlflowClient

QUIET = {
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
# MLflow's own retries and timeouts take minutes to report a server that is down.
_AT_FIRST = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "7",
    "PGCONNECT_TIMEOUT": "7",
}
_ONCE_CONNECTED = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
}

# A password that nobody has escaped may itself hold "@" or "/".
_LOGIN = re.compile(r"(?<=://)(?:[^\s/:]*:\S*|[^\s/]*)@")
_SECRET_OPTION = re.compile(r"(?i)([?&;]\w*(?:password|pwd|token|secret|key)\w*=)[^&;\s]+")
# Any other error is a fault. A proxy's 404, for one, does not say that a model is absent.
_ANSWERS = {"RESOURCE_DOES_NOT_EXIST", "RESOURCE_ALREADY_EXISTS"}


class StoreError(OSError):
    """The store cannot be reached or written, as when its server is down or its disk is full."""


def keep_quiet() -> None:
    """MLflow reads some of its settings while it is imported, so this comes before any import."""
    _set_defaults(QUIET)
    logging.getLogger("mlflow").setLevel(logging.CRITICAL)


def redact(text: str) -> str:
    """The text without the logins, passwords and tokens of any address in it."""
    return _SECRET_OPTION.sub(r"\1***", _LOGIN.sub("", text))


def connect(uri: str) -> "MlflowClient":
    """A client whose faults are StoreErrors. Answers such as "no such model" stay MLflow's."""
    keep_quiet()
    from mlflow import MlflowClient

    if uri.startswith("http") and (login := _LOGIN.search(uri)):
        # MLflow copies its address into messages and artifact locations, so it gets a bare one.
        user, _, password = login[0].removesuffix("@").partition(":")
        os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(user)
        os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(password)
        uri = _LOGIN.sub("", uri)
    temporary = _set_defaults(_AT_FIRST)
    try:
        with reporting_faults(uri):
            internals.retry_databases_briefly()
            client = MlflowClient(uri, uri)
            if uri.startswith("http"):
                client.search_experiments(max_results=1)
    finally:
        for name in temporary:
            os.environ.pop(name, None)
    _set_defaults(_ONCE_CONNECTED)
    return cast("MlflowClient", _Guarded(client, uri))


def _set_defaults(settings: dict[str, str]) -> dict[str, str]:
    """Sets those that the user has not, and returns them."""
    added = {name: value for name, value in settings.items() if name not in os.environ}
    os.environ.update(added)
    return added


@contextmanager
def reporting_faults(uri: str) -> Iterator[None]:
    """Turns whatever MLflow or a database driver raises into one line without credentials."""
    try:
        yield
    except StoreError:
        raise
    except Exception as error:
        if getattr(error, "error_code", None) in _ANSWERS:
            raise
        # A database driver's words are the plainest, and a proxy's answer is a whole web page.
        text = str(getattr(error.__cause__, "orig", None) or error)
        cause = re.split(r"\n| Response body:", text)[0] or type(error).__name__
        raise StoreError(f"cannot use the store {redact(uri)}: {redact(cause)}") from None


class _Guarded:
    def __init__(self, client: "MlflowClient", uri: str) -> None:
        self._client, self._uri = client, uri

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._client, name)
        return reporting_faults(self._uri)(member) if callable(member) else member
