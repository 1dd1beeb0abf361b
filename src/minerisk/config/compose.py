"""Composes Hydra configs from the built-in options, the workspace's own, and overrides."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from minerisk.config.locations import BUILT_IN, SAMPLES
from minerisk.config.overrides import quote_override, quote_text
from minerisk.errors import InputError
from minerisk.workspace import find_workspace

Config = dict[str, Any]
"""A resolved config as plain data. `choices` holds the option chosen in each group."""

Section = TypeVar("Section")

_NAMED_PARTS = ("imputers", "members")


def bundled(name: str) -> str:
    """A sample file: the workspace's versioned copy if it has one, else the package's."""
    versioned = find_workspace() / "data" / name
    return str(versioned if versioned.is_file() else SAMPLES / name)


OmegaConf.register_new_resolver("bundled", bundled, replace=True)
OmegaConf.register_new_resolver("workspace", lambda: str(find_workspace()), replace=True)


def load_config(name: str, overrides: Sequence[str] = ()) -> Config:
    """`conf/NAME.yaml`, with overrides as a user types them."""
    quoted = [*map(quote_override, overrides), *workspace_options()]
    with config_errors(name, quoted):
        cfg = _compose(name, quoted)
        choices = cfg.hydra.runtime.choices
        with open_dict(cfg):
            del cfg["hydra"]
        return resolve(cfg, choices)


def resolve(cfg: DictConfig, choices: Mapping[str, str | None]) -> Config:
    config = cast(Config, OmegaConf.to_container(cfg, resolve=True, throw_on_missing=True))
    config["choices"] = {
        group: option
        for group, option in choices.items()
        if option and group in {*config, "experiment"}
    }
    return config


def workspace_options() -> list[str]:
    """The override that lets Hydra find the workspace's own options, if it has any."""
    own = find_workspace() / "conf"
    if not own.is_dir() or own.samefile(BUILT_IN):
        return []
    for path in sorted(own.rglob("*.yaml")):
        twin = BUILT_IN / path.relative_to(own)
        # Hydra would take the built-in one and say nothing.
        if twin.is_file() and twin.read_bytes().splitlines() != path.read_bytes().splitlines():
            raise InputError(f"{path} has the name of a built-in config. Give it another name.")
    return [f"hydra.searchpath=[{quote_text(f'file://{own.as_posix()}')}]"]


def section(kind: type[Section], values: Mapping[str, Any], key: str) -> Section:
    """A config section as the dataclass `kind`, so that no key goes unread."""
    known = [field.name for field in fields(cast(Any, kind))]
    check_keys(values, known, key)
    return kind(**values)


def check_keys(values: Mapping[str, Any], known: Sequence[str], key: str = "") -> None:
    require_section(values, key)
    for name in values:
        if name not in known:
            raise InputError(_unknown_key(f"{key}.{name}".lstrip("."), known))


def require_section(values: object, key: str) -> None:
    if not isinstance(values, Mapping):
        raise InputError(_holds_keys(key))


def output_folder(config: Config) -> Path:
    folder = Path(str(config["output"])).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"output: cannot make the folder {folder}: {error.strerror}.") from None
    return folder


@contextmanager
def config_errors(name: str, overrides: Sequence[str]) -> Iterator[None]:
    """Turns Hydra's errors into short ones that list the valid choices."""
    try:
        yield
    except MissingConfigException as error:
        group, _, option = (error.missing_cfg_file or "").rpartition("/")
        if not error.options:
            raise InputError(str(error).splitlines()[0]) from None
        if option.startswith("submitit_") and not find_spec(
            "hydra_plugins.hydra_submitit_launcher"
        ):
            raise InputError(
                f'{option} needs the cluster extra: pip install ".[cluster]" in a clone'
            ) from None
        valid = ", ".join(choice for choice in error.options if not choice.startswith("_"))
        raise InputError(f"{group}={option} is not an option. Choose from: {valid}.") from None
    except MissingMandatoryValue as error:
        raise InputError(f"{error.full_key} is not set. Add {error.full_key}=VALUE.") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        if misspelt := re.match(r"Could not override '(.+?)'", str(error)):
            key = misspelt[1]
            raise InputError(_unknown_key(key, _keys_beside(key, name, overrides))) from None
        if "Cannot merge DictConfig" in str(error.__cause__):
            raise InputError(_holds_keys(cast(Any, error.__cause__).full_key)) from None
        raise InputError(re.split(r"\nSee https://|\n +full_key", str(error))[0].strip()) from None


def _compose(name: str, overrides: Sequence[str]) -> DictConfig:
    with initialize_config_dir(str(BUILT_IN), version_base="1.3"):
        return compose(name, list(overrides), return_hydra_config=True)


def _keys_beside(key: str, name: str, overrides: Sequence[str]) -> list[str]:
    """The keys at the deepest level of `key` that exists, under the groups that were chosen."""
    groups = {*(path.name for path in BUILT_IN.iterdir()), "hydra/launcher", "hydra.searchpath"}
    groups -= {key}
    chosen = [word.split(",")[0] for word in overrides if word.partition("=")[0] in groups]
    cfg = _compose(name, chosen)
    node = cast(Config, OmegaConf.to_container(cfg))
    node.update({group: {} for group in cfg.hydra.runtime.choices if group not in node})
    for part in key.split(".")[:-1]:
        if not isinstance(node.get(part), dict):
            break
        node = node[part]
    return [known for known in node if not re.search("^_|/|@|^hydra$", known)]


def _unknown_key(key: str, known: Sequence[str]) -> str:
    return f"{key} is not a config key. Choose from: {', '.join(sorted(known))}."


def _holds_keys(key: str) -> str:
    return (
        f"{key} holds keys of its own, and takes no value or list. Set one with {key}.KEY=VALUE"
        + (f", or leave one out with {key}.NAME=null." if key.endswith(_NAMED_PARTS) else ".")
    )
