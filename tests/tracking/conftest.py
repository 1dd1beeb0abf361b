import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline, make_pipeline

from minerisk.persistence import trusted
from minerisk.tracking import Store


@dataclass(frozen=True)
class Doubler:
    """The smallest model: it has learnt to double the gas content."""

    pipeline: Pipeline
    inputs: tuple = ("瓦斯",)
    text_inputs: tuple = ()

    def predict_table(self, frame, *, explain=False):
        return pd.DataFrame({"prediction": self.pipeline.predict(frame[["瓦斯"]].to_numpy(float))})

    def example(self):
        return pd.DataFrame({"瓦斯": [1.0, np.nan]})


@pytest.fixture
def doubler(monkeypatch):
    monkeypatch.setitem(sys.modules, "toys", sys.modules[__name__])
    monkeypatch.setitem(trusted.OURS, "Doubler", "toys.Doubler")
    return Doubler(make_pipeline(SimpleImputer(), LinearRegression()).fit([[1], [3]], [2, 6]))


@pytest.fixture
def store(workspace):
    return Store.open()


@pytest.fixture
def champion(store, doubler):
    """A finished run whose model is `models:/gas@champion`."""
    with store.start_run("gas", "linear", "train") as run:
        run.log_model(doubler)
    run = store.get_run(run.id)
    store.client.create_registered_model("gas")
    version = store.client.create_model_version("gas", run.model_uri, run.id).version
    store.client.set_registered_model_alias("gas", "champion", version)
    return run
