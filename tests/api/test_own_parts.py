"""The parts in docs/own-parts.md, in a new workspace, from training to serving."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.ensemble import StackingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import minerisk
from minerisk.cli.main import main
from minerisk.config.locations import SAMPLES
from minerisk.errors import InputError
from minerisk.persistence.codec import Decoder
from minerisk.persistence.own_parts import Trust, UntrustedError
from minerisk.tracking import Store
from tests import synthetic
from tests.serving import model_server

PAGE = (Path(__file__).parents[2] / "docs" / "own-parts.md").read_text("utf-8")
QUICK = ["eval.repeats=1", "eval.folds=2", "optimizer=none", "jobs=1"]
ROWS = pd.read_csv(SAMPLES / "outburst.csv")
PLAIN_GRU = """
import pytorch_lightning
import torch
from sklearn.base import BaseEstimator, RegressorMixin


class Net(pytorch_lightning.LightningModule):
    def __init__(self, width):
        super().__init__()
        self.save_hyperparameters()
        self.gru, self.head = torch.nn.GRU(width, 4, batch_first=True), torch.nn.Linear(4, 1)

    def forward(self, X):
        return self.head(self.gru(X[:, None])[0][:, -1])[:, 0]


class Plain(RegressorMixin, BaseEstimator):
    def __init__(self, with_lambda=False):
        self.with_lambda = with_lambda

    def fit(self, X, y):
        self.net_, self.link_ = Net(X.shape[1]), (lambda v: v) if self.with_lambda else None
        return self

    def predict(self, X):
        return self.net_(torch.tensor(X, dtype=torch.float32)).detach().numpy()
