"""Hazard models for coal mines, with scores that can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minerisk.api.estimators import HazardClassifier, HazardRegressor
    from minerisk.api.predictor import load_model
    from minerisk.api.result import compare, evaluate

__version__ = "0.2.0"
__all__ = ["HazardClassifier", "HazardRegressor", "compare", "evaluate", "load_model"]

# Imported on first use, so that `minerisk --help` does not wait for scikit-learn.
_MODULES = {
    "HazardClassifier": "estimators",
    "HazardRegressor": "estimators",
    "compare": "result",
    "evaluate": "result",
    "load_model": "predictor",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'minerisk' has no attribute {name!r}")
    return getattr(import_module(f"minerisk.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
