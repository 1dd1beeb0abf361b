# `minerisk imputers`: see docs/gaps-and-features.md.
defaults:
  - _self_
  - data: outburst
  - imputer@imputers.mcmc: mcmc
  - imputer@imputers.mean: mean
  - imputer@imputers.knn: knn
  - imputer@imputers.forest: forest

hide: 0.1  # the share of each column's known cells hidden in each repeat
repeats: null  # by the table's size: 30 for up to 333 rows, down to 2
seed: 0
output: ${workspace:}/outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
overwrite: false  # also replace files in output that minerisk did not write
