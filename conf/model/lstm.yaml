# An LSTM over the last data.window rows.
classifier: {_target_: minerisk.models.LSTMClassifier, accelerator: "${accelerator}", window: "${data.window}", shortcut: "${lstm_shortcut}"}
regressor: {_target_: minerisk.models.LSTMRegressor, accelerator: "${accelerator}", window: "${data.window}", shortcut: "${lstm_shortcut}"}
batch_scorer: minerisk.models.networks.scorer.StackScorer
space:
  weight_decay: {low: 0.03, high: 300.0, log: true}
  hidden: {choices: [8, 16]}
budget: {population: 10, generations: 4, rows: 3000, power: 0.5}
logs: skewed  # skewed indicators are given as logarithms
