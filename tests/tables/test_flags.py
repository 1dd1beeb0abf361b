import numpy as np
import pytest

from minerisk.tables.flags import flagged_names
from minerisk.tables.verdicts import worded


@pytest.mark.parametrize("n_names", [0, 1, 8, 9, 17, 70])
@pytest.mark.parametrize("share", [0, 0.05, 0.6])
def test_each_row_gets_its_own_flagged_names_in_order(n_names, share):
    flags = np.random.default_rng(n_names).random((200, n_names)) < share
    names = np.array([f"瓦斯{n}" for n in range(n_names)], object)
    expected = ["; ".join(names[row]) for row in flags]
    assert flagged_names(flags, list(names)).array().tolist() == expected
    assert worded(len(flags), dict(zip(names, flags.T, strict=True))).array().tolist() == expected
