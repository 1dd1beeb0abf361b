# @package _global_
# What does each of ISSA's two improvements add? With both off, it is plain sparrow search.
defaults:
  - outburst_paper

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.sampler.scout_leap: true,false
      optimizer.sampler.mutation: true,false
