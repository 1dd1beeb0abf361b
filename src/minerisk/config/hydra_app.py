"""Hydra's command line and composition. Every use of Hydra's internals is in this module."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import hydra
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path, get_args_parser
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobReturn, JobRuntime, JobStatus, setup_globals
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from minerisk.config.compose import Config, config_errors, resolve, workspace_options
from minerisk.config.locations import BUILT_IN
from minerisk.config.overrides import quote_override, with_own_table
from minerisk.errors import InputError

_VERSION_BASE = "1.3"


def raise_first_failure(jobs: Sequence[JobReturn]) -> None:
    for job in jobs:
        if job.status == JobStatus.FAILED:
            # The public property prints a heading of its own.
            raise job._return_value


class App:
    """`minerisk train` with the flags and overrides of one command line, in any order."""

    def __init__(self, argv: Sequence[str]) -> None:
        parser = get_args_parser()
        parser.prog = "minerisk train"
        self._args = args = parser.parse_intermixed_args(argv)
        self._flags = [word for word in argv if word not in args.overrides]
        args.overrides = with_own_table(args.overrides, "data.path", "data.target")
        shows = [args.cfg, args.info, args.hydra_help, args.shell_completion]
        if sum(map(bool, [*shows, args.run, args.multirun])) > 1:
            raise InputError("give only one of --multirun, --run, --cfg and --info.")
        if args.resolve and not args.cfg:
            raise InputError("--resolve needs --cfg, as in `--cfg job --resolve`.")
        if args.experimental_rerun:
            raise InputError("--experimental-rerun is not supported. Repeat the command instead.")
        self._shows = any(shows)
        self._name = args.config_name or "train"
        self._folder = str(Path(args.config_path or BUILT_IN).absolute())
        self._loader = self._make_loader()
        self._parse = cache(self._parse_word)
        self._parts: dict[tuple[str | None, str | None], DictConfig] = {}
        self.words = [quote_override(word, sweep=True) for word in args.overrides]
        self.words += workspace_options()

    def sweep_config(self) -> DictConfig | None:
        """The config whose `hydra` node holds for the sweep, or None if this is no sweep."""
        if self._shows:
            return None
        # Hydra would take each swept group's default, which lacks the keys of the options given.
        first = self.compose(self.expand(self.words)[0])
        # Without -m, Hydra would ignore the cluster and train on its login node.
        on_cluster = "submitit" in first.hydra.launcher._target_
        wanted = self._args.multirun or first.hydra.mode == RunMode.MULTIRUN or on_cluster
        return first if wanted else None

    def main(self, job: Callable[[Config], None]) -> None:
        """Leaves everything but a sweep to `hydra.main`."""
        words = [*map(quote_override, self._args.overrides), *workspace_options()]
        for word in words:
            if self._parse(word).is_sweep_override():
                advice = "Give one" if self._shows else "Add -m to run each of them"
                raise InputError(f"{word} has several values. {advice}.")
        errors = []

        def task(cfg: DictConfig) -> None:
            # Hydra would put a heading of its own above every error.
            try:
                job(resolve(cfg, HydraConfig.get().runtime.choices))
            except Exception as error:
                errors.append(error)

        with (
            patch.object(
                sys, "argv", ["minerisk train", *words, *self._flags, "-cp", self._folder]
            ),
            patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
            config_errors("train", words),
        ):
            hydra.main(self._folder, self._name, _VERSION_BASE)(task)()
            if errors:
                raise errors[0]

    def expand(self, words: Sequence[str]) -> list[list[str]]:
        """Every combination of the values. Of two words for one key, the later counts."""
        with config_errors("train", []):
            parsed = [*map(self._parse, words)]
            [combinations] = BasicSweeper.split_arguments(
                [word for word in parsed if not word.is_delete()], None
            )
        if not combinations:
            raise InputError("there is no job to run: one of the swept keys has no values.")
        deletions = [word for word in words if word.startswith("~")]
        return [[*overrides, *deletions] for overrides in combinations]

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        with config_errors("train", overrides):
            return self._loader.load_configuration(self._name, list(overrides), RunMode.RUN)

    def job_config(
        self, first: DictConfig, overrides: Sequence[str], number: int
    ) -> tuple[Config, str]:
        """A job's resolved config, and its `hydra.sweep.subdir`."""
        folders = first.hydra.sweep
        with config_errors("train", [*overrides, *workspace_options()]):
            if not (OmegaConf.is_interpolation(folders, "subdir") or folders.subdir):
                cfg, choices = self._without_hydra_node(first, overrides)
                if "${hydra" not in str(cfg):
                    return resolve(cfg, choices), ""
            cfg = self._loader.load_sweep_config(first, list(overrides))
            cfg.hydra.job.num = number
            HydraConfig.instance().set_config(cfg)
            subdir, choices = str(cfg.hydra.sweep.subdir), cfg.hydra.runtime.choices
            with open_dict(cfg):
                del cfg["hydra"]
            return resolve(cfg, choices), subdir

    @contextmanager
    def multirun(self, first: DictConfig) -> Iterator[HydraContext]:
        callbacks = Callbacks(first)
        callbacks.on_multirun_start(config=first, config_name=self._name)
        yield HydraContext(self._loader, callbacks)
        callbacks.on_multirun_end(config=first, config_name=self._name)

    def _without_hydra_node(
        self, first: DictConfig, overrides: Sequence[str]
    ) -> tuple[DictConfig, dict[str, str | None]]:
        """Hydra's own steps, but each file is read once. That is most of a resumed sweep's time."""
        if not self._parts:
            _, self._files = self._loader._parse_overrides_and_create_caching_repo(
                self._name, list(first.hydra.overrides.hydra)
            )
        parsed = [*map(self._parse, overrides)]
        chosen = create_defaults_list(self._files, self._name, parsed, True, skip_missing=False)
        parts = []
        for default in chosen.defaults:
            key = (default.config_path, default.package)
            if key not in self._parts:
                part = self._loader._load_single_config(default, self._files).config
                assert isinstance(part, DictConfig)
                self._parts[key] = OmegaConf.masked_copy(
                    part, [str(k) for k in part if k != "hydra"]
                )
            parts.append(self._parts[key])
        cfg = OmegaConf.merge({}, *filter(len, parts))
        assert isinstance(cfg, DictConfig)
        OmegaConf.set_struct(cfg, True)
        self._loader._apply_overrides_to_config(chosen.config_overrides, cfg)
        OmegaConf.copy_cache(first, cfg)
        return cfg, chosen.overrides.known_choices

    def _parse_word(self, word: str) -> Override:
        try:
            return OverridesParser.create(self._loader).parse_override(word)
        except HydraException:
            raise InputError(
                f"cannot read {word}. Write KEY=VALUE, and put a value with unusual characters "
                "in quotes: \"KEY='VALUE'\"."
            ) from None

    def _make_loader(self) -> ConfigLoaderImpl:
        hydra.version.setbase(_VERSION_BASE)
        setup_globals()
        JobRuntime().set("name", "train")
        search_path = create_config_search_path(self._folder)
        if self._args.config_dir:
            extra = Path(self._args.config_dir).absolute()
            if not extra.is_dir():
                raise InputError(f"--config-dir: there is no folder {extra}.")
            search_path.prepend("command-line", f"file://{extra}", SearchPathQuery("schema"))
        return ConfigLoaderImpl(search_path)
