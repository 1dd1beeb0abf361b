"""A model in service: the record of its predictions, and the checks on them."""
