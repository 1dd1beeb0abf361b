# Keep the k best by grey relational grade, after turning round those that fall as hazard rises.
_target_: minerisk.features.GreyRelationalSelector
k: 5
orient: true
rho: 0.5
against_chance: true  # rank by how far a grade exceeds what a shuffled target gives that column
