import ast
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import minerisk

PACKAGE = Path(minerisk.__file__).parent
LAYERS = """cli sweep workflows promotion monitoring api tracking config reports
persistence evaluation recipes models search risk impute features inference tables"""
HYDRA_USERS = {"cli", "sweep", "config"}
OWNERS = {"mlflow": {"tracking", "promotion"}, "hydra": HYDRA_USERS, "omegaconf": HYDRA_USERS}


def module_of(path):
    return ".".join(path.with_suffix("").parts)


@cache
def imports():
    found = []
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    module = getattr(node, "module", None)
                    name = f"{module}.{alias.name}" if module else alias.name
                    found.append((path.relative_to(PACKAGE), name.split(".")))
    return found


def test_imports_point_down():
    depth = {layer: index for index, layer in enumerate(LAYERS.split())}
    upward = [
        (path, name)
        for path, name in imports()
        if name[0] == "minerisk"
        and path != Path("__init__.py")
        and path != Path("__main__.py")
        and depth.get(name[1], len(depth)) < depth.get(path.parts[0], len(depth))
    ]
    assert not upward


def test_mlflow_and_hydra_stay_at_the_edges():
    strays = [
        (path, name)
        for path, name in imports()
        if name[0] in OWNERS and path.parts[0] not in OWNERS[name[0]]
    ]
    assert not strays


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    modules = {module_of(path.relative_to(PACKAGE)) for path in PACKAGE.rglob("*.py")}
    needs = {}
    for path, name in imports():
        candidates = (".".join(name[1:]), ".".join(name[1:-1]), ".".join([*name[1:-1], "__init__"]))
        if name[0] == "minerisk" and (
            found := next(filter(modules.__contains__, candidates), None)
        ):
            needs.setdefault(module_of(path), set()).add(found)
    # The top-level names are imported on first use, and only the version is taken from there.
    needs.pop("__init__")
    assert len(list(TopologicalSorter(needs).static_order())) > 100


def test_the_package_holds_no_mocks():
    assert not [path for path, name in imports() if name[0] in ("unittest", "mock")]
