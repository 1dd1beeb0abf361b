"""A multirun. Its jobs, one for each combination of values, are planned, launched and resumed."""
