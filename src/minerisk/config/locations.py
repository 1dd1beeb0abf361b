"""Where the built-in configs and samples lie. `--help` reads this, so it does not import Hydra."""

from pathlib import Path

from minerisk.workspace import find_workspace

_PACKAGE = Path(__file__).resolve().parents[1]
SAMPLES = _PACKAGE / "samples"
# A wheel carries the configs inside the package; a checkout has them at its top.
BUILT_IN = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def group_options(group: str) -> list[str]:
    """The built-in options and the workspace's own."""
    folders = (BUILT_IN / group, find_workspace() / "conf" / group)
    return sorted({path.stem for folder in folders for path in folder.glob("[!_]*.yaml")})


def workspace_configs() -> list[Path]:
    """The YAML files in the workspace's `conf/`. In a clone of minerisk those are the built-in."""
    own = find_workspace() / "conf"
    return sorted(own.rglob("*.yaml")) if own.is_dir() and not own.samefile(BUILT_IN) else []


MOVED_TARGETS: dict[str, dict[str, object]] = {
    "minerisk.search.tpe.BatchTPESampler": {
        "_target_": "optuna.samplers.TPESampler",
        "constant_liar": False,
    }
}
"""What a `_target_` in a stored run's config stands for today."""
