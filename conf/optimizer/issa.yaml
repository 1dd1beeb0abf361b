# Improved sparrow search. A null budget means the model's own default.
population: null
generations: null
sampler:
  _target_: minerisk.search.ISSASampler
  producers: 0.7  # share of the flock that leads
  scouts: 0.2  # share that moves a second time in each generation
  safety: 0.6  # chance that the producers forage and do not flee
  scout_leap: true  # false gives the best scout the move that it has in plain sparrow search
  mutation: true  # the t-distributed mutation of the best sparrow
