import numpy as np

from minerisk.impute import MCMCImputer, NeighbourImputer


def test_a_wide_table_is_filled_from_related_columns_wherever_they_lie():
    rng = np.random.default_rng(0)
    truth = np.tile(rng.normal(size=(80, 30)), 3) + 0.1 * rng.normal(size=(80, 90))
    gaps = rng.random(truth.shape) < 0.05
    table = np.where(gaps, np.nan, truth)
    imputer = MCMCImputer(random_state=0).fit(table)
    assert sorted(np.concatenate([columns for columns, _ in imputer.blocks_])) == list(range(90))
    assert np.median(np.abs(imputer.transform(table) - truth)[gaps]) < 0.15
    drawn = imputer.multiple_impute(table, 2)
    assert ((drawn[0] != drawn[1]) <= gaps).all()
    assert np.median(np.abs(drawn - truth)[:, gaps]) < 0.25
    assert imputer.r_hat_.max() < 1.2


def test_a_long_table_keeps_few_neighbours_but_all_values_of_a_scarce_column():
    x = np.arange(20_000.0)
    table = np.column_stack([x, np.where(x % 1000 == 7, x, np.nan)])
    imputer = NeighbourImputer(neighbours=1).fit(table)
    assert len(imputer.fill_.donors) <= 2020
    np.testing.assert_allclose(imputer.transform(table[10::1000])[:, 1], x[7::1000], atol=0.1)
