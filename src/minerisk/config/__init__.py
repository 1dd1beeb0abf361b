"""Hydra's composition, the declared keys, and the recipe that a config describes."""
