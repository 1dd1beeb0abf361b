# Optuna's tree-structured Parzen estimator. A null budget means the model's own default.
population: null
generations: null
sampler:
  _target_: optuna.samplers.TPESampler
  constant_liar: false  # learn from scored candidates only
