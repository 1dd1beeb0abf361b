import pytest

from minerisk.config.compose import load_config
from minerisk.config.hydra_app import App
from minerisk.errors import InputError

pytestmark = pytest.mark.usefixtures("workspace")


def again(stored, *words):
    app, configs = App(words), []
    app.start_from(stored)
    app.main(configs.append)
    return configs[0]


def test_a_stored_config_comes_back_as_it_was_in_a_new_folder():
    words = ["data=combustion", "data.id=${seed}", "data.orders={色:[No,01]}", "output=old"]
    stored = load_config("train", [*words, "~model.members.linear"])
    found = again(stored)
    assert found.pop("output") != stored.pop("output")
    assert found == stored


def test_overrides_reach_the_model_and_keys_that_are_newer_than_the_run():
    stored = load_config("train", ["model=lstm", "model.regressor.shortcut=false"])
    del stored["overwrite"], stored["data"]["limits"]
    found = again(stored, "data.window=6", "data.limits=a.csv", "overwrite=true")
    assert (found["data"]["limits"], found["overwrite"]) == ("a.csv", True)
    assert found["model"]["regressor"].items() >= {"window": 6, "shortcut": False}.items()


def test_another_option_replaces_the_stored_one_whole():
    words = ["model=svm", "data=combustion", "output=same"]
    found = again(load_config("train", ["seed=3"]), *words)
    assert found == load_config("train", ["seed=3", *words])
    with pytest.raises(InputError, match="only one of them"):
        again(found, "experiment=outburst_paper")
