"""Searches for runs. MLflow's filters have no placeholders, so free text never goes into one."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

from minerisk.errors import InputError

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

Found = TypeVar("Found")
_PLAIN = re.compile(r"[A-Za-z0-9_.\-]+")
_IDS_A_SEARCH = 100


def runs_with(
    client: "MlflowClient",
    status: str | None,
    tags: Mapping[str, str],
    limit: int | None = None,
    with_deleted: bool = False,
) -> list["Run"]:
    """The runs that have this status and all these tags, newest first."""
    clauses = [f"attributes.status = '{status}'"] if status else []
    clauses += [
        f"tags.`{key}` = '{value}'" for key, value in tags.items() if _PLAIN.fullmatch(key + value)
    ]
    page_size = limit if limit and len(clauses) == len(tags) + bool(status) else 1000
    runs = _search(client, " and ".join(clauses), page_size, with_deleted)
    return list(islice((run for run in runs if tags.items() <= run.data.tags.items()), limit))


def runs_among(client: "MlflowClient", ids: Iterable[str]) -> Iterator["Run"]:
    """Those of these runs that exist and are not deleted. Asking for each would take far longer."""
    quoted = [f"'{run_id}'" for run_id in ids if _PLAIN.fullmatch(run_id)]
    for start in range(0, len(quoted), _IDS_A_SEARCH):
        listed = ", ".join(quoted[start : start + _IDS_A_SEARCH])
        yield from _search(client, f"attributes.run_id IN ({listed})", _IDS_A_SEARCH)


def runs_from(client: "MlflowClient", prefix: str) -> list["Run"]:
    """Up to two runs whose ids start with these hexadecimal digits."""
    from mlflow.exceptions import MlflowException

    if len(prefix) == 32:
        # A search leaves out deleted runs, but a champion's run must stay readable by its full id.
        with suppress(MlflowException):
            return [client.get_run(prefix)]
    return list(islice(_search(client, f"attributes.run_id LIKE '{prefix}%'", 2), 2))


def only_run(search: Callable[[str], list[Found]], text: str) -> Found:
    """The one run that `search` finds for an id, or the start of one, as a user typed it."""
    prefix = text.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{4,32}", prefix):
        # Anything shorter is more likely a version's number, and could match some run by chance.
        raise InputError(
            f"{text!r} is not a run id: give 4 to 32 of its digits and letters a-f. "
            "A model's version is written NAME/3."
        )
    if not (runs := search(prefix)):
        raise InputError(f"the store has no run {text}. `minerisk ui` lists the runs.")
    if len(runs) > 1:
        raise InputError(f"several run ids start with {text}. Give more of the id.")
    return runs[0]


def every_page(search: Callable[..., Any]) -> Iterator[Any]:
    """All results of one of the client's `search_` methods, fetched as they are needed."""
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page


def local_path(file_uri: str) -> Path:
    parts = urlsplit(file_uri)
    return Path(url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc else parts.path))


def _search(
    client: "MlflowClient", condition: str, page_size: int, with_deleted: bool = False
) -> Iterator["Run"]:
    from mlflow.entities import ViewType

    view = ViewType.ALL if with_deleted else ViewType.ACTIVE_ONLY
    experiments = every_page(partial(client.search_experiments, view))
    ids = [experiment.experiment_id for experiment in experiments]
    return every_page(partial(client.search_runs, ids, condition, view, page_size))
