"""A run's files and parameters, which go to both the store and the `output` folder."""

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from minerisk.config.compose import Config
from minerisk.results import Destination
from minerisk.tracking import ActiveRun
from minerisk.workspace import lasting


def run_output(config: Config, names: Iterable[str], inputs: Iterable[str] = ()) -> Destination:
    """The config's `output`, checked for these files and for the config and the metrics.

    Every file that the config names counts as an input, beside any further `inputs`.
    """
    return Destination(
        str(config["output"]),
        [*names, "config.yaml", "metrics.json"],
        inputs=[*input_files([config]), *inputs],
        overwrite=bool(config.get("overwrite")),
        flag="overwrite=true",
    )


def input_files(configs: Iterable[Config]) -> set[str]:
    """Every value in the configs that is the name of a file."""
    texts: set[str] = set()
    for config in configs:
        for _, value in _flatten(config):
            texts.update(map(str, value if isinstance(value, list | tuple) else [value]))
    # Unlike Path's methods, these never raise on a text that is no path.
    return {text for text in texts if os.path.isfile(os.path.expanduser(text))}  # noqa: PTH111, PTH113


@contextmanager
def run_results(
    run: ActiveRun, output: Destination, config: Config, metrics: Mapping[str, float]
) -> Iterator[Path]:
    """A draft folder with the config and the metrics in it. It is logged, then put in place."""
    # Leave to overwrite holds for one command, and not for whoever runs this config again.
    config = {key: value for key, value in config.items() if key != "overwrite"}
    texts = {
        "config.yaml": lasting(
            yaml.safe_dump(config, allow_unicode=True, sort_keys=False, width=math.inf)
        ),
        "metrics.json": json.dumps({"run_id": run.id, **metrics}, indent=2, ensure_ascii=False),
    }
    with output.writing() as draft:
        for name, text in texts.items():
            (draft / name).write_text(text.rstrip() + "\n", encoding="utf-8", newline="\n")
        yield draft
        run.log_metrics(metrics)
        run.log_folder(draft)


def parameters(config: Config) -> dict[str, object]:
    """The choices under their groups' names, and the settings under the keys that are typed."""
    incidental = ("choices", "output", "overwrite")
    settings = {key: value for key, value in config.items() if key not in incidental}
    return config["choices"] | dict(_flatten(settings))


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value
