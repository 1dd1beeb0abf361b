import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose

from minerisk.errors import InputError
from minerisk.risk import Hierarchy, TopsisScorer, ahp_weights, pool_judgements

AHPY = json.loads(Path(__file__).with_name("hierarchies.json").read_text())["cases"]


def from_pairs(pairs):
    names = sorted({name for pair in pairs for name in pair[:2]})
    matrix = pd.DataFrame(nan, names, names)
    for row, column, judgement in pairs:
        matrix.loc[row, column] = judgement
    return ahp_weights(matrix, method="eigenvector")


def test_eigenvector_weights_match_the_reference(ahp_case):
    judged = ahp_weights(ahp_case["matrix"], method="eigenvector")
    assert_allclose(judged.weights, ahp_case["weights_eigenvector"], atol=1e-9)
    assert_allclose(pool_judgements([judged, judged]).weights, judged.weights)


@pytest.mark.parametrize("case", AHPY, ids=range(len(AHPY)))
def test_hierarchical_weights_agree_with_ahpy(case):
    groups = {name: from_pairs(pairs) for name, pairs in case["groups"].items()}
    weights = Hierarchy(from_pairs(case["top"]), groups).weights
    assert weights == pytest.approx(case["weights"], abs=1e-7)


def test_the_scorer_keeps_the_method_of_its_judgements():
    judged = from_pairs(AHPY[0]["top"])
    scorer = TopsisScorer(judgements=judged, weighting="equal").fit(np.eye(len(judged.names)))
    assert_allclose([scorer.weights_, scorer.judged().weights], [judged.weights] * 2)


def test_the_whole_hierarchys_consistency_weighs_each_matrix_by_its_group():
    top = ahp_weights([[1, 2, 2], [nan, 1, 1], [nan, nan, 1]], ["A", "B", "c"])
    within = ahp_weights([[1, 3, 5], [nan, 1, 3], [nan, nan, 1]], ["a1", "a2", "a3"])
    pair = ahp_weights([[1, 9], [nan, 1]], ["b1", "b2"])
    # A has half of the weight and the only inconsistency; a pair has no random index.
    expected = 0.5 * 0.019256 / (0.58 + 0.5 * 0.58)
    hierarchy = Hierarchy(top, {"A": within, "B": pair})
    assert hierarchy.consistency_ratio == pytest.approx(expected, rel=1e-4)
    assert Hierarchy(within).consistency_ratio == within.consistency_ratio
    assert hierarchy.among(["b1", "c"]).weights == pytest.approx({"b1": 0.5, "c": 0.5})


def test_an_expert_who_counts_double_is_as_two_experts():
    one, other = (ahp_weights([[1, times], [nan, 1]]) for times in (8, 1))
    assert_allclose(pool_judgements([one, other], [2, 1]).weights, [0.8, 0.2])


def test_an_indicator_belongs_to_one_group():
    top, within = (ahp_weights(np.ones((2, 2)), list(names)) for names in ("AB", "xy"))
    with pytest.raises(InputError, match="'x', 'y' is judged in more than one group"):
        Hierarchy(top, {"A": within, "B": within})
