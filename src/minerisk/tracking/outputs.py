"""A run's files and parameters, which go to both the store and the `output` folder."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from minerisk.config.compose import Config, output_folder
from minerisk.errors import InputError
from minerisk.tables import Source
from minerisk.tables.writing import writing
from minerisk.tracking import ActiveRun


@contextmanager
def run_files(
    run: ActiveRun,
    config: Config,
    metrics: Mapping[str, float],
    inputs: Iterable[Source],
    occasional: Iterable[str] = (),
) -> Iterator[Path]:
    """A fresh folder for the run's files, so that nothing already in `output` is logged as its own.

    It starts with the config and the metrics. At the end it is logged, and copied to `output`.
    Not every run writes the `occasional` files, so an earlier run's copies are removed.
    """
    with tempfile.TemporaryDirectory() as scratch:
        files, folder = Path(scratch), output_folder(config)
        texts = {
            "config.yaml": yaml.safe_dump(config, allow_unicode=True, sort_keys=False),
            "metrics.json": json.dumps({"run_id": run.id, **metrics}, indent=2, ensure_ascii=False),
        }
        for name, text in texts.items():
            (files / name).write_text(text.rstrip() + "\n", encoding="utf-8", newline="\n")
        yield files
        names = {*occasional, *(file.name for file in files.iterdir())}
        replaced = [folder / name for name in names if (folder / name).exists()]
        for source in inputs:
            if any(Path(source.path).expanduser().samefile(file) for file in replaced):
                raise InputError(f"The results would replace {source.path}. Give another output.")
        run.log_metrics(metrics)
        run.log_folder(files)
        with writing("output"):
            for file in replaced:
                file.unlink()
            shutil.copytree(files, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)


def parameters(config: Config) -> dict[str, object]:
    """The choices under their groups' names, and the settings under the keys that are typed."""
    settings = {key: value for key, value in config.items() if key not in ("choices", "output")}
    return config["choices"] | dict(_flatten(settings))


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value
