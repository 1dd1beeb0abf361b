"""score_sites.py TABLE [STANDARDS]: TOPSIS with pymcdm, a test of the ranks, charts and MLflow."""

import sys

import matplotlib.pyplot as plt
import mlflow
import numpy as np
import pandas as pd
from pymcdm.methods import TOPSIS
from pymcdm.normalizations import minmax_normalization
from pymcdm.weights import entropy_weights
from scipy.stats import rankdata
from sklearn.preprocessing import MinMaxScaler

sites = pd.read_csv(sys.argv[1], index_col="site")
types = np.where(sites.columns.isin(["ignition_period", "advance_speed"]), -1, 1)
matrix = sites.to_numpy(float)
if sys.argv[2:]:
    ends = pd.read_csv(sys.argv[2])[["safest", "worst"]].to_numpy().T
    scaler, weights = MinMaxScaler(clip=True).fit(ends), np.full(len(types), 1 / len(types))
    matrix = scaler.transform(matrix)
else:
    scaler, weights = MinMaxScaler().fit(matrix), entropy_weights(matrix)
topsis = TOPSIS(minmax_normalization)
closeness = topsis(matrix, weights, types, validation=False)
draws = weights * np.random.default_rng(0).uniform(0.7, 1.3, (1000, len(weights)))
ranks = [rankdata(-topsis(matrix, draw, types, validation=False)) for draw in draws]
shares = pd.DataFrame(scaler.transform(sites.to_numpy(float)) * weights, sites.index, sites.columns)
sites["closeness"] = closeness
sites[["highest", "lowest"]] = np.quantile(ranks, [0.05, 0.95], axis=0).T
ranked = sites.sort_values("closeness", ascending=False)
ranked.to_csv("ranking.csv")

top = ranked.head(15)
mlflow.set_tracking_uri("sqlite:///peer.db")
with mlflow.start_run():
    mlflow.log_artifact("ranking.csv")
    mlflow.sklearn.log_model(
        scaler, name="model", serialization_format="pickle", pip_requirements=[]
    )
    charts = {
        "ranking": top["closeness"],
        "drivers": shares.loc[top.index],
        "weights": pd.Series(weights, shares.columns),
        "stability": top[["highest", "lowest"]],
    }
    for name, values in charts.items():
        figure, axes = plt.subplots()
        values.plot.barh(ax=axes, stacked=True)
        mlflow.log_figure(figure, f"{name}.svg", save_kwargs={"bbox_inches": "tight"})
