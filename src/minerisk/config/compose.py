"""Composes Hydra configs from the built-in options, the workspace's own, and overrides."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, cast

from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from minerisk.config.adapter import config_loader
from minerisk.config.locations import BUILT_IN, SAMPLES, workspace_configs
from minerisk.config.overrides import parse_orders, quote_overrides
from minerisk.errors import InputError
from minerisk.keys import holds_keys, unknown_key
from minerisk.workspace import find_workspace

Config = dict[str, Any]
"""A resolved config as plain data. `choices` holds the option chosen in each group."""

# Hydra's parser and its plugins are shared by the whole process.
_COMPOSING = threading.Lock()


def bundled(name: str) -> str:
    """A sample file: the workspace's versioned copy if it has one, else the package's."""
    versioned = find_workspace() / "data" / name
    return str(versioned if versioned.is_file() else SAMPLES / name)


OmegaConf.register_new_resolver("bundled", bundled, replace=True)
OmegaConf.register_new_resolver("workspace", lambda: str(find_workspace()), replace=True)


def load_config(name: str, overrides: Sequence[str] = ()) -> Config:
    """Compose the config of a command.

    Parameters
    ----------
    name : {"train", "score", "imputers"}
    overrides : list of str
        As a user types them on the command line.

    Examples
    --------
    >>> load_config("train", ["data.target=瓦斯(m³)"])["data"]["target"]
    '瓦斯(m³)'
    """
    setup_globals()
    quoted = quote_overrides(overrides)
    with config_errors(name, quoted):
        cfg = _compose(name, quoted)
        return resolve(cfg, cfg.hydra.runtime.choices)


def option(group: str, name: str, **top_level_values: Any) -> Config:
    """Resolve one option of a group, whether built in or the workspace's own.

    It is cached and thread-safe, and works inside another Hydra app.

    Parameters
    ----------
    group : {"model", "imputer", "features", "optimizer"}
    name : str
        The option, as in ``model=NAME``.
    **top_level_values
        What its interpolations refer to. The others keep the defaults of `minerisk train`.

    Examples
    --------
    >>> option("model", "lstm", data={"window": 6})["classifier"]["window"]
    6
    """
    config = unresolved_option(group, name)
    if "${" not in str(config[group]):
        return deepcopy(config[group])
    with config_errors("train", []):
        merged = cast(DictConfig, OmegaConf.merge(config, top_level_values))
        return cast(Config, OmegaConf.to_container(merged[group], resolve=True))


def unresolved_option(group: str, name: str) -> Config:
    """The config of `train` with this option. It is shared between callers: do not change it."""
    # A file that is edited during a notebook's session is read again.
    files = tuple((path, path.read_bytes()) for path in workspace_configs())
    with config_errors("train", []):
        return _unresolved(f"{group}={name}", files)


@lru_cache
def _unresolved(override: str, _files: object) -> Config:
    return cast(Config, OmegaConf.to_container(_without_hydra(_compose("train", [override]))))


def resolve(cfg: DictConfig, choices: Mapping[str, str | None]) -> Config:
    """A composed config as plain data, with its interpolations filled in."""
    plain = OmegaConf.to_container(_without_hydra(cfg), resolve=True, throw_on_missing=True)
    config = cast(Config, plain)
    data = config.get("data")
    if isinstance(data, dict) and isinstance(data.get("orders"), str):
        data["orders"] = parse_orders(data["orders"])
    groups = {*config, "experiment"}
    chosen = {group: name for group, name in choices.items() if name and group in groups}
    # A run's own config.yaml has no defaults list, and brings its choices with it.
    return config | {"choices": config.get("choices", {}) | chosen}


def _without_hydra(cfg: DictConfig) -> DictConfig:
    with open_dict(cfg):
        cfg.pop("hydra", None)
    return cfg


@contextmanager
def config_errors(name: str, overrides: Sequence[str]) -> Iterator[None]:
    """Turns Hydra's errors into short ones that list the valid choices."""
    try:
        yield
    except MissingConfigException as error:
        group, _, missing = (error.missing_cfg_file or "").rpartition("/")
        if not error.options:
            raise InputError(str(error).splitlines()[0]) from None
        if missing.startswith("submitit_") and not find_spec(
            "hydra_plugins.hydra_submitit_launcher"
        ):
            raise InputError(
                f'{missing} needs the cluster extra: pip install ".[cluster]" in a clone'
            ) from None
        valid = ", ".join(choice for choice in error.options if not choice.startswith("_"))
        raise InputError(f"{group}={missing} is not an option. Choose from: {valid}.") from None
    except MissingMandatoryValue as error:
        raise InputError(f"{error.full_key} is not set. Add {error.full_key}=VALUE.") from None
    except (HydraException, OmegaConfBaseException) as error:
        if misspelt := re.match(r"Could not override '(.+?)'", str(error)):
            key = misspelt[1]
            raise InputError(unknown_key(key, _keys_beside(key, name, overrides))) from None
        if "Cannot merge DictConfig" in str(error.__cause__):
            raise InputError(holds_keys(cast(Any, error.__cause__).full_key)) from None
        raise InputError(re.split(r"\nSee https://|\n +full_key", str(error))[0].strip()) from None


def _compose(name: str, overrides: Sequence[str]) -> DictConfig:
    with _COMPOSING:
        return config_loader().load_configuration(name, list(overrides), RunMode.RUN)


def _keys_beside(key: str, name: str, overrides: Sequence[str]) -> list[str]:
    """The keys at the deepest level of `key` that exists, under the groups that were chosen."""
    groups = {*(path.name for path in BUILT_IN.iterdir()), "hydra/launcher"} - {key}
    chosen = [word.split(",")[0] for word in overrides if word.partition("=")[0] in groups]
    cfg = _compose(name, chosen)
    node = cast(Config, OmegaConf.to_container(cfg))
    node.update({group: {} for group in cfg.hydra.runtime.choices if group not in node})
    for part in key.split(".")[:-1]:
        if not isinstance(node.get(part), dict):
            break
        node = node[part]
    return [known for known in node if not re.search("^_|/|@|^hydra$", known)]
