"""A registered model, its `champion` alias, and the history of how the alias moved.

MLflow keeps no such history and has no transactions. So each move is written to a tag of the model
as pending, then made, then marked done: after a kill, the alias shows whether the move happened.
Callers that change anything hold `Store.promotion_lock`.
"""

import json
import re
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from minerisk.errors import InputError
from minerisk.promotion.checks import Check
from minerisk.tracking import queries
from minerisk.tracking.catalogue import CHAMPION
from minerisk.tracking.runs import RunInfo, current_user
from minerisk.tracking.store import Store

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion, RegisteredModel

# With these, an event fits the 5,000 characters of a tag.
LONGEST_REASON, _LONGEST_EVIDENCE = 500, 400
# The UI hides tags with this prefix, so nobody edits the history by accident.
_EVENT = "mlflow.minerisk.history."
_NOT_IN_NAMES = re.compile(r"[/\\:@#?%\x00-\x1f]|^[.\s]|\s$")


@dataclass(frozen=True)
class Event:
    """One move of the alias. `external` is one that was made outside minerisk, as in the UI."""

    action: Literal["promote", "rollback", "external"]
    version: int | None
    """The champion from then on. None if the alias was removed."""
    previous: int | None
    run_id: str | None = None
    user: str | None = None
    time: str | None = None
    data_path: str | None = None
    data_md5: str | None = None
    git_commit: str | None = None
    checks: list[Check] = field(default_factory=list)
    significant_gain: bool | None = None
    """None if it was not tested against a champion."""
    forced: bool = False
    reason: str | None = None


def model_names(store: Store) -> list[str]:
    return sorted(model.name for model in queries.every_page(store.client.search_registered_models))


def usable_name(text: str) -> str:
    """The text, with `_` for whatever would break `models:/NAME@champion`."""
    return _NOT_IN_NAMES.sub("_", text)[:250] or "_"


class Registry:
    """One registered model, which need not exist yet."""

    def __init__(self, store: Store, name: str) -> None:
        if name != usable_name(name):
            raise InputError(f"{name!r} cannot name a model. Try --name {usable_name(name)!r}.")
        self.name, self._store = name, store

    def history(self) -> list[Event]:
        """Oldest first. The last event names the version that the alias points to now."""
        model = self._model()
        if model is None:
            return []
        champion = int(model.aliases[CHAMPION]) if CHAMPION in model.aliases else None
        events = []
        for key in sorted(key for key in model.tags if key.startswith(_EVENT)):
            fields = json.loads(model.tags[key])
            if fields.pop("done") or fields["version"] == champion:
                events.append(Event(**fields | {"checks": [Check(*c) for c in fields["checks"]]}))
        recorded = events[-1].version if events else None
        if recorded != champion:
            events.append(replace(self._about(champion), previous=recorded))
        return events

    def champion(self) -> Event | None:
        """The event that made the present champion."""
        return next((event for event in self.history()[-1:] if event.version), None)

    def previous_champion(self) -> int | None:
        """Rollbacks undo promotions one by one, so that two of them go two steps back."""
        line: list[int | None] = []
        for event in self.history():
            if event.action == "rollback" and event.version in line:
                while line.pop() != event.version:
                    pass
            line.append(event.version)
        earlier = (version for version in reversed(line) if version != line[-1])
        return next((version for version in earlier if self._version(version)), None)

    def promote(
        self,
        run: RunInfo,
        checks: list[Check],
        *,
        significant_gain: bool | None = None,
        reason: str | None = None,
    ) -> Event:
        """Registers the run's model and makes it the champion. A failed check marks it forced."""
        client, forced = self._store.client, any(check.passed is False for check in checks)
        if self._model() is None:
            client.create_registered_model(self.name)
        version = self._left_by_a_kill(run) or client.create_model_version(
            self.name,
            str(run.model_uri),
            run.id,
            description="\n".join(f"- {check.name}: {check.evidence}" for check in checks)[:4000],
            tags={
                "data_path": self._data_path(run),
                "data_md5": run.tags.get("data_md5", ""),
                "git_commit": run.tags.get("mlflow.source.git.commit", ""),
                "gate": "forced" if forced else "passed",
            },
        )
        event = replace(
            self._about(int(version.version)),
            action="promote",
            checks=[replace(c, evidence=c.evidence[:_LONGEST_EVIDENCE]) for c in checks],
            significant_gain=significant_gain,
            forced=forced,
            reason=reason,
        )
        return self._move(event)

    def roll_back(self, version: int, reason: str | None = None) -> Event:
        return self._move(replace(self._about(version), action="rollback", reason=reason))

    def _move(self, event: Event) -> Event:
        history = self.history()
        event = replace(
            event,
            previous=history[-1].version if history else None,
            user=current_user(),
            time=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        if history:
            # It may still be pending, or be an outside move that only the alias tells of.
            self._write(len(history), history[-1], done=True)
        self._write(len(history) + 1, event, done=False)
        self._store.client.set_registered_model_alias(self.name, CHAMPION, str(event.version))
        self._write(len(history) + 1, event, done=True)
        return event

    def _write(self, position: int, event: Event, *, done: bool) -> None:
        checks = [(check.name, check.passed, check.evidence) for check in event.checks]
        text = json.dumps(asdict(event) | {"checks": checks, "done": done}, ensure_ascii=False)
        self._store.client.set_registered_model_tag(self.name, f"{_EVENT}{position:05}", text)

    def _about(self, number: int | None) -> Event:
        version = self._version(number)
        if version is None:
            return Event("external", number, None)
        return Event(
            "external",
            number,
            None,
            run_id=version.run_id,
            data_path=version.tags.get("data_path") or None,
            data_md5=version.tags.get("data_md5") or None,
            git_commit=version.tags.get("git_commit") or None,
        )

    def _data_path(self, run: RunInfo) -> str:
        """Within the workspace if it lies there, which is how git and DVC know it."""
        path, workspace = Path(run.params["data.path"]), self._store.workspace
        return (path.relative_to(workspace) if path.is_relative_to(workspace) else path).as_posix()

    def _left_by_a_kill(self, run: RunInfo) -> "ModelVersion | None":
        """A version that was registered for this run, but that the alias never reached."""
        model, crowned = self._model(), {event.version for event in self.history()}
        for version in (model and model.latest_versions) or ():
            if version.run_id == run.id and int(version.version) not in crowned:
                return version
        return None

    def _model(self) -> "RegisteredModel | None":
        from mlflow.exceptions import MlflowException

        try:
            return self._store.client.get_registered_model(self.name)
        except MlflowException:
            return None

    def _version(self, number: int | None) -> "ModelVersion | None":
        from mlflow.exceptions import MlflowException

        try:
            return self._store.client.get_model_version(self.name, str(number)) if number else None
        except MlflowException:
            return None
