"""What every imputer in conf/imputer promises."""

import subprocess
import sys

import numpy as np
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf
from sklearn.utils.estimator_checks import check_estimator

from minerisk.errors import InputError
from minerisk.impute import ForestImputer, GapSampler, MCMCImputer, NeighbourImputer
from minerisk.persistence.codec import Decoder, encode

nan = np.nan


@pytest.fixture(params=["mcmc", "mean", "knn", "forest"])
def imputer(request, pytestconfig):
    built = instantiate(
        OmegaConf.load(pytestconfig.rootpath / f"conf/imputer/{request.param}.yaml")
    )
    return built.set_params(random_state=0) if "random_state" in built.get_params() else built


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [MCMCImputer, NeighbourImputer, ForestImputer, GapSampler])
def test_default_estimators_pass_scikit_learn_checks(kind):
    check_estimator(kind())


@pytest.mark.parametrize(
    "table",
    [
        [[1, nan, 2], [2, nan, nan], [3, nan, 7], [nan, nan, 8]],
        [[0.1, 1], [0.1, 2], [nan, 4], [0.1, nan]],
        [[1, nan], [2, nan], [3, 5]],
        [[1, nan], [2, nan], [nan, 5], [nan, 7]],
        [[1, 2], [nan, nan], [3, 5]],
        [[1, nan, 3]],
        [[1], [nan], [3]],
        [[nan, nan], [nan, nan]],
    ],
    ids=["empty", "constant", "one value", "never together", "blank", "one row", "lone", "nothing"],
)
def test_awkward_tables_keep_their_shape_and_known_cells(imputer, table):
    table = np.array(table, float)
    sampler = GapSampler(imputer, random_state=0).fit(table)
    known = ~np.isnan(table)
    for filled in (sampler.transform(table), *sampler.sample(table)):
        assert filled.shape == table.shape
        assert np.isfinite(filled).all()
        np.testing.assert_array_equal(filled[known], table[known])


def test_a_row_is_filled_the_same_alone_as_in_a_batch(imputer, outburst):
    new = np.where(np.random.default_rng(1).random(outburst.shape) < 0.6, nan, outburst)
    sampler = GapSampler(imputer, random_state=0).fit(outburst)
    fills, draws = sampler.transform(new), sampler.sample(np.asfortranarray(new))
    for i in range(0, len(new), 2):
        np.testing.assert_array_equal(sampler.transform(new[[i]])[0], fills[i])
        np.testing.assert_array_equal(sampler.sample(new[[i]])[:, 0], draws[:, i])


def test_a_positive_column_near_zero_gets_no_negative_fill(imputer):
    table = np.array([[1, 0.0], [2, 0.0], [3, 1.1], [4, 2.0], [5, 3.1], [6, 3.9], [-9, nan]])
    sampler = GapSampler(imputer, random_state=0).fit(table)
    assert sampler.transform(table)[-1, 1] >= 0
    assert sampler.sample(table)[:, -1, 1].min() >= 0


def test_the_input_is_left_alone(imputer, outburst):
    before = outburst.copy()
    GapSampler(imputer).fit(outburst).sample(outburst)
    np.testing.assert_array_equal(outburst, before)


def test_fills_follow_a_change_of_units(imputer, linked):
    _, table = linked(40, 4)
    units = np.array([2.0**-20, 1, 2.0**20, 8])
    plain = imputer.fit_transform(table)
    np.testing.assert_allclose(imputer.fit_transform(table * units) / units, plain, atol=1e-9)


@pytest.mark.parametrize("kind", [MCMCImputer, NeighbourImputer, ForestImputer])
@pytest.mark.parametrize("share", [0.0, 0.15], ids=["complete", "gappy"])
def test_new_gaps_are_filled_far_better_than_by_the_mean(kind, share, linked):
    imputer = kind() if kind is NeighbourImputer else kind(random_state=0)
    imputer.fit(linked(200, 4, share)[1])
    full, new = linked(400, 4, seed=1)
    errors = (imputer.transform(new) - full)[np.isnan(new)]
    assert errors.std() < 0.65 * full.std()


def test_a_fitted_imputer_is_stored_without_pickle(imputer, outburst):
    sampler = GapSampler(imputer, random_state=0).fit(outburst)
    tree, arrays = encode(sampler)
    stored = Decoder(arrays)(tree)
    np.testing.assert_array_equal(stored.sample(outburst), sampler.sample(outburst))


def test_a_table_without_gaps_never_loads_numba():
    script = (
        "import sys, numpy as np; from minerisk.impute import GapSampler;"
        "GapSampler().fit(np.eye(4)).sample([[np.nan, 0, 1, np.nan]]);"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("estimator", "key"),
    [
        (MCMCImputer(ridge=-1), "ridge"),
        (MCMCImputer(ridge="small"), "ridge"),
        (MCMCImputer(chains=0), "chains"),
        (MCMCImputer(steps=2), "steps"),
        (MCMCImputer(bounds=(1, 0)), "bounds"),
        (MCMCImputer(bounds=([0, 0], 1)), "bounds"),
        (MCMCImputer(bounds=3), "bounds"),
        (NeighbourImputer(neighbours=0), "neighbours"),
        (ForestImputer(trees=1.5), "trees"),
        (ForestImputer(rounds=0), "rounds"),
        (GapSampler(draws=0), "draws"),
    ],
)
def test_a_bad_setting_is_named(estimator, key, outburst):
    with pytest.raises(InputError, match=f"^{key} must be"):
        estimator.fit(outburst)
