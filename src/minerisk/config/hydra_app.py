"""`minerisk train` as a Hydra app: its flags, its overrides and the configs that they compose."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from minerisk.config import adapter
from minerisk.config.compose import Config, config_errors, resolve
from minerisk.config.locations import BUILT_IN
from minerisk.config.overrides import quote_overrides, with_own_table
from minerisk.config.stored import register_stored
from minerisk.errors import InputError


class App:
    """`minerisk train` with the flags and overrides of one command line, in any order."""

    def __init__(self, argv: Sequence[str]) -> None:
        parser = adapter.argument_parser()
        parser.set_defaults(config_name="train", config_path=BUILT_IN)
        self._args = args = parser.parse_intermixed_args(argv)
        args.overrides = with_own_table(args.overrides, "data.path", "data.target")
        shows = [args.cfg, args.info, args.hydra_help]
        if sum(map(bool, [*shows, args.run, args.multirun])) > 1:
            raise InputError("give only one of --multirun, --run, --cfg and --info.")
        if args.resolve and not args.cfg:
            raise InputError("--resolve needs --cfg, as in `--cfg job --resolve`.")
        if args.experimental_rerun:
            raise InputError("--experimental-rerun is not supported. Repeat the command instead.")
        extra = Path(args.config_dir).absolute() if args.config_dir else None
        if extra and not extra.is_dir():
            raise InputError(f"--config-dir: there is no folder {extra}.")
        hydra.version.setbase("1.3")
        setup_globals()
        JobRuntime().set("name", "train")
        self._shows, self.from_run = any(shows), args.from_run
        self._loader = adapter.config_loader(Path(args.config_path).absolute(), extra)
        self.words = quote_overrides(args.overrides, sweep=True)

    def start_from(self, stored: Config) -> None:
        """Apply the overrides to a finished run's config, in place of the defaults."""
        self._args.config_name = register_stored(stored, self.words)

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
        """Everything but a sweep: run `job` once, or print what a flag asks for."""
        words = quote_overrides(self._args.overrides)
        for word in words:
            if self._parse(word).is_sweep_override():
                advice = "Give one" if self._shows else "Add -m to run each of them"
                raise InputError(f"{word} has several values. {advice}.")

        def run(cfg: DictConfig) -> None:
            job(resolve(cfg, HydraConfig.get().runtime.choices))

        with config_errors("train", words):
            if self._shows:
                adapter.show(self._loader, self._args, words)
            else:
                adapter.run_once(self._loader, self._args.config_name, words, run)

    def expand(self, words: Sequence[str]) -> list[list[str]]:
        """Every combination of the values. Of two words for one key, the later counts."""
        with config_errors("train", []):
            parsed = [*map(self._parse, words)]
            combinations = adapter.combinations([word for word in parsed if not word.is_delete()])
        if not combinations:
            raise InputError("there is no job to run: one of the swept keys has no values.")
        deletions = [word for word in words if word.startswith("~")]
        return [[*overrides, *deletions] for overrides in combinations]

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        """The unresolved config for one combination, with its `hydra` node."""
        with config_errors("train", overrides):
            return self._loader.load_configuration(
                self._args.config_name, list(overrides), RunMode.RUN
            )

    def job_config(
        self, first: DictConfig, overrides: Sequence[str], number: int
    ) -> tuple[Config, str]:
        """A job's resolved config, and its `hydra.sweep.subdir`."""
        with config_errors("train", overrides):
            cfg = self._loader.load_sweep_config(first, list(overrides))
            cfg.hydra.job.num = number
            HydraConfig.instance().set_config(cfg)
            subdir = str(cfg.hydra.sweep.subdir)
            return resolve(cfg, cfg.hydra.runtime.choices), subdir

    @contextmanager
    def multirun(self, first: DictConfig) -> Iterator[HydraContext]:
        """Tells the user's Hydra callbacks when the sweep starts and ends."""
        context = adapter.hydra_context(self._loader, first)
        context.callbacks.on_multirun_start(config=first, config_name=self._args.config_name)
        yield context
        context.callbacks.on_multirun_end(config=first, config_name=self._args.config_name)

    def _parse(self, word: str) -> Override:
        try:
            return OverridesParser.create(self._loader).parse_override(word)
        except HydraException:
            raise InputError(
                f"cannot read {word}. Write KEY=VALUE, and put a value with unusual characters "
                "in quotes: \"KEY='VALUE'\"."
            ) from None
