"""Every use of Hydra's private modules. pyproject.toml caps Hydra at the series they belong to.

The public `compose` and `hydra.main` need Hydra's global instance, which a user's own Hydra app may
hold, and `hydra.main` also reads `sys.argv` and ends the process on any error.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.hydra import Hydra
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path, get_args_parser
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins.completion_plugin import DefaultCompletionPlugin
from hydra.plugins.config_source import ConfigResult
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from minerisk.config.locations import BUILT_IN, workspace_configs
from minerisk.config.overrides import quote_yaml
from minerisk.errors import InputError
from minerisk.workspace import find_workspace


class _UsersFiles(FileConfigSource):
    """A folder of a user's YAML files, in which names and labels need no quotes."""

    @staticmethod
    def scheme() -> str:
        return "minerisk"

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        try:
            text = path.read_text("utf-8-sig")
            header, tree = self._get_header_dict(text), yaml.compose(text, yaml.SafeLoader)
            if tree:
                group = config_path.rpartition("/")[0]
                quote_yaml(tree, (header["package"] or group).removeprefix("_global_"))
            config = OmegaConf.create(yaml.serialize(tree, width=10**6) if tree else "")
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not valid YAML: {error}") from None
        return ConfigResult(self.provider, self.full_path(), config, header)


def config_loader(primary: Path = BUILT_IN, extra: Path | None = None) -> ConfigLoader:
    """Hydra's loader for the folder `primary`, then `extra`, then the workspace's `conf/`."""
    own, folders = find_workspace() / "conf", {"command-line": extra}
    for path in workspace_configs():
        folders["workspace"], twin = own, BUILT_IN / path.relative_to(own)
        # Hydra would take the built-in one and say nothing.
        if twin.is_file() and twin.read_bytes().splitlines() != path.read_bytes().splitlines():
            raise InputError(f"{path} has the name of a built-in config. Give it another name.")
    SourcesRegistry.instance().register(_UsersFiles)
    search_path = create_config_search_path(str(primary))
    for provider, folder in folders.items():
        if folder:
            search_path.prepend(provider, f"minerisk://{folder}", SearchPathQuery("schema"))
    return ConfigLoaderImpl(search_path)


def argument_parser() -> ArgumentParser:
    """The flags of a Hydra app."""
    parser = get_args_parser()
    parser.prog = "minerisk train"
    parser.add_argument("--from", dest="from_run", metavar="RUN_ID")
    return parser


def show(loader: ConfigLoader, args: Namespace, overrides: list[str]) -> None:
    """Print what `--cfg`, `--info` or `--hydra-help` asks for."""
    hydra = Hydra("train", loader)
    if args.cfg:
        hydra.show_cfg(args.config_name, overrides, args.cfg, args.package, args.resolve)
    elif args.info:
        hydra.show_info(args.info, args.config_name, overrides)
    else:
        hydra.hydra_help(args.config_name, argument_parser(), args)


def completions(loader: ConfigLoader, words: Sequence[str]) -> list[str]:
    """The groups, options and keys that the last of these overrides could become."""
    return DefaultCompletionPlugin(loader)._query("train", " ".join(words))


def run_once(
    loader: ConfigLoader, name: str, overrides: list[str], job: Callable[[DictConfig], None]
) -> None:
    """Run `job` as Hydra would, but raise its error without Hydra's heading above it."""
    errors = []

    def guarded(cfg: DictConfig) -> None:
        try:
            job(cfg)
        except Exception as error:
            errors.append(error)

    Hydra("train", loader).run(name, guarded, overrides)
    if errors:
        raise errors[0]


def combinations(overrides: list[Override]) -> list[list[str]]:
    """Every combination of the swept values, as Hydra's basic sweeper orders them."""
    return BasicSweeper.split_arguments(overrides, None)[0]


def hydra_context(loader: ConfigLoader, cfg: DictConfig) -> HydraContext:
    """What a launcher needs: the loader, and the callbacks that `cfg` names."""
    return HydraContext(loader, Callbacks(cfg))


def raise_first_failure(jobs: Sequence[JobReturn]) -> None:
    """Raise the first error among a launcher's results."""
    for job in jobs:
        if job.status == JobStatus.FAILED:
            # The public property prints a heading of its own.
            raise job._return_value
