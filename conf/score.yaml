# `minerisk score`: see docs/risk-scoring.md. risk/_keys.yaml explains the `risk.*` keys.
defaults:
  - _self_
  - data: combustion
  - imputer: mcmc
  - risk/_keys
  - optional risk: ${data}

seed: 0
output: ${workspace:}/outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
overwrite: false  # true also replaces files in `output` that minerisk did not write
