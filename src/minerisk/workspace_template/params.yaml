# What dvc.yaml trains. Try another value with, for example, `dvc exp run -S model=svm`.
table: my_mine
imputer: mcmc
features: all
optimizer: issa
model: auto
repeats: "null"  # by the table's size
seed: 0
