"""Finding what would flatter a held-out score, and choosing the split that does not.

The checks look at every column of the table, whatever `data.columns` and `data.ignore` say, so
that runs on different columns get the same splits. SciPy is imported where it is used, because
predicting loads this package and runs none of it.
"""
