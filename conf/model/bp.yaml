# A multilayer perceptron with one hidden layer.
classifier: {_target_: minerisk.models.BPClassifier, accelerator: "${accelerator}"}
regressor: {_target_: minerisk.models.BPRegressor, accelerator: "${accelerator}"}
batch_scorer: minerisk.models.networks.scorer.StackScorer
space:
  weight_decay: {low: 0.03, high: 100.0, log: true}
  hidden: {choices: [8, 16]}
budget: {population: 10, generations: 4, rows: 3000, power: 0.5}
logs: skewed  # skewed indicators are given as logarithms
