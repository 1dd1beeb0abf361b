import pytest
from numba import njit

from minerisk.compiled import cached_njit


def successor(x):
    return x + 1


def test_code_still_compiles_where_no_cache_can_be_kept(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    with pytest.raises(RuntimeError, match="cannot cache"):
        njit(cache=True)(successor)
    assert cached_njit()(successor)(1) == 2
