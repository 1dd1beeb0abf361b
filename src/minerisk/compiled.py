"""Numba's `njit`, with its cache wherever one can be kept."""

from collections.abc import Callable
from typing import Any

from numba import njit


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # Nowhere to write, as in a read-only install with no home folder.
            return njit(**options)(function)

    return decorate
