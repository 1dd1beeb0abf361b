"""`minerisk train --from`: an earlier run's config, what has changed since, and what came of it."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from minerisk.api.jobs import Job
from minerisk.config.compose import Config
from minerisk.evaluation.held_out import HeldOut
from minerisk.notices import Notice
from minerisk.tracking import RunInfo, Store, run_sets
from minerisk.workflows.ingredients import FILE_KEYS, FOLDER_TAG, TAG, ingredients
from minerisk.workspace import find_workspace


@dataclass(frozen=True)
class EarlierRun:
    run: RunInfo
    config: Config
    held: HeldOut

    @classmethod
    def read(cls, run_id: str) -> "EarlierRun":
        store = Store.open(create=False)
        run = run_sets.finished_run(store, run_id, ["train"])
        config = yaml.safe_load(store.read_artifact(run, "config.yaml"))
        folder = find_workspace() / run.tags.get(FOLDER_TAG, "")
        for section, keys in FILE_KEYS.items() if folder != Path.cwd() else ():
            for key in filter(config.get(section, {}).get, keys):
                config[section][key] = _within(folder, config[section][key])
        return cls(run, config, run_sets.held_out(store, run))

    def changes(self, job: Job) -> list[Notice]:
        """Each file, library or piece of code that is not what it was."""
        notices, tags = [], self.run.tags
        if TAG in tags:
            then, now = json.loads(tags[TAG]), ingredients(job.config)
        else:
            notices.append(Notice("sweeps.versions_unknown"))
            then = {"data.path": tags["data_md5"]}
            now = {"data.path": job.data.source.md5}
        return notices + [
            Notice("sweeps.changed", name=name, then=then[name], now=now[name])
            for name in then
            if now.get(name, then[name]) != then[name]
        ]

    def outcome(self, held: HeldOut) -> Notice:
        """Whether these held-out predictions are the earlier run's, to the last bit."""
        same = held.splits_hash == self.held.splits_hash and all(
            np.array_equal(getattr(held, name), getattr(self.held, name))
            for name in ("predicted", "probabilities", "sets", "bounds")
        )
        return Notice("sweeps.reproduced" if same else "sweeps.not_reproduced", run=self.run.id[:8])


def _within(folder: Path, paths: str | list[str]) -> object:
    if isinstance(paths, list):
        return [_within(folder, path) for path in paths]
    return str(folder / Path(str(paths)).expanduser())
