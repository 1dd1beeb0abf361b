import numpy as np

from minerisk.recipes.drivers import drivers

TYPICAL, KEPT, NAMES = np.zeros(2), np.ones(2, bool), ["gas", "depth"]


def test_rounding_error_is_no_driver():
    def constant(rows):
        return (0.3 + rows[:, 0]) - rows[:, 0]

    X = np.array([[0.1, 1.0]])
    assert constant(X) != constant(0 * X)
    assert drivers(constant, X, TYPICAL, KEPT, NAMES) == [""]


def test_effects_on_a_target_in_tiny_units_are_named_strongest_first():
    found = drivers(lambda rows: rows @ [1e-15, -3e-15], np.ones((1, 2)), TYPICAL, KEPT, NAMES)
    assert found == ["depth -3e-15; gas +1e-15"]
