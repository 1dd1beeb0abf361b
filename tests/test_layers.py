import ast
from pathlib import Path

import minerisk

LAYERS = """cli sweep workflows promotion api tracking config reports persistence evaluation recipes
models search risk impute features tables"""
HYDRA_USERS = {"cli", "sweep", "config"}
OWNERS = {"mlflow": {"tracking", "promotion"}, "hydra": HYDRA_USERS, "omegaconf": HYDRA_USERS}


def imports():
    package = Path(minerisk.__file__).parent
    for path in package.glob("*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    module = getattr(node, "module", None)
                    name = f"{module}.{alias.name}" if module else alias.name
                    yield path.relative_to(package), name.split(".")


def test_imports_point_down():
    depth = {layer: index for index, layer in enumerate(LAYERS.split())}
    upward = [
        (path, name)
        for path, name in imports()
        if name[0] == "minerisk" and depth.get(name[1], len(depth)) < depth[path.parts[0]]
    ]
    assert not upward


def test_mlflow_and_hydra_stay_at_the_edges():
    strays = [
        (path, name)
        for path, name in imports()
        if name[0] in OWNERS and path.parts[0] not in OWNERS[name[0]]
    ]
    assert not strays
