"""A registered model, its `champion` alias, and the history of how the alias moved.

MLflow keeps no such history and has no transactions. So each move is written to a tag of the model
as pending, then made, then marked done: after a kill, the alias shows whether the move happened.
Callers that change anything hold `Store.promotion_lock`.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from minerisk.errors import InputError
from minerisk.evaluation.checks import Check
from minerisk.promotion.versions import provenance_of, register
from minerisk.reports.gate import description
from minerisk.tracking import queries
from minerisk.tracking.catalogue import CHAMPION
from minerisk.tracking.runs import RunInfo
from minerisk.tracking.store import Store
from minerisk.user import current_user

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion, RegisteredModel

LONGEST_REASON, _LONGEST_TAG = 500, 5000
# The UI hides tags with this prefix, so nobody edits the history by accident.
_EVENT = "mlflow.minerisk.history."
_FIRST_NAME = "registered_as"
_NOT_IN_NAMES = re.compile(r"[/\\:@#?%\x00-\x1f]|^[.\s]|\s$")
_Found = TypeVar("_Found")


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
    data_unversioned: bool = False
    """Whether the table was known not to be in git or DVC as it was read."""
    checks: list[Check] = field(default_factory=list)
    significant_gain: bool | None = None
    """None if it was not tested against a champion."""
    forced: bool = False
    reason: str | None = None

    def as_json(self, longest_evidence: int | None = None) -> dict[str, Any]:
        checks = [
            {"name": each.name, "passed": each.passed, "evidence": each.evidence[:longest_evidence]}
            for each in self.checks
        ]
        return vars(self) | {"checks": checks}


def model_names(store: Store) -> list[str]:
    return sorted(model.name for model in queries.every_page(store.client.search_registered_models))


def usable_name(text: str) -> str:
    """The text, with `_` for whatever would break `models:/NAME@champion`."""
    return _NOT_IN_NAMES.sub("_", text)[:250] or "_"


class Registry:
    """One registered model, which need not exist yet."""

    def __init__(self, store: Store, name: str) -> None:
        self.name, self._store = name, store
        # Whatever name a model was given in the UI, it must still work.
        if name != usable_name(name) and name not in model_names(store):
            raise InputError(f"{name!r} cannot name a model. Try --name {usable_name(name)!r}.")

    def history(self) -> list[Event]:
        """Oldest first. The last event names the version that the alias points to now."""
        return self._read()[0]

    def is_settled(self) -> bool:
        """Whether the record is complete without a look at the alias."""
        return self._read()[2]

    def settle(self) -> None:
        """Records a move that only the alias tells of, before the alias moves again."""
        events, position, settled = self._read()
        if not settled:
            self._write(position, events[-1], done=True)

    def champion(self) -> Event | None:
        """The event that made the present champion."""
        return next((event for event in self.history()[-1:] if event.version), None)

    def renamed_to(self) -> str | None:
        """If this model does not exist, the one that had its name when a version was registered."""
        if self._model() is not None:
            return None
        versions = queries.every_page(self._store.client.search_model_versions)
        return next((v.name for v in versions if v.tags.get(_FIRST_NAME) == self.name), None)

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
        text = description(checks, reason)[:_LONGEST_TAG]
        tags = provenance_of(self._store, run) | {"gate": "forced" if forced else "passed"}
        tags[_FIRST_NAME] = self.name
        if version := self._left_by_a_kill(run):
            client.update_model_version(self.name, str(version), text)
            client.set_model_version_tag(self.name, str(version), "gate", tags["gate"])
        else:
            version = register(self._store, self.name, run, text, tags)
        event = replace(
            self._about(version),
            action="promote",
            checks=checks,
            significant_gain=significant_gain,
            forced=forced,
            reason=reason,
        )
        return self._move(event)

    def roll_back(self, version: int, reason: str | None = None) -> Event:
        return self._move(replace(self._about(version), action="rollback", reason=reason))

    def _read(self) -> tuple[list[Event], int, bool]:
        """The events, the position at which the last one belongs, and whether it is marked done."""
        model = self._model()
        if model is None:
            return [], 0, True
        champion = int(model.aliases[CHAMPION]) if CHAMPION in model.aliases else None
        keys = sorted(key for key in model.tags if re.fullmatch(rf"{re.escape(_EVENT)}\d+", key))
        events, position, settled = [], 0, True
        for key in keys:
            position, fields = int(key.removeprefix(_EVENT)), json.loads(model.tags[key])
            done = fields.pop("done")
            if done or (key == keys[-1] and fields["version"] == champion):
                checks = [Check(name, passed, (text,)) for name, passed, text in fields["checks"]]
                events.append(Event(**fields | {"checks": checks}))
                settled = done
        recorded = events[-1].version if events else None
        if recorded != champion:
            return [*events, replace(self._about(champion), previous=recorded)], position + 1, False
        return events, position, settled

    def _move(self, event: Event) -> Event:
        self.settle()
        events, position, _ = self._read()
        event = replace(
            event,
            previous=events[-1].version if events else None,
            user=current_user(),
            time=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        self._write(position + 1, event, done=False)
        self._store.client.set_registered_model_alias(self.name, CHAMPION, str(event.version))
        self._write(position + 1, event, done=True)
        return event

    def _write(self, position: int, event: Event, *, done: bool) -> None:
        for longest_evidence in (None, 400, 200, 0):
            fields = event.as_json(longest_evidence)
            fields |= {"checks": [list(each.values()) for each in fields["checks"]], "done": done}
            if len(text := json.dumps(fields, ensure_ascii=False)) <= _LONGEST_TAG:
                break
        self._store.client.set_registered_model_tag(self.name, f"{_EVENT}{position:05}", text)

    def _about(self, number: int | None) -> Event:
        version = self._version(number)
        if version is None:
            return Event("external", number, None)
        # A version that was registered in the UI has none of our tags, but its run has.
        facts = dict(version.tags)
        if version.run_id and not facts.keys() >= {"data_path", "data_md5", "git_commit"}:
            with suppress(InputError):
                facts = provenance_of(self._store, self._store.get_run(version.run_id)) | facts
        return Event(
            "external",
            number,
            None,
            run_id=version.run_id or None,
            data_path=facts.get("data_path") or None,
            data_md5=facts.get("data_md5") or None,
            git_commit=facts.get("git_commit") or None,
            data_unversioned=facts.get("data_versioned") == "false",
        )

    def _left_by_a_kill(self, run: RunInfo) -> int | None:
        """A version that was registered for this run, but that the alias never reached."""
        crowned = {event.version for event in self.history()}
        for version in self._store.client.search_model_versions(f"run_id = '{run.id}'"):
            ours = version.name == self.name and "gate" in version.tags
            if ours and int(version.version) not in crowned:
                return int(version.version)
        return None

    def _model(self) -> "RegisteredModel | None":
        return _unless_absent(self._store.client.get_registered_model, self.name)

    def _version(self, number: int | None) -> "ModelVersion | None":
        get = self._store.client.get_model_version
        return _unless_absent(get, self.name, str(number)) if number else None


def _unless_absent(get: Callable[..., _Found], *names: str) -> _Found | None:
    """Taking any other error for absence would promote a run past a champion unchecked."""
    from mlflow.exceptions import MlflowException

    try:
        return get(*names)
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            return None
        raise
