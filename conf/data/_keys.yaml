# Every data option starts from these. See tables.md, columns.md, safety.md and forecasting.md in docs/.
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
orders: null  # columns of ordered words: {COLUMN: [least, ..., most]}
group: null  # a column, a list of them, or none
time: null  # a column, row (file order) or none
window: null  # how many rows one prediction sees; 1, or chosen from the table when forecasting
ahead: null  # forecast the target this many steps later, or after a duration such as 30min
horizon: null
persistence: null
sheet: null
encoding: null
header_row: null  # counted from 1, or none for a file without a header
decimal: null
bad_cells: error  # or missing
