import json
import warnings
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.base import BaseEstimator, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from minerisk.errors import InputError
from minerisk.persistence import codec, trusted

X = np.random.default_rng(0).uniform(1, 2, (45, 6))
CLASSES = np.argsort(np.argsort(X[:, 0])) // 15


def round_trip(value):
    tree, data = codec.encode(value)
    return codec.Decoder(data)(json.loads(json.dumps(tree, allow_nan=False)))


def listed_estimators():
    for name in trusted.LIBRARIES:
        kind = trusted.resolve(name)
        if isinstance(kind, type) and issubclass(kind, BaseEstimator) and "._" not in name:
            yield kind


def small(kind):
    inner = LogisticRegression() if "Classifier" in kind.__name__ else Ridge()
    wanted = {
        "estimator": inner,
        "estimators": [("inner", inner)],
        "steps": [("scale", StandardScaler()), ("inner", inner)],
        "transformers": [("scale", StandardScaler(), slice(0, 2))],
        "transformer_list": [("scale", StandardScaler())],
        "n_estimators": 3,
        "max_iter": 5,
        "min_samples": 10,
        "max_subpopulation": 20,
    }
    names = kind._get_param_names()
    return kind(**{name: value for name, value in wanted.items() if name in names})


def answers(estimator, rows):
    methods = ("predict", "predict_proba", "transform")
    found = [getattr(estimator, name)(rows) for name in methods if hasattr(estimator, name)]
    return [each.toarray() if hasattr(each, "toarray") else each for each in found]


# These take a vector or a kernel matrix, and are covered as parts of the others.
PARTS = {"IsotonicRegression", "KernelCenterer", "LabelBinarizer", "LabelEncoder"}
ESTIMATORS = [small(kind) for kind in listed_estimators() if kind.__name__ not in PARTS] + [
    GaussianProcessRegressor(kernels.Matern() * 2 + kernels.WhiteKernel()),
    GradientBoostingRegressor(loss="huber", n_estimators=3),
    KNeighborsRegressor(algorithm="ball_tree", p=3),
    SGDClassifier(loss="log_loss"),
    TransformedTargetRegressor(func=np.log1p, inverse_func=np.expm1),
    trusted.resolve("sklearn.CalibratedClassifierCV")(method="isotonic"),
    trusted.resolve("sklearn.IterativeImputer")(ExtraTreesRegressor(2), max_iter=1),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_every_listed_estimator_answers_the_same_after_a_round_trip(estimator):
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(X, CLASSES if is_classifier(estimator) else X.sum(axis=1))
        np.testing.assert_equal(answers(round_trip(estimator), X[:9]), answers(estimator, X[:9]))


def test_every_listed_name_resolves_to_a_thing_that_is_stored_under_a_name():
    for name in trusted.OURS | trusted.LIBRARIES:
        assert trusted.stored_name(trusted.resolve(name)), name


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(st.text() | st.integers() | st.just("array"), inner)
    ),
    max_leaves=8,
)


@given(values)
def test_plain_values_keep_their_types(value):
    assert repr(round_trip(value)) == repr(value)


@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_arrays_keep_their_values_type_and_layout(array):
    copy = round_trip(array.T)
    assert (copy.dtype, copy.shape) == (array.dtype, array.T.shape)
    assert copy.tobytes() == array.T.tobytes()
    assert copy.flags.f_contiguous and copy.flags.writeable


def test_an_unlisted_part_is_named_with_its_place():
    recipe = make_pipeline(FunctionTransformer(lambda rows: rows), Ridge())
    with pytest.raises(InputError, match=r"model\.steps\.func: <lambda>"):
        codec.encode(recipe)


def test_a_subclass_does_not_pass_for_its_listed_namesake():
    with pytest.raises(InputError, match="Ridge is not defined at the top"):
        codec.encode(type("Ridge", (Ridge,), {})())


@pytest.mark.parametrize(
    "entry", [{"object": ["pathlib.Path", ["a"], None]}, {"named": "numpy.load"}]
)
def test_a_name_outside_the_list_is_refused(entry):
    with pytest.raises(ValueError, match="does not trust"):
        codec.Decoder(b"")(entry)


def test_a_listed_function_is_never_called_as_a_constructor():
    with pytest.raises(ValueError, match="not a class"):
        codec.Decoder(b"")({"object": ["numpy.exp", [1], None]})


def test_array_bytes_are_never_read_as_objects():
    with pytest.raises(ValueError, match="OBJECT"):
        codec.Decoder(bytes(8))({"array": ["|O", [1], "C", 0]})


@dataclass(frozen=True)
class Before:
    depth: float


@dataclass(frozen=True)
class After:
    depth: float
    notes: list = field(default_factory=list)


def test_a_class_that_has_moved_and_gained_a_field_still_loads(monkeypatch, request):
    monkeypatch.setattr(trusted, "import_module", lambda _: request.module)
    monkeypatch.setitem(trusted.OURS, "Seam", "old.Before")
    tree, data = codec.encode(Before(480.0))
    monkeypatch.setitem(trusted.OURS, "Seam", "new.After")
    assert codec.Decoder(data)(tree) == After(480.0, [])


def test_the_pandas_values_that_users_parts_keep():
    frame = pd.DataFrame({"瓦斯": [1.5, np.nan], 3: ["a", "b"]}, index=[7, 2])
    pd.testing.assert_frame_equal(round_trip(frame), frame)
    pd.testing.assert_series_equal(round_trip(frame["瓦斯"]), frame["瓦斯"])
