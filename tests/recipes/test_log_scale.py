import numpy as np
import pandas as pd
import pytest

from minerisk import HazardRegressor
from minerisk.recipes.log_scale import LogScale

RNG = np.random.default_rng(0)
SKEWED = RNG.lognormal(size=200)
RAW = np.column_stack(
    [SKEWED, RNG.uniform(1, 2, 200), SKEWED - 1, SKEWED > 3, np.where(SKEWED > 0.5, SKEWED, 0)]
)
X, ZEROS = (RAW - RAW.mean(axis=0)) / RAW.std(axis=0), -RAW.mean(axis=0) / RAW.std(axis=0)


def test_only_graded_columns_that_are_never_negative_are_logged():
    assert LogScale.of(X, ZEROS, "skewed").columns.tolist() == [0, 4]
    assert LogScale.of(X, ZEROS, "all").columns.tolist() == [0, 1, 4]
    assert LogScale.of(X, ZEROS, "none") is LogScale.of(X, ZEROS * np.nan, "all") is None


def test_it_is_the_standardised_logarithm_of_the_value_as_measured():
    logs = np.log(SKEWED)
    scaled = LogScale.of(X, ZEROS, "skewed")(X)
    np.testing.assert_allclose(scaled[:, 0], (logs - logs.mean()) / logs.std())


@pytest.mark.filterwarnings("error")
def test_both_directions_stay_finite_and_in_order_far_out():
    scale = LogScale.of(X[:, :1], ZEROS[:1], "all")
    far = np.array([-1e30, -999, ZEROS[0], 0, 50, 1e30])
    for values in scale(far[:, None])[:, 0], scale.inverse(far):
        assert np.isfinite(values).all()
        assert (np.diff(values) >= 0).all()
    np.testing.assert_allclose(scale.inverse(scale(X[:, :1])[:, 0]), X[:, 0])


def test_auto_finds_a_power_law_and_predicts_its_mean_not_its_median():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.lognormal(0, 0.6, (1200, 2)), columns=["charge", "distance"])
    mean = 50 * rows["charge"] ** 0.8 / rows["distance"] ** 1.5
    y = mean * rng.lognormal(-0.08, 0.4, 1200)
    model = HazardRegressor().fit(rows[:200], y[:200])
    (law,) = (member for member in model.model_.blend.members if member.name == "power_law")
    blend = model.model_.blend
    own = blend.centre + blend.scale * law(blend.preparation.transform(rows[200:].to_numpy()))
    assert np.median(own / mean[200:]) == pytest.approx(1, abs=0.05)
