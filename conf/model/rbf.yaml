# Gaussian units started from k-means, with a linear read-out.
classifier: {_target_: minerisk.models.RBFClassifier, accelerator: "${accelerator}"}
regressor: {_target_: minerisk.models.RBFRegressor, accelerator: "${accelerator}"}
batch_scorer: minerisk.models.networks.scorer.StackScorer
space:
  weight_decay: {low: 0.001, high: 10.0, log: true}
  width: {low: 0.4, high: 5.0, log: true}
  hidden: {choices: [16, 32]}
budget: {population: 10, generations: 4, rows: 3000, power: 0.5}
logs: skewed  # skewed indicators are given as logarithms
