"""Builds an environment at one end of the version ranges in pyproject.toml.

    python scripts/environment.py lowest .venv/lowest
    python scripts/environment.py newest .venv/newest

`lowest` is the oldest supported Python, with each dependency at exactly its lower bound. `newest`
is the newest supported Python, with the newest releases that the ranges admit. A Python that is not
on PATH is installed with micromamba.

PyTorch and Lightning are left out unless --torch is given: on Linux they bring 3 GB of CUDA, and
only training a network needs them.
"""

import argparse
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
TEST_TOOLS = ["hypothesis", "openpyxl", "polib", "pytest", "pytest-xdist"]


def supported_pythons() -> list[str]:
    admitted = SpecifierSet(PROJECT["requires-python"])
    return list(admitted.filter(f"3.{minor}" for minor in range(100)))


def at_lower_bound(requirement: Requirement) -> str:
    (bound,) = (clause.version for clause in requirement.specifier if clause.operator == ">=")
    return f"{requirement.name}=={bound}"


def find_python(version: str, prefix: Path) -> str:
    """The Python of that version on PATH, or else one that micromamba installs under `prefix`."""
    for candidate in (f"python{version}", prefix / "bin" / "python"):
        # pyenv leaves a shim on PATH that fails unless its version is selected.
        path = shutil.which(candidate)
        if path and subprocess.run([path, "--version"], capture_output=True).returncode == 0:
            return path
    if not shutil.which("micromamba"):
        raise SystemExit(f"This check needs python{version} or micromamba on PATH.")
    create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
    subprocess.run([*create, "--prefix", prefix, f"python={version}"], check=True)
    return str(prefix / "bin" / "python")


def uv(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


def build(end: str, folder: Path, with_torch: bool) -> None:
    declared = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["cluster"]]
    ranges = [Requirement(text) for text in declared if with_torch or "torch" not in text]
    if end == "lowest":
        version, requirements = supported_pythons()[0], list(map(at_lower_bound, ranges))
    else:
        version, requirements = supported_pythons()[-1], list(map(str, ranges))
    python = find_python(version, folder.with_name(f"python{version}"))
    uv("venv", "--clear", "--python", python, folder)
    uv("pip", "install", "--python", folder, *requirements, *TEST_TOOLS)
    uv("pip", "install", "--python", folder, "--no-deps", "--reinstall", ROOT)

    names = {requirement.name for requirement in ranges}
    listing = subprocess.check_output(
        [sys.executable, "-m", "uv", "--quiet", "pip", "freeze", "--python", folder], text=True
    )
    pins = [pin for pin in listing.splitlines() if pin.partition("==")[0] in names]
    print(f"The {end} versions: Python {version},", ", ".join(pins))
    if not with_torch:
        print("PyTorch and Lightning are left out.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("end", choices=["lowest", "newest"])
    parser.add_argument("folder", type=Path, help="the environment, which is made anew")
    parser.add_argument("--torch", action="store_true", help="also install PyTorch and Lightning")
    arguments = parser.parse_args()
    build(arguments.end, arguments.folder.absolute(), arguments.torch)
