"""inspect_table.py TABLE: a summary, and the usual checks for leaks, with scikit-learn."""

import sys

import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

table = pd.read_csv(sys.argv[1])
print(table.describe(), table.isna().sum(), table.duplicated().sum())
hazard = table.pop("hazard")
print("Neighbours agree:", (hazard == hazard.shift()).mean(), table.apply(pd.Series.autocorr))
for name in table:
    alone = cross_val_score(DecisionTreeClassifier(max_depth=3), table[[name]], hazard, cv=3)
    print(name, "alone predicts", alone.mean())
nearest = NearestNeighbors(n_neighbors=1).fit(scale(table.fillna(table.mean())))
print("Near-copies:", (nearest.kneighbors()[0] < 0.01).sum())
