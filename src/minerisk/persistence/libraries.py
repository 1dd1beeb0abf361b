"""The libraries that a stored model depends on, and what to install when one has changed."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from typing import Any

from minerisk import __version__
from minerisk.persistence import trusted


@cache
def library_versions() -> dict[str, str]:
    return {"minerisk": __version__} | {name: version(name) for name in ("numpy", "pandas")}


def tied_to(stored_names: Iterable[str]) -> dict[str, str | None]:
    """The versions of the libraries behind a user's own parts. None for a module of the user's."""
    if not (own := set(stored_names) - trusted.RECORDS.keys()):
        return {}
    packages = {name.partition(":")[0].partition(".")[0] for name in own if ":" in name}
    providers = packages_distributions() if packages else {}
    tied: dict[str, str | None] = {"scikit-learn": version("scikit-learn")}
    for package in sorted(packages - {"minerisk"}):
        tied |= {name: _installed(name) for name in providers.get(package, [package])}
    return tied


def changed_libraries(manifest: dict[str, Any]) -> list[str]:
    """As pins of the versions that the model was saved with."""
    then = manifest.get("libraries", {}) | manifest.get("tied_to", {})
    # The project of that name on PyPI is not this one.
    then.pop("minerisk", None)
    return [f"{name}=={was}" for name, was in then.items() if was not in (None, _installed(name))]


def _installed(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:
        return None
