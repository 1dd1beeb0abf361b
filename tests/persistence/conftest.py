import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline, make_pipeline

from minerisk.persistence import trusted


@dataclass(frozen=True)
class Doubler:
    """The smallest model: it has learnt to double the gas content."""

    pipeline: Pipeline
    inputs: tuple = ("瓦斯",)
    text_inputs: tuple = ()

    def answers(self, frame, *, explain=False):
        return {"prediction": self.pipeline.predict(frame[["瓦斯"]].to_numpy(float))}

    def predict_table(self, frame, *, explain=False):
        return pd.DataFrame(self.answers(frame))

    def example(self):
        return pd.DataFrame({"瓦斯": [1.0, np.nan]})


@pytest.fixture
def doubler(monkeypatch):
    monkeypatch.setitem(sys.modules, "toys", sys.modules[__name__])
    monkeypatch.setitem(trusted.OURS, "Doubler", "toys.Doubler")
    return Doubler(make_pipeline(SimpleImputer(), LinearRegression()).fit([[1], [3]], [2, 6]))
