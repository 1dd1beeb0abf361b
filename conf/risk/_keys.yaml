# Every risk option starts from these. docs/risk-scoring.md shows them in use.
standards: null  # a table of each indicator's safest and worst values; without it, scores are relative
raises: []  # without standards, the indicators that raise the risk as they grow
lowers: []  # and those that lower it
judgements: []  # a file of pairwise judgements for each expert
sheets: []  # of a workbook of judgements; by default, every one that holds a matrix
encoding: null  # of the judgement files, if it is guessed wrongly
expert_weights: null  # how much each expert counts, such as [2,1]; equally by default
ahp_method: geometric_mean  # or eigenvector
weighting: anti_entropy  # or entropy, equal; weights from the data, for relative scores only
combination: product  # or geometric
grades: []  # the bands' names, from the safest up; low, medium and high by default
cuts: null  # the closeness at which each band above the lowest starts
spread: 0.3  # how far each weight is moved, up or down, to test the ranks
