"""train_forest.py TABLE FOLDER: stores an imputer and a 200-tree forest with mlflow.sklearn."""

import sys

import mlflow.sklearn
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

table = pd.read_csv(sys.argv[1])
hazard = table.pop("hazard")
model = make_pipeline(SimpleImputer(), RandomForestClassifier(200, random_state=0))
model.fit(table, hazard)
mlflow.sklearn.save_model(model, sys.argv[2], serialization_format="pickle", pip_requirements=[])
