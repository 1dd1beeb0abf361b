# The best threshold rule on one indicator.
classifier: {_target_: minerisk.models.threshold.ThresholdClassifier}
regressor: {_target_: minerisk.models.threshold.ThresholdRegressor}
