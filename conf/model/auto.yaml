# A small, varied ensemble. Each training set weighs the members by their out-of-fold predictions,
# and only those that earn a weight are kept. A member with no entry for the task sits out.
# Each sets its own penalties and lengths, so there is nothing for an optimiser to search.
defaults:
  - forest@members.forest
  - forest@members.extra_trees
  - _self_

members:
  forest:
    regressor: {max_features: 1.0}  # so that it can find sharp thresholds
    calibrate: false  # the blend is calibrated as a whole
  extra_trees:
    classifier: {extra: true, max_features: 0.7, linear_score: true}
    regressor: {extra: true, max_features: 0.7, linear_score: true}
    logs: skewed
    calibrate: false
  discriminant:
    classifier: {_target_: minerisk.models.linear.DiscriminantClassifier}
    calibrate: false
  graded_discriminant:
    classifier: {_target_: minerisk.models.linear.DiscriminantClassifier, reduced_rank: true}
    calibrate: false
  linear:
    regressor: {_target_: minerisk.models.linear.RidgeRegressor}
  logistic:
    classifier: {_target_: minerisk.models.linear.OrdinalClassifier}
    logs: skewed
    calibrate: false
  gaussian_process:
    classifier: {_target_: minerisk.models.gaussian_process.GaussianProcessClassifier, nu: 0.5, steps: 2}
    regressor: {_target_: minerisk.models.gaussian_process.GaussianProcessRegressor, nu: 2.5}
    logs: skewed
    max_rows: 1000
  power_law:
    regressor: {_target_: minerisk.models.gaussian_process.GaussianProcessRegressor, nu: 0.5, steps: 2}
    logs: all
    max_rows: 1000
