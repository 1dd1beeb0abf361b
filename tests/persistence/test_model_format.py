import json
import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import FunctionTransformer

from minerisk import HazardClassifier
from minerisk.errors import InputError
from minerisk.persistence.model_format import load_model, save_model
from tests import synthetic


@pytest.fixture
def folder(tmp_path, doubler):
    save_model(doubler, tmp_path)
    return tmp_path


def edit_manifest(folder, **changes):
    path = folder / "minerisk.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_a_loaded_model_predicts_as_the_saved_one(folder):
    answer = load_model(folder).predict_table(pd.DataFrame({"瓦斯": [5, None]}))
    np.testing.assert_allclose(answer["prediction"], [10, 4])


def test_a_model_stored_in_the_first_format_still_loads(doubler):
    model = load_model(Path(__file__).with_name("format_1"))
    answer = model.predict_table(pd.DataFrame({"瓦斯": [5, None]}))
    np.testing.assert_allclose(answer["prediction"], [10, 4])


def test_a_newer_format_asks_for_an_upgrade(folder):
    edit_manifest(folder, format=99, sha256="laid out differently")
    with pytest.raises(InputError, match=r"has format 99.*Upgrade minerisk"):
        load_model(folder)


@pytest.mark.parametrize("name", ["minerisk.json", "state.json", "arrays.bin"])
def test_a_cut_file_is_reported_as_damage(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(InputError, match="is damaged"):
        load_model(folder)


def test_a_folder_without_a_model_says_so(tmp_path):
    with pytest.raises(InputError, match="holds no minerisk model"):
        load_model(tmp_path)


def test_other_library_versions_are_fine_while_the_answers_hold(folder):
    edit_manifest(folder, tied_to={"scikit-learn": "1.0"})
    assert load_model(folder).inputs == ("瓦斯",)


def test_a_library_that_changes_the_answers_is_refused(folder, monkeypatch):
    edit_manifest(folder, tied_to={"scikit-learn": "1.0"})
    monkeypatch.setattr(LinearRegression, "predict", lambda self, rows: rows @ self.coef_ + 0.01)
    with pytest.raises(InputError, match=r"no longer gives the answers.*scikit-learn==1\.0"):
        load_model(folder)


def test_no_message_sends_anyone_to_install_minerisk(folder, monkeypatch):
    edit_manifest(folder, libraries={"minerisk": "0.0.1", "numpy": "1.0"})
    monkeypatch.setattr(LinearRegression, "predict", lambda self, rows: rows[:, 0])
    with pytest.raises(InputError, match=r"saved with: numpy==1\.0$"):
        load_model(folder)


@pytest.mark.parametrize(("model", "tied"), [("auto", []), (GaussianNB(), ["scikit-learn"])])
def test_only_a_users_own_estimator_ties_a_model_and_saving_says_so(model, tied, tmp_path, caplog):
    frame = synthetic.classes(60)
    fitted = HazardClassifier(model=model).fit(frame.drop(columns="y"), frame["y"])
    with caplog.at_level(logging.INFO, "minerisk"):
        save_model(fitted.model_, tmp_path)
    assert list(json.loads((tmp_path / "minerisk.json").read_bytes())["tied_to"]) == tied
    assert ("sklearn" in (tmp_path / "state.json").read_text()) == bool(tied)
    assert ("only where scikit-learn can be imported" in caplog.text) == bool(tied)


def test_a_part_that_leaves_a_gap_gives_no_prediction():
    frame = synthetic.classes(60)
    X, y = frame.drop(columns="y"), frame["y"]
    fitted = HazardClassifier(model="forest", imputer=FunctionTransformer()).fit(X, y)
    with pytest.raises(InputError, match="gave NaN"):
        fitted.predict_table(X.head(1).assign(x0=np.nan))
