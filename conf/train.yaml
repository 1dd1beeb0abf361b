# `minerisk train`. docs/configuration.md explains every key.
defaults:
  - _self_
  - data: outburst
  - imputer: mcmc
  - features: all
  - optimizer: issa
  - model: auto
  - optional risk: ${data}
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

eval:
  repeats: null  # by the table's size: 50 for up to 300 rows; 1 for time-ordered rows
  test_size: 0.3
  folds: 5
  fewer_folds: true  # tune on fewer folds when a class has fewer rows than that
  unseen_groups: true  # with data.group and data.time, false tests later rows of the same groups
  test_path: null  # a labelled file on which the final model is also scored
metric: null  # balanced_accuracy for classes, rmse for numbers
miss_cost: null  # how much worse a missed hazard is than a false alarm; null weighs by rarity
coverage: 0.9  # the level of the conformal sets and intervals
seed: 0
jobs: -1  # cores; -1 is all of them
accelerator: cpu
lstm_shortcut: true  # a linear path from the LSTM's window to its output
studies: false  # also keep every search in Optuna's own storage
rerun: false  # in a sweep, also run the jobs that have finished before
output: ${workspace:}/outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
overwrite: false  # also replace files in output that minerisk did not write

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${output}
    subdir: ""  # of each job; by default its swept values, such as model=svm,seed=1
