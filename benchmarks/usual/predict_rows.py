"""predict_rows.py ROWS MODEL: prints the rows with the label that a stored model gives each."""

import sys

import mlflow.sklearn
import pandas as pd

mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
model = mlflow.sklearn.load_model(sys.argv[2])
rows = pd.read_csv(sys.argv[1])
rows.assign(prediction=model.predict(rows)).to_csv(sys.stdout, index=False)
