"""ensemble.py TABLE: what `model=auto` does, with scikit-learn and MLflow. It draws no figures.

It scores one split, and `scaled.txt` gets the seconds that this took.
"""

import sys
import time
import warnings
from pathlib import Path

import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, StackingClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.impute import IterativeImputer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

# Over five folds and the refit, as many trees as `auto` grows.
TREES = 67


def ensemble() -> Pipeline:
    """Cheaper than `auto` in two ways: it imputes once for all folds, and tunes no kernel."""
    warnings.simplefilter("ignore")
    members = {
        "forest": RandomForestClassifier(TREES, random_state=0),
        "extra_trees": ExtraTreesClassifier(TREES, max_features=0.7, random_state=0),
        "discriminant": LinearDiscriminantAnalysis(),
        "logistic": LogisticRegression(),
        "gaussian_process": GaussianProcessClassifier(optimizer=None),
    }
    stack = StackingClassifier(list(members.items()))
    return make_pipeline(IterativeImputer(random_state=0), StandardScaler(), stack)


def one_split(X: pd.DataFrame, y: pd.Series) -> float:
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.3, stratify=y, random_state=0
    )
    model = ensemble().fit(X_train, y_train)
    permutation_importance(model, X_test, y_test, n_repeats=1)
    return model.score(X_test, y_test)


if __name__ == "__main__":
    import mlflow

    table = pd.read_csv(sys.argv[1])
    hazard = table.pop("hazard")
    mlflow.set_tracking_uri("sqlite:///peer.db")
    with mlflow.start_run():
        start = time.perf_counter()
        mlflow.log_metric("accuracy", one_split(table, hazard))
        Path("scaled.txt").write_text(str(time.perf_counter() - start))
        final = ensemble().fit(table, hazard)
        mlflow.sklearn.log_model(
            final, name="model", serialization_format="pickle", pip_requirements=[]
        )
