"""A finished run's config as Hydra's primary config, so that overrides work on it as usual."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from minerisk.config.compose import Config, unresolved_option
from minerisk.config.locations import BUILT_IN
from minerisk.config.overrides import escape_interpolations
from minerisk.errors import InputError

_NAME = "stored_run"
_PARTS = ("imputer", "features", "optimizer", "model")


def register_stored(stored: Config, overrides: Sequence[str]) -> str:
    """Give Hydra the config, less the groups that `overrides` choose anew, and return its name."""
    chosen = {word.partition("=")[0].lstrip("+") for word in overrides}
    if "experiment" in chosen:
        raise InputError("--from and experiment each set a whole config. Give only one of them.")
    if "data" in chosen:
        chosen.add("risk")
    dropped = {"output", *chosen.intersection([*_PARTS, "data", "risk"])}
    config = {key: _escaped(value) for key, value in stored.items() if key not in dropped}
    for group in config.keys() & _PARTS if overrides else ():
        # The option's file may be gone. The stored values then stand as they are.
        with suppress(InputError):
            _relink(
                config[group], unresolved_option(group, stored["choices"][group])[group], stored
            )
    # train.yaml gives the keys that are newer than the run, and a new folder.
    current: Any = OmegaConf.to_container(OmegaConf.load(BUILT_IN / "train.yaml"))
    logging = [entry for entry in current["defaults"] if "hydra/" in str(entry)]
    groups: list[object] = [{group: None} for group in ("data", *_PARTS)]
    groups.append({"optional risk": "${data}" if "data" in chosen else None})
    current["defaults"] = ["data/_keys", "_self_", *groups, *logging]
    ConfigStore.instance().store(_NAME, OmegaConf.merge(current, config))
    return _NAME


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _escaped(own) for key, own in value.items()}
    if isinstance(value, list):
        return [*map(_escaped, value)]
    return escape_interpolations(value) if isinstance(value, str) else value


def _relink(node: Config, option: Config, stored: Config) -> None:
    """Put back a reference such as `${data.window}`, so that an override reaches the model."""
    for key in node.keys() & option.keys():
        if isinstance(node[key], dict) and isinstance(option[key], dict):
            _relink(node[key], option[key], stored)
        elif reference := re.fullmatch(r"\$\{([\w.]+)\}", str(option[key])):
            with suppress(KeyError, TypeError):
                if node[key] == reduce(getitem, reference[1].split("."), stored):
                    node[key] = option[key]
