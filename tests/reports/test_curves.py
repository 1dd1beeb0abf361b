import numpy as np
import pandas as pd
import pytest

from minerisk import HazardRegressor
from minerisk.evaluation.response import responses


def test_a_linear_models_response_is_its_slope():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["gas", "depth"])
    fitted = HazardRegressor(model="linear", imputer="mean", optimizer="none")
    model = fitted.fit(X, 3 * X["gas"] - X["depth"]).model_
    values, outputs = responses(model, X.to_numpy(), [1, 0])
    slopes = np.diff(outputs) / np.diff(values)
    assert slopes == pytest.approx(np.repeat([[-1], [3]], 11, axis=1), abs=0.1)
