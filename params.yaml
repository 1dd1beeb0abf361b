# For dvc.yaml. Try another value with, for example, `dvc exp run -S seed=1`.
seed: 0
splits: 50  # of the outburst table
