"""No model, new or stored, clears a hazardous row for a value that it has no grounds to judge."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk.config.locations import SAMPLES, group_options
from tests import synthetic


def assert_guarded(model, rows, training):
    """`rows` are hazardous. Each indicator in turn goes far out, or holds a no-data code."""
    for name, highest in training.select_dtypes("number").max().items():
        cells = [highest, 2 * highest, 5 * highest, 100 * highest, -999, -9999, 9999.9, -3.4e38]
        table = model.predict_table(pd.concat([rows.assign(**{name: cell}) for cell in cells]))
        by_cell = (len(cells), len(rows))
        assert "clear" not in table["verdict"].to_numpy().reshape(by_cell)[1:], name
        predicted = table["prediction"].to_numpy(float).reshape(by_cell)
        assert (predicted[1:4] >= predicted[0] - 1e-9).all(), name


@pytest.mark.parametrize("name", group_options("model"))
def test_classes(name):
    frame = pd.read_csv(SAMPLES / "outburst.csv")
    model = minerisk.HazardClassifier(name, optimizer="none", folds=2).fit(frame, "hazard")
    assert_guarded(model, frame[frame["hazard"] > 1], frame.drop(columns="hazard"))


@pytest.mark.parametrize("name", group_options("model"))
def test_numbers(name):
    frame, limits = synthetic.values(60), pd.DataFrame({"indicator": ["y"], "at_or_above": [0.5]})
    model = minerisk.HazardRegressor(name, optimizer="none", folds=2, limits=limits).fit(frame, "y")
    assert_guarded(model, frame[frame["y"] >= 0.5], frame.drop(columns="y"))


def test_models_of_the_first_release_gain_the_guard_and_the_verdict(workspace):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored" / "format_1.zip")
    frame = pd.read_csv("classes.csv")
    for answers in Path("answers").glob("*.classes.csv"):
        model = minerisk.load_model(answers.name.split(".")[1])
        assert_guarded(model, frame[frame["y"] == 1], frame.drop(columns="y"))
        if "dummy" not in answers.name:
            safe = model.predict_table(frame[frame["y"] == 0])
            assert np.mean(safe["verdict"] == "clear") > 0.5, answers.name
