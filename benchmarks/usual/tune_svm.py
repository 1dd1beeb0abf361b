"""Nested evaluation of a tuned SVM with Optuna, `cross_val_score` and MLflow.

It takes the cheapest way each time: random search, mean imputation once a split, and no figures.
`scaled.txt` gets the seconds that its trials took.
"""

import sys
import time
from pathlib import Path

import mlflow
import optuna
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

path, trials = sys.argv[1], int(sys.argv[2])
X = pd.read_csv(path)
y = X.pop("hazard").to_numpy()
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
filled = SimpleImputer().fit_transform(X_train)


def objective(trial: optuna.Trial) -> float:
    C = trial.suggest_float("C", 0.01, 1000, log=True)
    gamma = trial.suggest_float("gamma", 1e-4, 10, log=True)
    model = make_pipeline(StandardScaler(), SVC(C=C, gamma=gamma))
    return cross_val_score(model, filled, y_train).mean()


optuna.logging.set_verbosity(optuna.logging.ERROR)
mlflow.set_tracking_uri("sqlite:///peer.db")
with mlflow.start_run():
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(0))
    start = time.perf_counter()
    study.optimize(objective, trials)
    Path("scaled.txt").write_text(str(time.perf_counter() - start))
    best = make_pipeline(SimpleImputer(), StandardScaler(), SVC(**study.best_params))
    mlflow.log_params(study.best_params)
    mlflow.log_metric("accuracy", best.fit(X_train, y_train).score(X_test, y_test))
    mlflow.sklearn.log_model(best, name="model", serialization_format="pickle", pip_requirements=[])
