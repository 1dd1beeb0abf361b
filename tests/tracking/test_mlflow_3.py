"""A training run as MLflow 3's own API sees it."""

import json
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from minerisk.cli.main import main
from minerisk.config.locations import SAMPLES
from minerisk.errors import InputError
from minerisk.tracking import Store, ui_address

TRAIN = ["train", "model=linear", "imputer=mean", "optimizer=none", "eval.repeats=2", "jobs=1"]
TABLE = pd.read_csv(SAMPLES / "outburst.csv")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("mine")):
        assert main(TRAIN) == 0
        return Path.cwd()


@pytest.fixture
def trained(home, monkeypatch):
    monkeypatch.chdir(home)
    store = Store.open()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    run = store.finished_runs("train")[-1]
    found = store.client.search_logged_models([run.experiment_id], f"source_run_id = '{run.id}'")
    return store, run, found[0]


def test_a_run_has_a_logged_model_with_its_headline_scores_and_a_data_set_schema(trained):
    store, run, model = trained
    scores = {metric.key: metric.value for metric in model.metrics}
    assert "balanced_accuracy" in scores and len(scores) < 8
    assert scores.items() <= run.metrics.items()
    assert (model.status, model.name) == ("READY", run.name)
    assert store.load_model(model.model_uri).inputs == tuple(TABLE.columns[:-1])

    logged = store.client.get_run(run.id)
    assert [each.model_id for each in logged.outputs.model_outputs] == [model.model_id]
    columns = json.loads(logged.inputs.dataset_inputs[0].dataset.schema)["mlflow_colspec"]
    assert [column["name"] for column in columns] == list(TABLE.columns)


def test_the_signature_names_the_columns_and_pip_is_not_sent_for_minerisk(trained):
    import mlflow

    store, run, logged = trained
    model = mlflow.pyfunc.load_model(logged.model_uri)
    signature, answers = model.metadata.signature, model.predict(TABLE)
    assert signature.inputs.input_names() == list(TABLE.columns[:-1])
    assert signature.outputs.input_names() == list(answers.columns)
    assert set(answers["prediction"]) <= {"1", "2", "3"}
    with pytest.raises(mlflow.MlflowException, match="The model reads 'coal_damage_type'"):
        model.predict(TABLE.add_prefix("other_"))
    requirements = store.read_artifact(run, "model/requirements.txt").decode().splitlines()
    assert requirements[1:] == ["mlflow-skinny", "numpy", "pandas", "pyarrow"]


def test_mlflow_evaluates_a_classifier_with_integer_classes(trained):
    import mlflow

    store, run, logged = trained
    with mlflow.start_run(experiment_id=run.experiment_id):
        result = mlflow.models.evaluate(
            logged.model_uri,
            TABLE.assign(rock="砂岩"),
            targets="hazard",
            model_type="classifier",
            evaluators="classifier",
            model_config={"prediction_only": True},
        )
    predicted = store.load_model(run.id).predict_table(TABLE)["prediction"].astype(int)
    assert result.metrics["accuracy_score"] == (predicted == TABLE["hazard"]).mean()


def test_a_failed_runs_logged_model_is_never_used(store, doubler):
    with pytest.raises(KeyError), store.start_run("gas", "svm C=0.1", "train") as run:
        run.log_model(doubler)
        raise KeyError
    (model,) = store.client.search_logged_models([store.experiment_id("gas")])
    with pytest.raises(InputError, match="did not finish"):
        store.load_model(model.model_uri)


def test_a_link_is_printed_only_while_it_works_and_has_the_uis_port(trained, capsys):
    store, run, _ = trained
    assert not store.has_ui
    ui_address.announce(store.database, 5077)
    assert main(TRAIN) == 0
    assert "UI:     http://127.0.0.1:5077/#/experiments/" in capsys.readouterr().out
    assert main(["ui", run.id[:8]]) == 0
    assert capsys.readouterr().out == f"{store.get_run(run.id).link}\n"


def test_a_test_file_is_scored_and_logged_as_a_second_data_set(trained):
    store = trained[0]
    TABLE.assign(gas_content=TABLE["gas_content"] * 1.02)[::2].to_csv("later.csv", index=False)
    assert main([*TRAIN, "eval.test_path=later.csv", "output=tested"]) == 0
    found = json.loads(Path("tested/metrics.json").read_bytes())
    assert found["test_balanced_accuracy_low"] <= found["test_balanced_accuracy"]
    inputs = store.client.get_run(found["run_id"]).inputs.dataset_inputs
    assert {given.tags[0].value for given in inputs} == {"training", "test"}


def test_a_row_that_cannot_be_predicted_is_named_when_only_predictions_are_asked_for(trained):
    import mlflow

    model = mlflow.pyfunc.load_model(trained[2].model_uri, model_config={"prediction_only": True})
    with pytest.raises(mlflow.MlflowException, match="rows at positions 2,"):
        model.predict(TABLE[:2].reindex(range(3)))
