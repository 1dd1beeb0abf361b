"""Serves a stored model as `mlflow models serve` does, for tests and benchmarks."""

from minerisk.tracking.server import model_server

__all__ = ["model_server"]