"""


@pytest.fixture
def own(workspace, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    Path("mlruns").mkdir()
    files = dict(re.findall(r"^`([\w/]+\.(?:py|yaml))`.*?:\n\n```\w+\n(.*?)```", PAGE, re.M | re.S))
    files |= {"plain.py": PLAIN_GRU, "conf/model/plain.yaml": "regressor: {_target_: plain.Plain}"}
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    synthetic.values(40).to_csv("values.csv", index=False)
    yield workspace
    for name in ("gru", "medians", "wolves", "plain"):
        sys.modules.pop(name, None)


def latest_model():
    store = Store.open()
    with store.model_folder(store.latest_run("train").id) as folder:
        return folder


def test_they_are_swept_promoted_and_served(own):
    sweep = "train -m model=xgboost imputer=median optimizer=gwo eval.repeats=6 eval.folds=2 jobs=1"
    assert main(sweep.split()) == 0
    assert main(["promote"]) == 0
    assert Store.open().latest_run("train").metrics["evaluations"] == 6 * 4 * 2
    model = minerisk.load_model("outburst")
    assert (model.predict(ROWS) == ROWS["hazard"]).mean() > 0.8
    request = {"dataframe_records": json.loads(ROWS.tail(3).to_json(orient="records"))}
    with (
        model_server(Store.open(), "models:/outburst@champion", cwd=own) as server,
        closing(HTTPConnection(urlsplit(server.url).netloc)) as connection,
    ):
        headers = {"Content-Type": "application/json"}
        connection.request("POST", "/invocations", json.dumps(request), headers)
        served = json.load(connection.getresponse())["predictions"]
    assert [row["verdict"] for row in served] == [*model.predict_table(ROWS.tail(3))["verdict"]]


@pytest.mark.parametrize("model", ["gru data.time=row data.window=2", "plain"])
def test_a_network_is_stored_and_predicts_in_a_new_process(own, model):
    command = f"train data.path=values.csv data.target=y model={model}"
    assert main([*command.split(), *QUICK]) == 0
    predict = [sys.executable, "-P", "-m", "minerisk", "predict", "values.csv", "-o", "out.csv"]
    subprocess.run([*predict, "--model", latest_model()], check=True)
    here = minerisk.load_model(latest_model()).predict(pd.read_csv("values.csv"))
    assert pd.read_csv("out.csv")["prediction"].to_numpy() == pytest.approx(here, rel=1e-5)


def test_what_cannot_be_stored_is_still_evaluated_but_not_promoted(own, capsys):
    command = "train data.path=values.csv data.target=y model=plain +model.regressor.with_lambda=1"
    assert main([*command.split(), *QUICK]) == 0
    assert "link_: <lambda>" in capsys.readouterr().err
    assert "rmse" in Store.open().latest_run("train").metrics
    assert main(["promote", "--force", "--reason", "test"]) == 3


def test_away_from_the_workspace_only_the_caller_can_trust_it(own, tmp_path_factory, monkeypatch):
    assert main(["train", "model=xgboost", *QUICK]) == 0
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.copytree(latest_model(), elsewhere / "model")
    monkeypatch.chdir(elsewhere)
    with pytest.raises(InputError, match=r"xgboost.*which nothing here trusts"):
        minerisk.load_model("model")
    assert len(minerisk.load_model("model", trusted=["xgboost.XGBClassifier"]).predict(ROWS)) == 50
    monkeypatch.setenv("MINERISK_TRUSTED", "xgboost.XGBClassifier")
    assert len(minerisk.load_model("model").predict(ROWS)) == 50


@pytest.mark.parametrize(
    "entry",
    [
        {"object": ["planted:Thing", None, None]},
        {"object": ["pathlib:Path", ["a"], None]},
        {"object": ["medians:BaseEstimator", None, None]},
        {"object": ["xgboost.core:DMatrix", ["file"], None]},
        {"named": "xgboost.core:DMatrix"},
        {"named": "xgboost.training:train"},
        {"named": "xgboost.dask:train"},
    ],
    ids=str,
)
def test_a_file_cannot_choose_code_to_run(own, entry):
    Path("planted.py").write_text("open('ran', 'w').close()\nclass Thing: ...")
    with pytest.raises(UntrustedError):
        Decoder(b"", Trust(["pathlib.Path"]))(entry)
    assert not Path("ran").exists()
    assert "xgboost.dask" not in sys.modules


def test_any_optuna_sampler_is_an_optimiser(own):
    Path("conf/optimizer/sobol.yaml").write_text("sampler: {_target_: optuna.samplers.QMCSampler}")
    budget = {"budget": {"population": 2, "generations": 2}, "space": {"C": {"low": 1, "high": 9}}}
    model = minerisk.HazardClassifier({"classifier": SVC(), **budget}, optimizer="sobol")
    assert minerisk.evaluate(model, ROWS, "hazard", repeats=1, jobs=1).evaluation.evaluations == 4


def test_a_part_of_the_wrong_kind_is_named(own):
    Path("conf/imputer/pca.yaml").write_text("_target_: sklearn.cluster.DBSCAN")
    with pytest.raises(InputError, match="imputer: DBSCAN has no transform method"):
        minerisk.HazardClassifier(imputer="pca").fit(ROWS, "hazard")


def test_a_stack_that_leaves_its_final_estimator_to_the_default_is_a_model():
    frame, stack = synthetic.classes(60), StackingClassifier([("svc", SVC())], cv=2)
    fitted = minerisk.HazardClassifier(stack, imputer="mean").fit(frame, "y")
    assert (fitted.predict(frame) == frame["y"]).mean() > 0.7
    with pytest.raises(InputError, match="StackingClassifier"):
        minerisk.HazardRegressor(stack).fit(synthetic.values(60), "y")


def test_parts_that_work_in_place_answer_as_those_that_copy():
    frame = synthetic.values(60)
    frame.loc[::4, "x0"] = np.nan
    answers = []
    for copy in (True, False):
        model = make_pipeline(MinMaxScaler(copy=copy), Ridge())
        fitted = minerisk.HazardRegressor(model, imputer=KNNImputer(copy=copy)).fit(frame, "y")
        answers.append(fitted.predict_table(frame))
    pd.testing.assert_frame_equal(*answers)


def test_an_imputer_that_fills_in_place_leaves_a_sites_verdict_alone(own):
    sites = pd.read_csv(SAMPLES / "combustion.csv")
    sites.iloc[::2, 1] = np.nan
    sites.to_csv("sites.csv", index=False)
    for copy in ("true", "false"):
        Path(f"conf/imputer/copy_{copy}.yaml").write_text(
            f"{{_target_: sklearn.impute.KNNImputer, copy: {copy}}}"
        )
        line = f"score data.path=sites.csv risk=combustion imputer=copy_{copy} output=o{copy}"
        assert main(line.split()) == 0
    pd.testing.assert_frame_equal(
        *(pd.read_csv(f"o{copy}/ranking.csv") for copy in ("true", "false"))
    )


def test_an_edit_to_an_imputer_is_noticed_though_the_last_column_is_unused(own):
    assert main(["train", "model=svm", "features=grey", "imputer=median", *QUICK]) == 0
    assert not minerisk.load_model(latest_model()).model_.blend.preparation.kept[-1]
    source = Path("medians.py")
    source.write_text(source.read_text().replace("self.medians_, X)", "0.0, X)"))
    del sys.modules["medians"]
    with pytest.raises(InputError, match="no longer gives the answers"):
        minerisk.load_model(latest_model())


def test_a_part_that_is_a_dataclass_keeps_what_it_learned(own):
    source = Path("medians.py")
    decorated = "from dataclasses import dataclass\n@dataclass\nclass "
    source.write_text(source.read_text().replace("class ", decorated))
    assert main(["train", "model=linear", "imputer=median", *QUICK]) == 0
    assert minerisk.load_model(latest_model()).predict_table(ROWS)["prediction"].notna().all()


class Centroids(BaseEstimator):
    """No mixin says that it is a classifier, and its classes run from the last to the first."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)[::-1].astype(float)
        self.centres_ = np.array([X[y == code].mean(axis=0) for code in self.classes_])
        return self

    def decision_function(self, X):
        return -np.square(X[:, None] - self.centres_).sum(axis=2)

    def predict(self, X):
        return self.classes_[self.decision_function(X).argmax(axis=1)]


