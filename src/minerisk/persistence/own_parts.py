"""Users' own classes in a stored model. The workspace or the caller trusts them, never the file."""

import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from minerisk.workspace import find_workspace

VARIABLE = "MINERISK_TRUSTED"
_GROUPS = ("model", "imputer", "features", "experiment")
# The layers of a user's network, and the dictionary in which Lightning keeps its settings.
_NETWORK_PARTS = ("torch.nn.modules.", "torch.nn.functional:", "lightning_fabric.utilities.data:")


class UntrustedError(ValueError):
    """A model holds a class or function that neither the workspace nor the caller trusts."""


class Trust:
    """Trusting a class trusts the classes of its package that importing it brings along.

    A file can have those filled with data. It cannot have any module imported, nor a library's
    function or constructor called.
    """

    def __init__(self, given: Iterable[str | type] = ()) -> None:
        given = [given] if isinstance(given, str | type) else given
        self._given = [
            each if isinstance(each, str) else f"{each.__module__}.{each.__name__}"
            for each in given
        ]

    @cached_property
    def _names(self) -> list[str]:
        listed = os.environ.get(VARIABLE, "").replace(",", " ").split()
        names = [*self._given, *listed, *_workspace_names()]
        return [name for name in names if _package(name) not in sys.stdlib_module_names]

    def resolve(self, stored_name: str, *, to_call: bool) -> Any:
        """The class or function behind `MODULE:NAME`. `to_call` if the model may call it."""
        module, _, name = stored_name.partition(":")
        package = _package(module)
        # Only what is trusted is imported, whatever module the file names.
        vouchers = [each for each in self._names if _package(each) == package != "minerisk"]
        is_layer = stored_name.startswith(_NETWORK_PARTS)
        for voucher in self._names if is_layer else vouchers:
            make_importable({"_target_": voucher})
            pkgutil.resolve_name(voucher)
        thing = vars(sys.modules[module]).get(name) if module in sys.modules else None
        # A module's own names include whatever it has imported.
        if getattr(thing, "__module__", None) == module:
            if is_layer or (vouchers and _is_in_workspace(module)):
                return thing
            if vouchers and (
                (isinstance(thing, type) and not to_call) or name in _leaves(vouchers)
            ):
                return thing
        raise UntrustedError(
            f"it holds {module}.{name}, which nothing here trusts. If you do, list that name in "
            f"the workspace's conf/trusted.yaml or in the variable {VARIABLE}"
        )


def make_importable(node: object) -> None:
    """Lets Python find the workspace's modules, if a `_target_` in this node needs one."""
    missing = any(find_spec(_package(target)) is None for target in _targets(node))
    if missing and str(find_workspace()) not in sys.path:
        # Last, so that a file there can never stand in for a library.
        sys.path.append(str(find_workspace()))


def _workspace_names() -> Iterator[str]:
    import yaml

    conf = find_workspace() / "conf"
    for group in _GROUPS:
        for path in sorted(conf.glob(f"{group}/**/*.yaml")):
            yield from _targets(yaml.safe_load(path.read_bytes()))
    if (path := conf / "trusted.yaml").is_file():
        yield from yaml.safe_load(path.read_bytes()) or ()


def _targets(node: object) -> Iterator[str]:
    if isinstance(node, Mapping):
        if isinstance(target := node.get("_target_"), str) and target:
            yield target
        node = list(node.values())
    if isinstance(node, list | tuple):
        for item in node:
            yield from _targets(item)


def _package(name: str) -> str:
    return name.partition(".")[0]


def _leaves(names: Iterable[str]) -> set[str]:
    return {name.rpartition(".")[2] for name in names}


def _is_in_workspace(module: str) -> bool:
    """A virtual environment inside the workspace does not count."""
    file = Path(getattr(sys.modules[module], "__file__", None) or "").resolve()
    return file.with_suffix("").is_relative_to(find_workspace().resolve() / _package(module))
