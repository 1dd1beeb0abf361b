"""look_after.py JOB OLD NEW MODEL: monitors a stored forest on a grown table, or replaces it.

`monitor` tests each column for drift, scores the new rows and draws them. `promote` scores the
champion and a second stored forest on the new rows, and registers the second.
"""

import sys

import mlflow
import pandas as pd
from scipy import stats
from sklearn.metrics import classification_report

job, old, new, folder = sys.argv[1:]
trained = pd.read_csv(old)
rows = pd.read_csv(new)[len(trained) :]
hazard = rows.pop("hazard")
mlflow.set_tracking_uri("sqlite:///peer.db")
predicted = mlflow.pyfunc.load_model(folder).predict(rows)
if job == "monitor":
    import matplotlib.pyplot as plt

    with mlflow.start_run():
        for name in rows:
            mlflow.log_metric(name, stats.ks_2samp(trained[name].dropna(), rows[name].dropna())[1])
        mlflow.log_text(classification_report(hazard, predicted), "scores.txt")
        (hazard != predicted).rolling(20).mean().plot()
        mlflow.log_figure(plt.gcf(), "errors.svg")
else:
    challenger = mlflow.pyfunc.load_model(folder).predict(rows)
    print(
        stats.ttest_rel((hazard == challenger).astype(float), (hazard == predicted).astype(float))
    )
    version = mlflow.register_model(folder, "faces").version
    mlflow.MlflowClient().set_registered_model_alias("faces", "champion", version)
