# A support vector machine with a Gaussian kernel. The target is standardised, so epsilon is in
# standard deviations.
classifier: {_target_: sklearn.svm.SVC, break_ties: true}
regressor: {_target_: sklearn.svm.SVR, max_iter: 100000}  # a poor candidate could take minutes
batch_scorer: minerisk.models.svm.ScreeningSVMScorer
space:
  C: {low: 0.01, high: 1000.0, log: true}
  gamma: {low: 0.0001, high: 10.0, log: true}
regressor_space:
  epsilon: {low: 0.01, high: 0.5, log: true}
# Above `rows` rows, the budget falls with the `power` of the table's size.
budget: {population: 20, generations: 20, rows: 300, power: 0.7}
max_rows: 3000  # a fit's time grows faster than the square of its rows
logs: skewed  # skewed indicators are given as logarithms
