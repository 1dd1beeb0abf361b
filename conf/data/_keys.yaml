# Every data option starts from these. docs/tables.md explains them.
name: null  # of the experiment and the registered model; the file's name by default
path: ???
target: null
task: null  # classification or regression; inferred by default
id: null
ignore: []
columns: null
levels: null  # class labels, from the safest to the most dangerous
danger: null  # for a numeric target, high or low
limits: null  # a table of the mine's critical values
group: null
time: null  # a column, row (file order) or none
window: 1
horizon: null
persistence: null
sheet: null
encoding: null
header_row: null
decimal: null
bad_cells: error  # or missing
