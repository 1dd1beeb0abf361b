"""The two pyproject.toml files, the lock and the advice on installing agree."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
WHOLE, LIGHT = (
    tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
    for folder in (ROOT, ROOT / "predict")
)
# `pip install minerisk`, or a pin of it, would fetch a stranger's package from PyPI.
BY_NAME = re.compile(r"""pip install( -\S+)* ["']?minerisk(?![-/\w])|minerisk ?[=>]=""")


def test_the_light_install_has_the_same_ranges_as_the_whole():
    serving = [text.replace("-skinny", "") for text in LIGHT["optional-dependencies"]["serve"]]
    assert {*LIGHT["dependencies"], *serving} <= {*WHOLE["dependencies"]}
    for key in ("name", "requires-python", "scripts", "license"):
        assert LIGHT[key] == WHOLE[key]


def test_the_lock_pins_every_dependency_within_its_range():
    pins = re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
    locked = {canonicalize_name(name): version for name, version in pins}
    for declared in (WHOLE["dependencies"], *WHOLE["optional-dependencies"].values()):
        for requirement in map(Requirement, declared):
            if not requirement.marker:
                assert locked[canonicalize_name(requirement.name)] in requirement.specifier


@pytest.mark.parametrize("pattern", ["*.md", "docs/*.md", "src/**/*.py", "src/**/*.toml"])
def test_nothing_sends_a_user_to_pypi_for_minerisk(pattern):
    files = list(ROOT.glob(pattern))
    assert files
    assert [file.name for file in files if BY_NAME.search(file.read_text("utf-8"))] == []