class OneColumn(LogisticRegression):
    def decision_function(self, X):
        return super().decision_function(X).reshape(-1, 1)

    def predict(self, X):
        return self.classes_[(self.decision_function(X)[:, 0] > 0).astype(int)]


@pytest.mark.parametrize("part", [Centroids(), OneColumn()])
def test_scores_go_to_the_classes_that_the_estimator_means(part):
    frame = synthetic.classes(80, noise=0.1)
    fitted = minerisk.HazardClassifier(part, imputer="mean").fit(frame, "y")
    assert (fitted.predict(frame) == frame["y"]).mean() > 0.8


@pytest.mark.parametrize("n_classes", [3, 4])
def test_scores_for_pairs_of_classes_are_refused_where_they_cannot_be_switched_off(n_classes):
    X = synthetic.values(60).drop(columns="y")
    search = GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]}, cv=2)
    with pytest.raises(InputError, match="GridSearchCV do not go with its classes"):
        minerisk.HazardClassifier(search, imputer="mean").fit(X, pd.qcut(X["x0"], n_classes, False))


class ByPosition(SelectKBest):
    def get_support(self, indices=True):
        return np.argsort(self.scores_)


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (
            {"imputer": make_pipeline(MinMaxScaler(), KNNImputer())},
            "changes cells that are no gaps",
        ),
        ({"features": ByPosition(k=1)}, "a bool for each column"),
    ],
)
def test_a_step_that_breaks_its_contract_is_refused(part, cause):
    with pytest.raises(InputError, match=cause):
        minerisk.HazardClassifier("linear", **part).fit(synthetic.classes(60), "y")
