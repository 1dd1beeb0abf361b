"""Expands a command line into a sweep's jobs, each with its resolved config and its own folder."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig

from minerisk.config.compose import Config, config_errors, option
from minerisk.config.hydra_app import App
from minerisk.config.schema import TrainConfig
from minerisk.errors import InputError
from minerisk.keys import checked

# Windows limits a whole path to 260 characters.
_LONGEST_FOLDER, _LONGEST_VALUE = 100, 30
_HYDRA_KEY = re.compile(r"[+~]*hydra[./]")


@dataclass(frozen=True)
class PlannedJob:
    """One combination of the swept values."""

    overrides: list[str]
    swept: dict[str, str]
    """The keys that set it apart from the other jobs, with its values."""
    subdir: str
    config: Config

    @property
    def label(self) -> str:
        return _joined(self.swept, " ") or self.subdir


def sweep_folder(first: DictConfig) -> Path:
    """The folder that holds the comparison and each job's own folder."""
    with config_errors("train", []):
        return Path(first.hydra.sweep.dir).expanduser().absolute()


def plan(app: App, first: DictConfig) -> list[PlannedJob]:
    """The jobs of the sweep whose first config is `first`."""
    root, combinations = sweep_folder(first), list(_combinations(app, first))
    jobs, taken = [], Counter[str]()
    for number, (words, swept) in enumerate(zip(combinations, _swept(combinations), strict=True)):
        overrides = [word for word in words if not _HYDRA_KEY.match(word)]
        with naming(swept):
            config, subdir = app.job_config(first, overrides, number)
            config = _without_idle_optimizer(config, checked(TrainConfig, config))
        subdir = _safe_path(subdir) or _folder_name(swept)
        # Windows and macOS do not tell `CO` from `co`.
        taken[subdir.casefold()] += 1
        if taken[subdir.casefold()] > 1:
            subdir = f"{subdir}~{number}"
        jobs.append(PlannedJob(overrides, swept, subdir, config | {"output": str(root / subdir)}))
    return jobs


@contextmanager
def naming(swept: dict[str, str]) -> Iterator[None]:
    """Adds to an error which job it is about."""
    try:
        yield
    except InputError as error:
        if not swept:
            raise
        raise InputError(f"{error} (In the job {_joined(swept, ' ')}.)") from None


def _without_idle_optimizer(config: Config, keys: TrainConfig) -> Config:
    """With no search to run, any optimiser is `none`, so that such jobs are seen to be one fit."""
    members = filter(None, (keys.model.members or {"": keys.model}).values())
    has_space = any(own.space or own.classifier_space or own.regressor_space for own in members)
    if has_space and keys.optimizer.sampler is not None:
        return config
    choices = config["choices"] | {"optimizer": "none"}
    return config | {"optimizer": option("optimizer", "none"), "choices": choices}


def _combinations(app: App, first: DictConfig) -> Iterator[list[str]]:
    """An experiment may bring keys to sweep, which the command line overrides."""
    experiments = app.expand([word for word in app.words if word.startswith("experiment=")])
    for experiment in experiments:
        words = [*app.words, *experiment]
        own = first if len(experiments) == 1 else app.compose(app.expand(words)[0])
        if not own.hydra.sweeper._target_.endswith(".BasicSweeper"):
            raise InputError("hydra/sweeper must be basic. `optimizer` is what tunes a model.")
        preset = [f"{key}={values}" for key, values in (own.hydra.sweeper.params or {}).items()]
        yield from app.expand([*preset, *words])


def _swept(combinations: Sequence[Sequence[str]]) -> list[dict[str, str]]:
    settings = [dict(map(_plain, words)) for words in combinations]
    keys = {key for own in settings for key in own}
    varied = {key for key in keys if len({own.get(key) for own in settings}) > 1}
    for key in varied:
        if key == "output" or _HYDRA_KEY.match(key):
            raise InputError(f"{key} holds for the whole sweep. Give it one value.")
    return [{key: value for key, value in own.items() if key in varied} for own in settings]


def _plain(word: str) -> tuple[str, str]:
    key, _, value = word.partition("=")
    return key.lstrip("+"), value.replace("'", "").replace('"', "")


def _joined(swept: dict[str, str], separator: str) -> str:
    return separator.join(f"{key}={value}" for key, value in swept.items())


def _folder_name(swept: dict[str, str]) -> str:
    # It is the end of a path that tells one file from another.
    ends = {key: value[-_LONGEST_VALUE:] for key, value in swept.items()}
    return _safe_name(_joined(ends, ",")[:_LONGEST_FOLDER]) or "run"


def _safe_path(path: str) -> str:
    return "/".join(filter(None, map(_safe_name, re.split(r"[/\\]", path))))


def _safe_name(name: str) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", name).rstrip(". ")
