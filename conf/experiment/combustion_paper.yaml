# @package _global_
# Paper 2's network, which learns the TOPSIS closeness of the synthetic sites.
defaults:
  - override /data: combustion
  - override /model: lstm

lstm_shortcut: false
metric: rmse
eval: {repeats: 10, test_size: 0.3}
model: {logs: none}  # as published
