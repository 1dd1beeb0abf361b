import numpy as np
import pytest
from sklearn.svm import SVC

from minerisk.errors import SettingError
from minerisk.estimators import is_setting_error, require_between, require_count
from minerisk.models.forest import ForestClassifier


@pytest.mark.parametrize("value", [True, 2.0, "3", None, 0])
def test_a_count_is_a_whole_number_and_nothing_like_one(value):
    require_count("chains", np.int64(3))
    with pytest.raises(SettingError, match="chains must be a whole number from 1 up"):
        require_count("chains", value)


@pytest.mark.parametrize("value", [-0.1, np.nan, np.inf, "high"])
def test_a_range_holds_its_ends_and_only_finite_numbers(value):
    require_between("eta", 0, 0)
    with pytest.raises(SettingError, match="eta must be a number from 0 up"):
        require_between("eta", value, 0)


@pytest.mark.parametrize(
    ("estimator", "y", "setting"),
    [(SVC(C=-1), [0, 1], True), (ForestClassifier(0), [0, 1], True), (SVC(), [0, 0], False)],
)
def test_a_wrong_setting_is_told_from_unfit_rows(estimator, y, setting):
    with pytest.raises(ValueError, match=r"must be|has to be") as caught:
        estimator.fit([[0.0], [1.0]], y)
    assert is_setting_error(caught.value) == setting
