# @package _global_
# Paper 1's MCMC-ISSA-SVM, scored on held-out rows.
defaults:
  - override /data: outburst
  - override /imputer: mcmc
  - override /features: group4
  - override /optimizer: issa
  - override /model: svm

optimizer: {population: 20, generations: 100}
metric: accuracy
eval: {repeats: 50, test_size: 0.3, folds: 5, fewer_folds: false}
model: {logs: none}  # as published
