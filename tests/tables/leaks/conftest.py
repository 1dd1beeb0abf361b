from pathlib import Path

import numpy as np
import pytest

from minerisk.tables import DataSpec, build_dataset, load_table, table_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def build():
    def make(frame, limits=None, **keys):
        return build_dataset(table_of(frame), DataSpec(target="y", **keys), limits)

    return make


@pytest.fixture
def case():
    """One of the synthetic files here, whose target is its last column unless one is named."""

    def load(name, **keys):
        table = load_table(DataSpec(path=Path(__file__).parent / "files" / name))
        return build_dataset(table, DataSpec(**{"target": table.frame.columns[-1]} | keys))

    return load
